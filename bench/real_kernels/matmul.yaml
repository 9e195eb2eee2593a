# The default is the choice of fast.cu's author. Each tensor map cuts rows into pieces of 64.
kernel:
  source: real/fast.cu/matmul.cu
  function: M8::matmulKernel8<BM, BN, BK, NUM_THREADS, QSIZE, NUM_SM, CLUSTER_M, CLUSTER_N>
problem: {n: [4096]}
parameters:
  BM: [128]
  BN: [256, 128]
  BK: [64, 128]
  NUM_THREADS: [384]
  QSIZE: [3, 2, 4]
  NUM_SM: [128, 132]
  CLUSTER_M: [2, 1]
  CLUSTER_N: [1, 2]
constraints:
  - CLUSTER_M * CLUSTER_N <= 2
compile:
  compiler: nvcc
  options: -O3 -DNDEBUG --use_fast_math --expt-relaxed-constexpr --expt-extended-lambda -arch=sm_90a
launch:
  block: NUM_THREADS
  grid: NUM_SM
  shared_bytes: 2 * QSIZE * BK * (BM + BN)
arguments:
  - {name: M, type: int32, value: n}
  - {name: N, type: int32, value: n}
  - {name: K, type: int32, value: n}
  - {name: C, type: bfloat16, size: n * n, access: write}
  - name: A
    type: bfloat16
    size: n * n
    fill: normal
    tensor_map: {shape: [64, n, n // 64], strides: [n, 64], box: [64, BM, BK // 64], swizzle: 128}
  - name: B
    type: bfloat16
    size: n * n
    fill: normal
    tensor_map: {shape: [64, n, n // 64], strides: [n, 64], box: [64, BN, BK // 64], swizzle: 128}
verify: {rms_tol: 1.0e-2}
search: {strategy: exhaustive}
