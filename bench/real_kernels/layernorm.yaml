# llm.c's training code launches this kernel with 256 threads.
kernel:
  source: real/llm.c/dev/cuda/layernorm_forward.cu
  function: layernorm_forward_kernel6
problem: {N: [8192], C: [768]}
parameters:
  block_y: {values: [1, 2, 4, 8, 12, 16, 24, 32], default: 8}
  cap: [0, 32, 40]
compile:
  compiler: nvcc
  options: -O3 --use_fast_math -lcublas -lcublasLt
  max_registers: cap
launch:
  block: [32, block_y]
  grid: ceil_div(N, block_y)
  shared_bytes: (2 + block_y) * C * 4
arguments:
  - {name: out, type: float32, size: N * C, access: write}
  - {name: mean, type: float32, size: N, access: write}
  - {name: rstd, type: float32, size: N, access: write}
  - {name: inp, type: float32, size: N * C, fill: {random: [-1, 1]}}
  - {name: weight, type: float32, size: C, fill: {random: [-1, 1]}}
  - {name: bias, type: float32, size: C, fill: {random: [-1, 1]}}
  - {name: N, type: int32, value: N}
  - {name: C, type: int32, value: C}
verify:
  reference:
    kernel:
      function: layernorm_forward_kernel1
      launch: {block: 256, grid: "ceil_div(N, 256)"}
  atol: 1.0e-5
search: {strategy: exhaustive}
