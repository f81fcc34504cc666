/* lockstep-tapped [FAULT]: a program in C99 with taps, one of them in a file of C++. FAULT is
 * reordered (other rounding), wrong (in the loop's second turn), short (a turn fewer) or misuse. */

#include <lockstep/tap.h>

enum { height = 20, width = 31, size = height * width };

void square(float* values, size_t count);

int main(int argc, char** argv) {
  const char* fault = argc > 1 ? argv[1] : "";
  const int reordered = strcmp(fault, "reordered") == 0;
  uint16_t counts[size];
  float image[size];
  double total = 0;
  for (int i = 0; i < size; ++i) counts[i] = (uint16_t)(100 + i * 37 % 101);
  LOCKSTEP_TAP("counts", counts, strcmp(fault, "misuse") == 0 ? "half" : "uint16", 1, height,
               width);

  for (int i = 0; i < size; ++i) image[i] = counts[i];
  for (int turn = 0; turn < (strcmp(fault, "short") == 0 ? 2 : 3); ++turn) {
    for (int i = 0; i < size; ++i)
      image[i] = reordered ? (image[i] + 1) / 3 : image[i] / 3 + 1.0F / 3;
    if (turn == 1 && strcmp(fault, "wrong") == 0) image[5 * width + 7] *= 1.01F;
    LOCKSTEP_TAP("step", image, "float32", height, width);
  }
  square(image, size);
  for (int i = 0; i < size; ++i) total += image[i];
  LOCKSTEP_TAP("sum/total", &total, "float64", 1);
  printf("%.3f\n", total);
  return 0;
}
