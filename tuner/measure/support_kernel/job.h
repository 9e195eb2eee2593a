// What the host asks of the support kernel, and where the answers go. Job is device_checks.cpp's.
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

WT_FUNCTION real number_in(const Job* job, int index) {
#ifdef WT_HAS_DOUBLE
  return wt_bits_double(job->wide[index]);
#else
  return job->narrow[index];
#endif
}
