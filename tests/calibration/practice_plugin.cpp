// The kernels of practice.cuh as a plugin for the CPU.

#include "include/lockstep/plugin.h"
#include "tests/calibration/practice.cuh"

namespace {

int each(lockstep_call* call, float (*element)(const practice::Job&, int, int)) {
  const lockstep_array& in = call->arrays[0];
  const lockstep_array& out = call->arrays[2];
  const auto width = static_cast<int>(in.shape[in.rank - 1]);
  const practice::Job job{static_cast<const float*>(in.data),
                          static_cast<const float*>(call->arrays[1].data),
                          width,
                          static_cast<int>(in.size / width),
                          static_cast<int>(lockstep_value(call, "columns", 1)),
                          static_cast<float>(lockstep_value(call, "number", 0)),
                          static_cast<int>(lockstep_value(call, "defect", 0))};
  const auto size = static_cast<int>(out.size * (out.type == LOCKSTEP_COMPLEX64 ? 2 : 1));
#pragma omp parallel for
  for (int i = 0; i < size; ++i)
    static_cast<float*>(out.data)[i] = element(job, i % job.columns, i / job.columns);
  return 0;
}

}  // namespace

LOCKSTEP_HOST_STAGE(back_project) { return each(call, practice::back_project); }
LOCKSTEP_HOST_STAGE(rotate) { return each(call, practice::rotate); }
LOCKSTEP_HOST_STAGE(rotate_nearest) { return each(call, practice::rotate_nearest); }
LOCKSTEP_HOST_STAGE(transform) { return each(call, practice::transform); }
LOCKSTEP_HOST_STAGE(blur) { return each(call, practice::blur); }
LOCKSTEP_HOST_STAGE(difference_of_blurs) { return each(call, practice::difference_of_blurs); }
LOCKSTEP_HOST_STAGE(rounded_blur) { return each(call, practice::rounded_blur); }
LOCKSTEP_HOST_STAGE(histogram) { return each(call, practice::histogram); }
LOCKSTEP_HOST_STAGE(product) { return each(call, practice::product); }
