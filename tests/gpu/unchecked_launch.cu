// A plugin whose launch fails if the input has over 1,024 elements, for the tests.
#include "../../include/lockstep/plugin.h"

__global__ void copy(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x]; }

LOCKSTEP_DEVICE_STAGE(in_one_block) {
  copy<<<1, call->arrays[0].size>>>(static_cast<const float*>(call->arrays[0].data),
                                    static_cast<float*>(call->arrays[1].data));
  return 0;
}
