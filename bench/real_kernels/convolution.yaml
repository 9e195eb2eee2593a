kernel:
  source: real/cuda-samples/Samples/2_Concepts_and_Techniques/convolutionTexture/convolutionTexture.cu
  function: convolutionRowsKernel
  include_dirs: [real/cuda-samples/Common]
problem: {w: [3072], h: [1536]}
parameters:
  block_x: [16, 8, 32, 64, 128]
  block_y: [12, 1, 2, 4, 8, 16]
  UNROLL_INNER: {values: [1, 0], define: replace}
compile: {compiler: nvcc, options: [-O3]}
launch:
  block: [block_x, block_y]
  grid: ["ceil_div(w, block_x)", "ceil_div(h, block_y)"]
arguments:
  - {name: d_Dst, type: float32, size: w * h, access: write}
  - {name: imageW, type: int32, value: w}
  - {name: imageH, type: int32, value: h}
  - {name: texSrc, type: float32, size: w * h, texture: {shape: [w, h], filter: linear, address: wrap}}
  - {name: c_Kernel, type: float32, size: 17, memory: constant}
search: {strategy: exhaustive}
