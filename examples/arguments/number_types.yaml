kernel: {source: number_types.cu, function: turn}
problem: {n: [100000]}
parameters:
  block_size: [64, 128, 256]
launch: {block: block_size, grid: "ceil_div(n, block_size)"}
arguments:
  - {name: out, type: complex64, size: n, access: write}
  - {name: in, type: complex64, size: n, fill: [i, 1]}
  - {name: gain, type: float8_e4m3, size: n, fill: i % 16 / 4}
  - {name: phase, type: complex64, value: [0, 1]}
  - {name: n, type: int32, value: n}
verify:
  reference:
    values: {out: [-(i % 16 / 4), i % 16 / 4 * i]}
