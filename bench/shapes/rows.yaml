kernel: {source: rows.cu, function: twice}
problem:
  rows: {range: [1, 2048]}
  cols: {range: [1, 2048]}
parameters:
  threads: [32, 8, 128, 512]
  ROWS: [1, 2, 8]
  VEC: [1, 2, 4]
constraints:
  - threads * ROWS <= 1024
  - cols % VEC == 0
launch:
  block: [threads, ROWS]
  grid: ceil_div(rows, ROWS)
arguments:
  - {name: out, type: float32, size: rows * cols, access: write}
  - {name: in, type: float32, size: rows * cols}
  - {name: rows, type: int32, value: rows}
  - {name: cols, type: int32, value: cols}
