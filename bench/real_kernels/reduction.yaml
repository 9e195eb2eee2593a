# The sample launches at most 64 blocks of 256 threads, and adds their sums afterwards.
kernel:
  source: real/cuda-samples/Samples/2_Concepts_and_Techniques/reduction/reduction_kernel.cu
  function: reduce7<float, blockSize, true>
problem: {n: [16777216]}
parameters:
  blockSize: [256, 64, 128, 512, 1024]
  blocks: [64, "[device.sm_count * k for k in (1, 2, 4, 8, 16, 32)]"]
compile: {compiler: nvcc, options: [-O3]}
launch:
  block: blockSize
  grid: blocks
  shared_bytes: (blockSize // 32 + 1) * 4
arguments:
  - {name: g_idata, type: float32, size: n}
  - {name: g_odata, type: float32, size: blocks, access: write, verify: {reduce: sum}}
  - {name: n, type: uint32, value: n}
search: {strategy: exhaustive}
