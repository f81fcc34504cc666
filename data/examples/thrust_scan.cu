// A plugin that gives, for each element, the sum of the squares of those before it.
#include <lockstep/plugin.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/transform_scan.h>

struct AddSquare {
  __host__ __device__ float operator()(float sum, float value) const { return sum + value * value; }
};

struct Square {
  __host__ __device__ float operator()(float value) const { return value * value; }
};

struct Add {
  __host__ __device__ float operator()(float a, float b) const { return a + b; }
};

template <class Scan>
static int with_arrays(lockstep_call* call, Scan scan) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 1;
  const float* values = static_cast<const float*>(in->data);
  scan(values, values + in->size, static_cast<float*>(out->data));
  return 0;
}

// The reference applies the operator from left to right, which gives the intended result.
LOCKSTEP_HOST_STAGE(energy_in_order) {
  return with_arrays(call, [](const float* first, const float* last, float* out) {
    for (float sum = 0; first != last; sum = AddSquare()(sum, *first++)) *out++ = sum;
  });
}

// Defect: the operator is not associative. Thrust gives it partial sums too, and it squares them.
LOCKSTEP_DEVICE_STAGE(energy) {
  return with_arrays(call, [](const float* first, const float* last, float* out) {
    thrust::exclusive_scan(thrust::device, first, last, out, 0.0F, AddSquare());
  });
}

LOCKSTEP_DEVICE_STAGE(energy_corrected) {
  return with_arrays(call, [](const float* first, const float* last, float* out) {
    thrust::transform_exclusive_scan(thrust::device, first, last, out, Square(), 0.0F, Add());
  });
}
