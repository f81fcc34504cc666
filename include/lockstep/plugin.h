/* Your own code as a stage of a Lockstep pipeline. This is C99, and there is nothing to link.
 *
 *   #include <lockstep/plugin.h>
 *
 *   LOCKSTEP_HOST_STAGE(twice) {
 *     const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
 *     const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
 *     if (!in || !out) return 1;
 *     for (int64_t i = 0; i < in->size; ++i) ((float*)out->data)[i] = 2 * ((float*)in->data)[i];
 *     return 0;
 *   }
 *
 * Build it with `cc -shared -fPIC`, or with `nvcc -shared -Xcompiler -fPIC`. Later versions only
 * add members at the end of lockstep_call, so a built plugin keeps working. */
#ifndef LOCKSTEP_PLUGIN_H
#define LOCKSTEP_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
  LOCKSTEP_ANY_TYPE = -1,
  LOCKSTEP_INT8,
  LOCKSTEP_UINT8,
  LOCKSTEP_INT16,
  LOCKSTEP_UINT16,
  LOCKSTEP_INT32,
  LOCKSTEP_UINT32,
  LOCKSTEP_INT64,
  LOCKSTEP_UINT64,
  LOCKSTEP_FLOAT32,
  LOCKSTEP_FLOAT64,
  LOCKSTEP_COMPLEX64, /* A real and an imaginary float. */
  LOCKSTEP_COMPLEX128,
  LOCKSTEP_FLOAT16, /* A host stage gets these two as LOCKSTEP_FLOAT32. */
  LOCKSTEP_BFLOAT16
};

/* A dense, row-major array. Outputs and scratch are not initialised, unless the pipeline gives
 * them zero = true. */
typedef struct lockstep_array {
  const char* name;
  void* data;
  const int64_t* shape;
  int64_t size; /* The total number of elements. */
  int32_t rank;
  int32_t type; /* One of LOCKSTEP_INT8 to LOCKSTEP_BFLOAT16. */
} lockstep_array;

typedef struct lockstep_parameter {
  const char* name;
  double value;
} lockstep_parameter;

typedef struct lockstep_call {
  size_t struct_size;
  const lockstep_array* arrays; /* The arrays are in the order of the stage's args. */
  size_t array_count;
  const lockstep_parameter* parameters;
  size_t parameter_count;

  /* A stage that runs for long must call this now and then, from the thread that it was called on,
   * or it counts as hung. If the result is not 0, the user has cancelled: return at once. */
  int (*progress)(struct lockstep_call* call, double fraction);
  const void* internal;

  char error[256]; /* A message to show if the stage returns something other than 0. */
} lockstep_call;

#ifdef __cplusplus
#define LOCKSTEP_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define LOCKSTEP_EXPORT __attribute__((visibility("default")))
#endif

/* A stage whose arrays are in host memory. It runs on any backend, and can serve as a reference. */
#define LOCKSTEP_HOST_STAGE(name) LOCKSTEP_EXPORT int lockstep_host_##name(lockstep_call* call)

/* A stage whose arrays are on the current GPU. It may use any stream: the device is synchronised
 * before and after. A GPU backend prefers it to a host stage of the same name. */
#define LOCKSTEP_DEVICE_STAGE(name) LOCKSTEP_EXPORT int lockstep_device_##name(lockstep_call* call)

/* Lockstep calls this after a device stage, to learn of a launch that never began. A stage that
 * handles such an error itself should clear it with cudaGetLastError. */
#ifdef __CUDACC__
LOCKSTEP_EXPORT __attribute__((weak)) const char* lockstep_launch_error(void) {
  const cudaError_t error = cudaGetLastError();
  const bool of_a_launch =
      error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue ||
      error == cudaErrorLaunchOutOfResources || error == cudaErrorNoKernelImageForDevice ||
      error == cudaErrorInvalidDeviceFunction || error == cudaErrorUnsupportedPtxVersion;
  return of_a_launch ? cudaGetErrorString(error) : NULL;
}
#endif

/* Finds the array of that name. If there is none, or it has another type, this sets call->error
 * and returns NULL. */
static inline const lockstep_array* lockstep_find(lockstep_call* call, const char* name,
                                                  int32_t type) {
  const char* types[] = {"int8",      "uint8",      "int16",   "uint16",  "int32",
                         "uint32",    "int64",      "uint64",  "float32", "float64",
                         "complex64", "complex128", "float16", "bfloat16"};
  size_t i = 0;
  while (i < call->array_count && strcmp(call->arrays[i].name, name) != 0) ++i;
  const lockstep_array* array = i < call->array_count ? &call->arrays[i] : NULL;
  if (array && (type == LOCKSTEP_ANY_TYPE || type == array->type)) return array;
  if (call->error[0] != '\0') return NULL;
  if (array) {
    snprintf(call->error, sizeof call->error, "it needs '%s' to have type = \"%s\"", name,
             types[type]);
  } else {
    snprintf(call->error, sizeof call->error, "it needs a buffer named '%s'", name);
  }
  return NULL;
}

/* The value of one of the stage's parameters, or `otherwise` if it has none of that name. */
static inline double lockstep_value(const lockstep_call* call, const char* name, double otherwise) {
  size_t i = 0;
  while (i < call->parameter_count && strcmp(call->parameters[i].name, name) != 0) ++i;
  return i < call->parameter_count ? call->parameters[i].value : otherwise;
}

#endif
