// Moves particles. The kernel takes one struct, which holds pointers, a vector and another struct.

struct Step {
  float dt;
  float4 gravity;
};

struct Particles {
  int count;
  const float4* velocity;
  float4* position;
  Step step;
};

__global__ void advance(Particles p) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= p.count) return;
  const float dt = p.step.dt;
  const float4 g = p.step.gravity;
  const float4 v = p.velocity[i];
  float4 x = p.position[i];
  x.x += dt * (v.x + dt * g.x / 2);
  x.y += dt * (v.y + dt * g.y / 2);
  x.z += dt * (v.z + dt * g.z / 2);
  p.position[i] = x;
}
