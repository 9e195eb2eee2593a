// Fills and checks buffers where they are, so that no output crosses the bus. It is one kernel
// with several jobs, because each kernel would cost a compilation. A cold run waits for that one,
// so no long function is inlined twice. Job is device_checks.cpp's.
#include <warptune/portable.h>

#ifdef WT_HAS_DOUBLE
typedef double real;
#else
typedef float real;
#endif

enum { BOOLEAN, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64 };
enum { HALF = UINT64 + 1, BFLOAT, F32, F64, E4M3, E5M2 };
enum { FILL_RANDOM, COMPARE, COMPARE_BYTES, WRITE_GUARDS, CHECK_GUARDS, CHECKSUM, FILL_NORMAL };
enum { FLIP_LOW_BITS = FILL_NORMAL + 1, FILL_SHARED };
// The members of Findings.
enum { SOFT_FAULTS, HARD_FAULTS, FIRST_FAULT, ANY_WRITTEN, UNWRITTEN, INFINITE, NOT_A_NUMBER };
enum { WORST_ERROR = NOT_A_NUMBER + 1, WORST_RELATIVE_ERROR, FINDINGS_WORDS };

#define VECTORS_PER_THREAD 4  // As in device_checks.cpp.

// The bits of Job::rules, which are the members of ComparisonRules.
enum { POISON_IS_RARE = 1, REFERENCE_RAN_ON_POISON = 2, NAN_MATCHES = 4 };

// Each word is repeated over the lanes of 32 bits, as wide as the elements or their parts.
typedef struct {
  wt_u32 special;  // An expected lane that matches this under the mask needs judge().
  wt_u32 special_mask;
  wt_u32 lowest_bits;
  wt_u32 highest_bits;
  wt_u32 poison;
  float rtol;  // Zero but for F32, and a little strict so that rounding passes nothing wrong.
  float atol;
  wt_u32 padding;
} Screen;

typedef struct {
  wt_u64 count;
  wt_u64 shape[3];
  wt_u64 strides_a[3];
  wt_u64 strides_b[3];
  wt_u64 offset_a;
  wt_u64 offset_b;
  wt_u64 pattern;  // The seed, the poison or the guard word.
  wt_u64 reference_poison;
  wt_u64 wide[2];  // Bounds or tolerances: integers, or the bits of doubles.
  float narrow[2];
  wt_u32 operation;
  wt_u32 type;
  wt_u32 size;
  wt_u32 slot;
  wt_u32 rules;
  wt_u32 per_thread;
  wt_u32 is_complex;  // Then `type` and `size` are of one part.
  wt_u32 per_vector;  // Elements in 16 bytes where the screen applies, and otherwise 0.
  Screen screen;
} Job;

// What one thread has seen in a comparison.
typedef struct {
  wt_u32 unwritten;
  wt_u32 infinite;
  wt_u32 not_a_number;
  float worst_error;
  float worst_relative_error;
  bool any_written;
} Seen;

WT_FUNCTION real number_in(const Job* job, int index) {
#ifdef WT_HAS_DOUBLE
  return wt_bits_double(job->wide[index]);
#else
  return job->narrow[index];
#endif
}

WT_FUNCTION wt_u64 scramble(wt_u64 x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
  return x ^ (x >> 31);
}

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

WT_FUNCTION bool within(const Job* job, real error, real scale, Seen* seen) {
  if (error <= number_in(job, 1) + number_in(job, 0) * scale) return true;
  seen->worst_error = fmax(seen->worst_error, (float)error);
  seen->worst_relative_error = fmax(seen->worst_relative_error, (float)(error / scale));
  return false;
}

// Whether the launch and the reference's have each left their own poison here.
WT_FUNCTION bool is_unwritten_by_both(const Job* job, wt_u64 got, wt_u64 expected) {
  return (job->rules & REFERENCE_RAN_ON_POISON) && expected == job->reference_poison &&
         got == job->pattern;
}

// What decides before the tolerance does, as judge() counts it. -1 where nothing does. A right
// number of under four bytes often equals a poison by chance, unless the poison is a NaN.
WT_FUNCTION int judge_special(const Job* job, wt_u64 got, wt_u64 expected) {
  if (is_unwritten_by_both(job, got, expected)) return 0;
  const bool is_float = job->type >= HALF;
  if ((job->rules & REFERENCE_RAN_ON_POISON) && expected == job->reference_poison &&
      (is_float || job->size >= 4)) {
    return got == expected ? 0 : 2;
  }
  if (is_float && (is_nan(job, got) || is_nan(job, expected))) {
    return (job->rules & NAN_MATCHES) && is_nan(job, got) && is_nan(job, expected) ? 0 : 2;
  }
  if (got == expected) return 0;
  if ((job->rules & POISON_IS_RARE) && got == job->pattern) return 2;
  return is_float && (is_infinite(job, got) || is_infinite(job, expected)) ? 1 : -1;
}

