#include <lockstep/tap.h>

extern "C" void square(float* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] *= values[i];
  LOCKSTEP_TAP("squared", values, "float32", count);
}
