kernel: {source: tensor_map.cu, function: double_tiles}
problem: {rows: [500], columns: [1000]}
parameters:
  tile_rows: [16, 64, 128]
  swizzle: [0, 128]
launch:
  block: 128
  grid: ["ceil_div(columns, 32)", "ceil_div(rows, tile_rows)"]
arguments:
  - name: out
    type: float32
    size: rows * columns
    access: write
    tensor_map: &tiles {shape: [columns, rows], box: [32, tile_rows], swizzle: swizzle}
  - {name: in, type: float32, size: rows * columns, fill: i, tensor_map: *tiles}
verify:
  reference:
    values: {out: 2 * i}
