kernel: {source: variables.cu, function: histogram}
problem: {n: [65536]}
parameters:
  chunk: [256, 1024, 4096]
launch: {block: 128, grid: 32}
arguments:
  - {name: bins, type: uint32, size: 16, memory: device, access: read_write, fill: 0}
  - {name: in, type: uint8, size: n, fill: i % 256}
  - {name: n, type: int32, value: n}
  - {name: weights, type: uint32, size: 16, memory: device, fill: i + 1}
  - {name: next_chunk, type: int32, value: 0, memory: device, access: read_write}
  - {name: chunk_size, type: int32, value: chunk, memory: constant}
  - name: binning
    type: struct
    memory: constant
    fields:
      - {name: shift, type: int32, value: 4}
      - {name: count, type: int32, value: 16}
verify:
  reference:
    values: {bins: (i + 1) * n // 16}
