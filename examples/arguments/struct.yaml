kernel: {source: struct.cu, function: advance}
problem: {n: [100000]}
parameters:
  block_size: [64, 128, 256]
launch: {block: block_size, grid: "ceil_div(n, block_size)"}
arguments:
  - name: p
    type: struct
    fields:
      - {name: count, type: int32, value: n}
      - {name: velocity, type: float4, size: n, fill: [2, 4, 6, 0]}
      - {name: position, type: float4, size: n, access: read_write, fill: i}
      - name: step
        type: struct
        fields:
          - {name: dt, type: float32, value: 0.5}
          - {name: gravity, type: float4, value: [0, 0, -8, 0]}
verify:
  reference:
    values: {p.position: [i + 1, i + 2, i + 2, i]}
