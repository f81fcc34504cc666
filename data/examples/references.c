/* CPU versions of two of the kernels here, which have no built-in stage to compare with. */
#include <lockstep/plugin.h>
#include <math.h>

static int apply(lockstep_call* call, double (*function)(double)) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 1;
  const double scale = lockstep_value(call, "scale", 1);
  const float* from = in->data;
  float* to = out->data;
  for (int64_t i = 0; i < in->size; ++i) to[i] = (float)function(scale * from[i]);
  return 0;
}

LOCKSTEP_HOST_STAGE(square_root) { return apply(call, sqrt); }

LOCKSTEP_HOST_STAGE(sine) { return apply(call, sin); }
