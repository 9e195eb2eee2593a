version: 1
name: scale
kernel: {source: scale.cu, function: scale, backends: [cuda, opencl]}
problem:
  n: [1048576]
parameters:
  block_size: [256, 64, 1024]
  per_thread: [1, 4]
launch:
  block: block_size
  grid: ceil_div(n, block_size * per_thread)
arguments:
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n}
  - {name: factor, type: float32, value: 2}
  - {name: n, type: int32, value: n}
