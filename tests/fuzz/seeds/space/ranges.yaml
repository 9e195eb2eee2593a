kernel: {source: kernel.cu, function: k}
problem: {m: {range: [4, 4096], multiple_of: 4}, t: [a, b]}
constraints: [m * m <= 2**20]
variants: 4
launch: {block: 32, grid: m}
