kernel: {source: table.cu, function: scale_batch}
problem: {batch: [8], n: [10000]}
parameters:
  block_size: [64, 128, 256]
launch:
  block: block_size
  grid: ["ceil_div(n, block_size)", batch]
arguments:
  - {name: out, type: float32, size: n, pointers: batch, access: write}
  - {name: in, type: float32, size: n, pointers: batch, fill: i}
  - {name: n, type: int32, value: n}
verify:
  reference:
    values: {out: 2 * i}
