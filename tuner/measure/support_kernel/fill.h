// Random values, each of which depends only on the seed and its index.

WT_FUNCTION wt_u64 scramble(wt_u64 x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
  return x ^ (x >> 31);
}

WT_FUNCTION wt_u64 draw_for(const Job* job, wt_u64 index) {
  return scramble(scramble(job->pattern) + index * 0x9E3779B97F4A7C15UL);
}

// Box and Muller's transform.
WT_FUNCTION float normal_value(wt_u64 draw) {
  const float radius = sqrt(-2.0f * log((float)((draw >> 40) + 1) / 16777216.0f));
  return radius * cospi((float)(draw & 0xFFFFFF) / 8388608.0f);
}

WT_FUNCTION wt_u64 random_bits(const Job* job, wt_u64 index) {
  const wt_u64 draw = draw_for(job, index);
  const bool is_normal = job->operation == FILL_NORMAL;
  if (job->type < HALF && !is_normal)
    return job->wide[0] + (job->wide[1] == 0 ? draw : draw % job->wide[1]);
  const real low = number_in(job, 0);
  const real high = number_in(job, 1);
  const real unit = (real)(draw >> 11) / 9007199254740992.0f;
  const wt_u64 bits =
      bits_of(is_normal ? normal_value(draw) : low * (1 - unit) + high * unit, job->type);
  return is_normal || finite_value(bits, job->type) < high ? bits : bits_of(low, job->type);
}
