// Fills and checks buffers where they are, so that no output crosses the bus. It is one kernel
// with several jobs, because each kernel would cost a compilation. A cold run waits for that one,
// so no long function is inlined twice. The build puts this folder's other files before this one.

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
