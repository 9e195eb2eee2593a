kernel:
  source: real/cuda-samples/Samples/6_Performance/transpose/transpose.cu
  function: transposeNoBankConflicts
  include_dirs: [real/cuda-samples/Common]
problem: {n: [8192]}
parameters:
  TILE_DIM: {values: [32, 16, 64], define: replace}
  BLOCK_ROWS: {values: [16, 1, 2, 4, 8, 32], define: replace}
constraints:
  - BLOCK_ROWS <= TILE_DIM
compile: {compiler: nvcc, options: [-O3]}
launch:
  block: [TILE_DIM, BLOCK_ROWS]
  grid: [n // TILE_DIM, n // TILE_DIM]
arguments:
  - {name: odata, type: float32, size: n * n, access: write}
  - {name: idata, type: float32, size: n * n}
  - {name: width, type: int32, value: n}
  - {name: height, type: int32, value: n}
search: {strategy: exhaustive}
