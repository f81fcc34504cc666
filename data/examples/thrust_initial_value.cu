// A plugin that sums an array with Thrust.
#include <lockstep/plugin.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>

template <class Start>
static int sum_from(lockstep_call* call, Start start) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 1;
  const thrust::device_ptr<const float> values(static_cast<const float*>(in->data));
  thrust::device_ptr<float>(static_cast<float*>(out->data))[0] =
      thrust::reduce(values, values + in->size, start);
  return 0;
}

// Defect: the sum has the type of its initial value, and 0 is an int.
LOCKSTEP_DEVICE_STAGE(sum) { return sum_from(call, 0); }

LOCKSTEP_DEVICE_STAGE(sum_corrected) { return sum_from(call, 0.0F); }
