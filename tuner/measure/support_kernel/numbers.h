// Loads, stores and conversions of every number format, by its bits alone.

WT_FUNCTION wt_u64 load_bits(WT_GLOBAL const wt_u8* base, wt_u64 index, wt_u32 size) {
  if (size == 4) return ((WT_GLOBAL const wt_u32*)base)[index];
  if (size == 8) return ((WT_GLOBAL const wt_u64*)base)[index];
  if (size == 2) return ((WT_GLOBAL const wt_u16*)base)[index];
  return base[index];
}

WT_FUNCTION void store_bits(WT_GLOBAL wt_u8* base, wt_u64 index, wt_u32 size, wt_u64 bits) {
  if (size == 4) ((WT_GLOBAL wt_u32*)base)[index] = (wt_u32)bits;
  if (size == 8) ((WT_GLOBAL wt_u64*)base)[index] = bits;
  if (size == 2) ((WT_GLOBAL wt_u16*)base)[index] = (wt_u16)bits;
  if (size == 1) base[index] = (wt_u8)bits;
}

// The bits of a float without its sign, and those of infinity: above them lie the NaNs. E4M3 has
// no infinity, and one NaN.
WT_FUNCTION wt_u64 magnitude_bits(wt_u64 bits, wt_u32 size) {
  return bits & (((wt_u64)1 << (8 * size - 1)) - 1);
}
WT_FUNCTION wt_u64 infinity_bits(wt_u32 type) {
  if (type == F32) return 0x7F800000;
  if (type == F64) return 0x7FF0000000000000UL;
  if (type == E5M2) return 0x7C;
  return type == HALF ? 0x7C00 : 0x7F80;
}
WT_FUNCTION bool is_nan(const Job* job, wt_u64 bits) {
  const wt_u64 magnitude = magnitude_bits(bits, job->size);
  return job->type == E4M3 ? magnitude == 0x7F : magnitude > infinity_bits(job->type);
}
WT_FUNCTION bool is_infinite(const Job* job, wt_u64 bits) {
  return job->type != E4M3 && magnitude_bits(bits, job->size) == infinity_bits(job->type);
}

// Of the formats whose exponent is shorter than a float's.
WT_FUNCTION wt_u32 fraction_bits(wt_u32 type) {
  return type == HALF ? 10 : type == E4M3 ? 3 : 2;
}
WT_FUNCTION wt_u32 exponent_bias(wt_u32 type) {
  return type == E4M3 ? 7 : 15;
}
WT_FUNCTION wt_u32 sign_bit(wt_u32 type) {
  return type == HALF ? 0x8000 : 0x80;
}
WT_FUNCTION float subnormals_per_unit(wt_u32 type) {
  return (float)(1u << (exponent_bias(type) - 1 + fraction_bits(type)));
}

WT_FUNCTION real finite_value(wt_u64 bits, wt_u32 type) {
#ifdef WT_HAS_DOUBLE
  if (type == F64) return wt_bits_double(bits);
#endif
  if (type == F32) return wt_bits_float((wt_u32)bits);
  if (type == BFLOAT) return wt_bits_float((wt_u32)bits << 16);
  const wt_u32 magnitude = (wt_u32)bits & (sign_bit(type) - 1);
  const wt_u32 rebias = (127 - exponent_bias(type)) << 23;
  const float value = (magnitude >> fraction_bits(type)) == 0
                          ? (float)magnitude / subnormals_per_unit(type)
                          : wt_bits_float((magnitude << (23 - fraction_bits(type))) + rebias);
  return (bits & sign_bit(type)) != 0 ? -value : value;
}

// The short formats round towards zero.
WT_FUNCTION wt_u64 bits_of(real value, wt_u32 type) {
#ifdef WT_HAS_DOUBLE
  if (type == F64) return wt_double_bits(value);
#endif
  const wt_u32 bits = wt_float_bits((float)value);
  if (type == F32) return bits;
  if (type == BFLOAT) return bits >> 16;
  const wt_u32 magnitude = bits & 0x7FFFFFFF;
  const wt_u32 rebias = (127 - exponent_bias(type)) << 23;
  const wt_u32 rest = magnitude < rebias + (1u << 23)
                          ? (wt_u32)(wt_bits_float(magnitude) * subnormals_per_unit(type))
                          : (magnitude - rebias) >> (23 - fraction_bits(type));
  return ((bits >> 31) != 0 ? sign_bit(type) : 0) | rest;
}
