# The parameters, ranges and launch of the recorded softmax, for dispatch-replay, which compiles nothing.
kernel: {source: ../short_kernel.cu, function: scale}
problem:
  rows: {range: [4, 262144]}
  cols: {range: [16, 65536]}
parameters:
  THREADS_X: {values: "[2**i for i in range(2, 11)]", default: 256}
  ROWS: "[2**i for i in range(6)]"
  VEC: [1, 2, 4]
  KEEP: [0, 1, 2, 4, 8]
constraints:
  - 2**12 <= rows * cols <= 2**25
  - 32 <= THREADS_X * ROWS <= 1024 and cols % VEC == 0
launch:
  block: [THREADS_X, ROWS]
  grid: ceil_div(rows, ROWS)
arguments:
  - {name: out, type: float32, size: rows * cols, access: write}
variants: 16