// Of the element at these places in `a` and `b`. 0: equal enough. 1: outside the tolerance. 2:
// wrong whatever share of mismatches is allowed. A complex number is judged by its modulus, so that
// a part near zero is not held to a tolerance of its own.
WT_FUNCTION int judge(const Job* job, WT_GLOBAL const wt_u8* a, wt_u64 at_a,
                      WT_GLOBAL const wt_u8* b, wt_u64 at_b, Seen* seen) {
  int verdict = -1;
  bool unwritten = false;
  bool not_a_number = false;
  bool infinite = false;
  real error = 0;
  real scale = 0;
  WT_UNROLL(1)
  for (wt_u32 part = 0; part <= job->is_complex; ++part) {
    const wt_u64 got = load_bits(a, (at_a << job->is_complex) + part, job->size);
    const wt_u64 expected = load_bits(b, (at_b << job->is_complex) + part, job->size);
    const int special = judge_special(job, got, expected);
    verdict = max(verdict, special);
    unwritten |= is_unwritten_by_both(job, got, expected);
    seen->any_written |= got != job->pattern;
    if (job->type < HALF) {
      // Flipping the sign bit puts signed values in unsigned order.
      const wt_u64 sign = job->type % 2 == 1 ? (wt_u64)1 << (8 * job->size - 1) : 0;
      const wt_u64 x = got ^ sign;
      const wt_u64 y = expected ^ sign;
      error = special < 0 ? (real)(x > y ? x - y : y - x) : 0;
      scale = (real)(y > sign ? y - sign : sign - y);
    } else if (is_nan(job, expected)) {
      not_a_number = true;
    } else if (is_infinite(job, expected)) {
      infinite = true;
    } else if (special < 0 || job->is_complex) {
      const real wanted = finite_value(expected, job->type);
      const real difference = special < 0 ? finite_value(got, job->type) - wanted : 0;
      error = part == 0 ? fabs(difference) : hypot(error, difference);
      scale = part == 0 ? fabs(wanted) : hypot(scale, wanted);
    }
  }
  seen->unwritten += unwritten;
  seen->not_a_number += not_a_number;
  seen->infinite += infinite;
  if (verdict == 1) seen->worst_error = wt_bits_float(0x7F800000u);
  if (verdict > 0 || error == 0) return max(verdict, 0);
  return !within(job, error, scale, seen);
}

WT_FUNCTION bool word_passes_screen(const Screen* screen, wt_u32 got, wt_u32 expected, Seen* seen) {
  const wt_u32 lanes = (expected ^ screen->special) & screen->special_mask;
  const bool has_zero_lane = ((lanes - screen->lowest_bits) & ~lanes & screen->highest_bits) != 0;
  const float wanted = wt_bits_float(expected);
  const bool is_near =
      fabs(wt_bits_float(got) - wanted) < screen->atol + screen->rtol * fabs(wanted);
  seen->any_written |= got != screen->poison;
  return !has_zero_lane & ((got == expected) | is_near);
}

// Whether all of this thread's elements are plainly right. judge() is too slow to keep up with
// memory, so it sees only the threads that fail here. The hazard is to pass what it would count:
// the screen may refuse a right element, but never accept a wrong or a special one.
WT_FUNCTION bool passes_screen(const Job* job, WT_GLOBAL const uint4* a, WT_GLOBAL const uint4* b,
                               wt_u64 first, Seen* seen) {
  const wt_u64 last = first + (VECTORS_PER_THREAD - 1) * wt_block_size(0);
  if ((last + 1) * job->per_vector > job->count) return false;
  bool passes = true;
  WT_UNROLL(VECTORS_PER_THREAD)
  for (wt_u32 turn = 0; turn < VECTORS_PER_THREAD; ++turn) {
    const uint4 got = a[first + turn * wt_block_size(0)];
    const uint4 expected = b[first + turn * wt_block_size(0)];
    passes &= word_passes_screen(&job->screen, got.x, expected.x, seen);
    passes &= word_passes_screen(&job->screen, got.y, expected.y, seen);
    passes &= word_passes_screen(&job->screen, got.z, expected.z, seen);
    passes &= word_passes_screen(&job->screen, got.w, expected.w, seen);
  }
  return passes;
}

// The counters stop short of wrapping round to zero.
WT_FUNCTION void add_count(WT_GLOBAL wt_u32* total, wt_u32 count) {
  if (count != 0 && *total < 0xC0000000u) wt_atomic_add(total, count);
}

// The complement of a positive float's bits falls as the float rises.
WT_FUNCTION void keep_greatest(WT_GLOBAL wt_u32* complement, float value) {
  if (value > 0 && ~wt_float_bits(value) < *complement)
    wt_atomic_min(complement, ~wt_float_bits(value));
}

WT_FUNCTION wt_u64 element_at(const Job* job, const wt_u64* strides, wt_u64 index) {
  if (job->shape[2] == job->count) return index * strides[2];
  const wt_u64 row = index / job->shape[2];
  return row / job->shape[1] * strides[0] + row % job->shape[1] * strides[1] +
         index % job->shape[2] * strides[2];
}

