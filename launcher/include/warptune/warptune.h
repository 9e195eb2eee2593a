/* The launcher for C, and for whatever can call C. docs/c-api.md describes it.
 *
 * No function throws. One that fails returns a status other than WARPTUNE_OK, leaves its results
 * as they were, and says why in warptune_last_error(). Threads may share every object. */
#ifndef WARPTUNE_WARPTUNE_H
#define WARPTUNE_WARPTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum warptune_status {
  WARPTUNE_OK = 0,
  /* The device, the compiler or the system failed. */
  WARPTUNE_FAILED = 1,
  /* A mistake in the space, an option or an argument. */
  WARPTUNE_BAD_INPUT = 2,
  /* Strict mode met a problem that has no exact entry. */
  WARPTUNE_NOT_TUNED = 3
} warptune_status;

/* The message of this thread's last failure, valid until its next. */
const char* warptune_last_error(void);

/* Values */

typedef enum warptune_kind {
  WARPTUNE_INTEGER = 0,
  WARPTUNE_UNSIGNED = 1,
  WARPTUNE_REAL = 2,
  WARPTUNE_TEXT = 3,
  /* A CUDA device pointer or a cl_mem. */
  WARPTUNE_MEMORY = 4,
  /* Host bytes: a struct or a CUtensorMap that is passed by value, or a variable's contents. */
  WARPTUNE_BYTES = 5
} warptune_kind;

typedef struct warptune_value {
  warptune_kind kind;
  union {
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const char* text;
    const void* pointer;
  } as;
  /* In bytes, for memory and bytes. SIZE_MAX for memory of unknown size. */
  size_t size;
  /* For memory and tables: the elements' type, such as "float32". NULL leaves it unchecked. */
  const char* type;
} warptune_value;

warptune_value warptune_integer(int64_t value);
warptune_value warptune_unsigned(uint64_t value);
warptune_value warptune_real(double value);
warptune_value warptune_text(const char* text);
warptune_value warptune_memory(const void* pointer, size_t size);
warptune_value warptune_bytes(const void* bytes, size_t size);

/* A problem is an array of these. */
typedef struct warptune_dimension {
  const char* name;
  warptune_value value;
} warptune_dimension;

/* Options */

typedef enum warptune_severity { WARPTUNE_INFO = 0, WARPTUNE_WARNING = 1 } warptune_severity;
typedef enum warptune_switch {
  WARPTUNE_UNSET = 0,
  WARPTUNE_ON = 1,
  WARPTUNE_OFF = 2
} warptune_switch;

/* As in <warptune/options.hpp>; 0 and NULL leave a member to the environment. Start from
 * `warptune_options options = {.size = sizeof options};`, which lets later releases add members. */
typedef struct warptune_options {
  size_t size;
  const char* cache;
  /* Folders joined by colons. */
  const char* shipped_caches;
  const char* as_device;
  const char* config;
  const char* problem_log;
  warptune_switch strict;
  warptune_switch capture;
  void (*log)(void* log_context, warptune_severity severity, const char* message);
  void* log_context;
} warptune_options;

/* Devices. A kernel keeps its device open, so a device may be closed at any time. */

typedef struct warptune_device warptune_device;

/* "cuda:0", "opencl", or NULL for the default device. */
warptune_status warptune_device_open(const char* selector, warptune_device** device);
/* From a CUcontext; NULL is the thread's current one. */
warptune_status warptune_device_from_cuda(void* context, warptune_device** device);
/* From an in-order cl_command_queue. */
warptune_status warptune_device_from_opencl(void* queue, warptune_device** device);
void warptune_device_close(warptune_device* device);

/* Choices */

typedef struct warptune_choice warptune_choice;

typedef enum warptune_match {
  WARPTUNE_MATCH_EXACT = 0,
  WARPTUNE_MATCH_NEAREST_PROBLEM = 1,
  WARPTUNE_MATCH_SIMILAR_DEVICE = 2,
  WARPTUNE_MATCH_DEFAULT = 3,
  WARPTUNE_MATCH_FORCED = 4,
  WARPTUNE_MATCH_DISPATCHED = 5
} warptune_match;

/* Texts last as long as the choice, which must not be NULL. */
warptune_match warptune_choice_match(const warptune_choice* choice);
const char* warptune_choice_reason(const warptune_choice* choice);
/* "block_size=128 layout=padded". */
const char* warptune_choice_config(const warptune_choice* choice);
/* Of a parameter, or of the problem. A boolean is an integer. */
warptune_status warptune_choice_value(const warptune_choice* choice, const char* name,
                                      warptune_value* value);
warptune_status warptune_choice_launch(const warptune_choice* choice, unsigned grid[3],
                                       unsigned block[3], size_t* shared_bytes);
void warptune_choice_free(warptune_choice* choice);

/* Kernels. In opening one, `device` and `options` may be NULL. */

typedef struct warptune_kernel warptune_kernel;

warptune_status warptune_kernel_open(const warptune_device* device, const char* space,
                                     const warptune_options* options, warptune_kernel** kernel);
/* `stream` is a cudaStream_t, a CUstream or a cl_command_queue. NULL is CUDA's default stream, and
 * on OpenCL the device's queue. */
warptune_status warptune_kernel_launch(warptune_kernel* kernel, void* stream,
                                       const warptune_dimension* problem, size_t dimensions,
                                       const warptune_value* arguments, size_t count);
warptune_status warptune_kernel_prepare(warptune_kernel* kernel, const warptune_dimension* problem,
                                        size_t dimensions);
warptune_status warptune_kernel_choice(warptune_kernel* kernel, const warptune_dimension* problem,
                                       size_t dimensions, warptune_choice** choice);
/* `contents` are bytes. */
warptune_status warptune_kernel_set_constant(warptune_kernel* kernel, const char* name,
                                             warptune_value contents);
void warptune_kernel_close(warptune_kernel* kernel);

/* The tuned values alone. It loads and compiles nothing. */

typedef struct warptune_lookup warptune_lookup;

warptune_status warptune_lookup_open(const warptune_device* device, const char* space,
                                     const warptune_options* options, warptune_lookup** lookup);
warptune_status warptune_lookup_choice(warptune_lookup* lookup, const warptune_dimension* problem,
                                       size_t dimensions, warptune_choice** choice);
void warptune_lookup_close(warptune_lookup* lookup);

/* For the code that CMake's warptune_embed_space() writes, not for applications. */
warptune_status warptune_detail_embed(const char* name, const void* packed, size_t size);

#ifdef __cplusplus
}
#endif

#endif
