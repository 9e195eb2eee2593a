version: 1
name: smooth
kernel:
  source: smooth.cu
  function: smooth
compile:
  compiler: nvcc
problem:
  n: [65536, 16777216]
parameters:
  BLOCK_SIZE: {values: [32, 64, 128, 256, 512, 1024], default: 256, define: replace}
  per_thread: {values: [1, 2, 4], define: replace}
launch:
  block: BLOCK_SIZE
  grid: ceil_div(n, BLOCK_SIZE * per_thread)
arguments:
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n}
  - {name: n, type: int32, value: n}
verify:
  reference: default
