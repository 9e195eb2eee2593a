# The parameters, ranges and launch of the recorded SGEMM, for dispatch-replay, which compiles nothing.
kernel: {source: ../short_kernel.cu, function: scale}
problem:
  m: {range: [16, 8192], multiple_of: 16}
  n: {range: [16, 8192], multiple_of: 16}
  k: {range: [32, 4096], multiple_of: 32}
parameters:
  MWG: [16, 32, 64, 128]
  NWG: [16, 32, 64, 128]
  MDIMC: [8, 16, 32]
  NDIMC: [8, 16, 32]
  MDIMA: [8, 16, 32]
  NDIMB: [8, 16, 32]
  VWM: [1, 2, 4]
  VWN: [1, 2, 4]
  GEMMK: [0]
  KWG: [32]
  KWI: [2]
  STRM: [1]
  STRN: [1]
  SA: [1]
  SB: [1]
  KREG: [1]
  PRECISION: [32]
constraints:
  - m * n * k <= 2**33
  - m % MWG == 0 and n % NWG == 0
launch:
  block: [MDIMC, NDIMC]
  grid: [m // MWG, n // NWG]
arguments:
  - {name: c, type: float32, size: m * n, access: write}
variants: 16
