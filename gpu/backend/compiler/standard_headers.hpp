#pragma once

#include <array>

namespace lockstep::gpu {

// NVRTC has the functions of the usual C headers built in, but refuses to include them.

constexpr std::array standard_header_names{"assert.h",
                                           "cassert",
                                           "cfloat",
                                           "climits",
                                           "cmath",
                                           "cstddef",
                                           "cstdint",
                                           "cstdio",
                                           "cstdlib",
                                           "cstring",
                                           "float.h",
                                           "limits.h",
                                           "math.h",
                                           "stddef.h",
                                           "stdint.h",
                                           "stdio.h",
                                           "stdlib.h",
                                           "string.h",
                                           "cuda.h",
                                           "cuda_runtime.h",
                                           "cuda_runtime_api.h",
                                           "device_launch_parameters.h"};

/// The text that each of those headers stands for, which is also what nvcc gives a source that
/// includes none. The integer types are those that libcu++ declares under NVRTC.
constexpr const char* standard_header = R"(
#ifndef LOCKSTEP_STANDARD_HEADER
#define LOCKSTEP_STANDARD_HEADER
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
typedef unsigned int uint;
namespace std {
using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t;
using ::size_t; using ::ptrdiff_t; using ::printf;
using ::abs; using ::fabs; using ::sqrt; using ::exp; using ::log; using ::pow; using ::sin;
using ::cos; using ::tan; using ::atan2; using ::floor; using ::ceil; using ::round; using ::fma;
using ::fmin; using ::fmax; using ::fmod; using ::hypot; using ::isnan; using ::isinf;
using ::isfinite;
}
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_SQRT2 1.41421356237309504880
#define M_E 2.7182818284590452354
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffff
#endif
)";

}  // namespace lockstep::gpu
