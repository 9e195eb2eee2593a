# The default is the choice of SGEMM_CUDA's author, and the constraints are what the kernel needs.
kernel:
  source: real/SGEMM_CUDA/src/kernels/10_kernel_warptiling.cuh
  function: sgemmWarptiling<BM, BN, BK, WM, WN, WNITER, TM, TN, NUM_THREADS>
problem: {n: [4096]}
parameters:
  NUM_THREADS: [128, 256]
  BM: [128, 64, 256]
  BN: [128, 64, 256]
  BK: [16, 8, 32]
  WM: [64, 32, 128]
  WN: [64, 32, 128]
  WNITER: [4, 1, 2]
  TM: [8, 4]
  TN: [4, 8]
constraints:
  - BM % WM == 0 and BN % WN == 0 and (BM // WM) * (BN // WN) * 32 == NUM_THREADS
  - BM * BK % (4 * NUM_THREADS) == 0 and BN * BK % (4 * NUM_THREADS) == 0
  - WM * WN % (32 * TM * TN * WNITER) == 0 and WM * WN <= 128 * 32
  - WN // WNITER % TN == 0 and 32 % (WN // WNITER // TN) == 0
compile: {compiler: nvcc, options: [-O3]}
launch:
  block: NUM_THREADS
  grid: [n // BN, n // BM]
arguments:
  - {name: M, type: int32, value: n}
  - {name: N, type: int32, value: n}
  - {name: K, type: int32, value: n}
  - {name: alpha, type: float32, value: 0.5}
  - {name: A, type: float32, size: n * n}
  - {name: B, type: float32, size: n * n}
  - {name: beta, type: float32, value: 3}
  - {name: C, type: float32, size: n * n, access: read_write}
verify: {rtol: 1.0e-4}
search: {strategy: exhaustive}
