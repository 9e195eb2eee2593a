kernel: {source: partial_sums.cu, function: sum}
problem: {n: [4000000]}
parameters:
  block_size: [128, 256, 1024]
launch:
  block: block_size
  grid: &blocks occupancy.blocks_per_sm * device.sm_count
arguments:
  - {name: partial, type: float32, size: *blocks, access: write, verify: {reduce: sum}}
  - {name: in, type: float32, size: n, fill: i % 2}
  - {name: n, type: int32, value: n}
  - {name: blocks, type: int32, value: *blocks}
verify:
  reference:
    values: {partial: n // 2}
