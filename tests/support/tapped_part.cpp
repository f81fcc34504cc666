#include <lockstep/tap.h>

extern "C" void square(float* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] *= values[i];
  const float* result = values;
  LOCKSTEP_TAP("squared", result, "float32", count);
}
