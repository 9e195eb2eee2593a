// Compares an output with the reference's. VECTORS_PER_THREAD comes from device_checks.cpp.

// What one thread has seen in a comparison.
typedef struct {
  wt_u32 unwritten;
  wt_u32 infinite;
  wt_u32 not_a_number;
  float worst_error;
  float worst_relative_error;
  bool any_written;
} Seen;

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