// The first half of the indices is the zone before the data; the second starts at offset_a.
WT_FUNCTION wt_u64 guard_at(const Job* job, wt_u64 index) {
  return index < job->count / 2 ? index : index - job->count / 2 + job->offset_a;
}
WT_FUNCTION wt_u8 guard_byte(const Job* job, wt_u64 position) {
  return (wt_u8)(job->pattern >> (8 * (position % 4)));
}

WT_KERNEL warptune_support(WT_GLOBAL wt_u8* a, WT_GLOBAL const wt_u8* b, WT_GLOBAL wt_u32* reports,
                           const Job job WT_DYNAMIC_SHARED_PARAMETER(wt_u32, shared_words)) {
  WT_DYNAMIC_SHARED(wt_u32, shared_words);
  if (job.operation == FILL_SHARED) {
    // Nothing here reads them, so without `volatile` the stores would be dropped.
    volatile WT_IN_SHARED wt_u32* words = shared_words;
    for (wt_u32 at = wt_thread(0); at < job.count; at += wt_block_size(0)) {
      words[at] = (wt_u32)job.pattern;
    }
    if (wt_thread(0) != 0) return;
    // The wait ends by itself, since no runtime promises to run the blocks at once.
    volatile WT_GLOBAL const wt_u32* started = (WT_GLOBAL const wt_u32*)a;
    wt_atomic_add((WT_GLOBAL wt_u32*)a, 1);
    for (wt_u32 turn = 0; turn < 1u << 29 && *started < job.wide[0]; ++turn) {
    }
    return;
  }
  Seen seen = {0, 0, 0, 0, 0, false};
  wt_u32 soft = 0;
  wt_u32 hard = 0;
  wt_u32 sum = 0;
  wt_u64 first = 0;
  // A thread takes runs of neighbouring elements, which are a block of threads apart.
  const wt_u32 run = max(job.per_vector, 1u);
  const wt_u64 start = (wt_u64)wt_block(0) * wt_block_size(0) * job.per_thread + wt_thread(0) * run;
  const wt_u64 vector = (wt_u64)wt_block(0) * wt_block_size(0) * VECTORS_PER_THREAD + wt_thread(0);
  const bool is_screened =
      job.per_vector != 0 &&
      passes_screen(&job, (WT_GLOBAL const uint4*)a, (WT_GLOBAL const uint4*)b, vector, &seen);
  for (wt_u32 turn = 0; turn < job.per_thread && !is_screened; ++turn) {
    const wt_u32 within_run = turn & (run - 1);
    const wt_u64 i = start + (turn - within_run) * wt_block_size(0) + within_run;
    if (i >= job.count) break;
    int verdict = 0;
    if (job.operation == COMPARE) {
      verdict = judge(&job, a, job.offset_a + element_at(&job, job.strides_a, i), b,
                      job.offset_b + element_at(&job, job.strides_b, i), &seen);
    } else if (job.operation == FLIP_LOW_BITS) {
      const wt_u64 flips = draw_for(&job, i) & job.wide[0];
      store_bits(a, i, job.size, load_bits(a, i, job.size) ^ flips);
    } else if (job.operation == COMPARE_BYTES) {
      verdict = load_bits(a, i, job.size) != load_bits(b, i, job.size);
    } else if (job.operation == FILL_RANDOM || job.operation == FILL_NORMAL) {
      store_bits(a, i, job.size, random_bits(&job, i));
    } else if (job.operation == WRITE_GUARDS) {
      a[guard_at(&job, i)] = guard_byte(&job, guard_at(&job, i));
    } else if (job.operation == CHECK_GUARDS) {
      verdict = a[guard_at(&job, i)] != guard_byte(&job, guard_at(&job, i));
    } else {
      sum += (wt_u32)scramble(load_bits(a, i, job.size) + i);
    }
    if (verdict != 0 && soft + hard == 0) first = i;
    soft += verdict == 1;
    hard += verdict == 2;
  }

  WT_GLOBAL wt_u32* report = reports + FINDINGS_WORDS * job.slot;
  if (sum != 0) wt_atomic_add(report + SOFT_FAULTS, sum);
  add_count(report + SOFT_FAULTS, soft);
  add_count(report + HARD_FAULTS, hard);
  add_count(report + UNWRITTEN, seen.unwritten);
  add_count(report + INFINITE, seen.infinite);
  add_count(report + NOT_A_NUMBER, seen.not_a_number);
  keep_greatest(report + WORST_ERROR, seen.worst_error);
  keep_greatest(report + WORST_RELATIVE_ERROR, seen.worst_relative_error);
  if (soft + hard != 0 && first < report[FIRST_FAULT]) {
    wt_atomic_min(report + FIRST_FAULT, (wt_u32)first);
  }
  if (seen.any_written && report[ANY_WRITTEN] == 0) report[ANY_WRITTEN] = 1;
}
