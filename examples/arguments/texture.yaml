kernel: {source: texture.cu, function: shift}
problem: {w: [500], h: [300]}
parameters:
  block_x: [16, 32]
  block_y: [4, 8]
launch:
  block: [block_x, block_y]
  grid: ["ceil_div(w, block_x)", "ceil_div(h, block_y)"]
arguments:
  - {name: out, type: float32, size: w * h, access: write}
  - name: image
    type: float32
    size: w * h
    fill: i
    texture: {shape: [w, h], filter: linear, address: clamp}
  - {name: width, type: int32, value: w}
  - {name: height, type: int32, value: h}
verify:
  reference:
    values: {out: i if i % w == w - 1 else i + 0.5}
