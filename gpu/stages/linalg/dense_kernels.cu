#include "gpu/base/each.cuh"
#include "gpu/stages/linalg/dense_kernels.hpp"

namespace lockstep::gpu {

void negate_imaginary(double* values, Index count) {
  each("conjugating", count, [=] __device__(Index i) { values[2 * i + 1] = -values[2 * i + 1]; });
}

void pair_triangle(const double* in, Index rows, Index side, int parts, double* out) {
  each("pairing a triangle", 4 * side * side * parts, [=] __device__(Index i) {
    const Index column = i / (2 * side * parts);
    const Index within = i % (2 * side * parts) - side * parts;
    out[i] = column < side && within >= 0 && within / parts <= column
                 ? -in[column * rows * parts + within]
                 : 0;
  });
}

void unpair_vectors(const double* in, Index side, int parts, double* out) {
  each("taking vectors", side * side * parts, [=, length = side * parts] __device__(Index i) {
    out[i] = sqrt(2.0) * in[i + i / length * length];
  });
}

void fill_with_draws(double* out, Index count, int parts, Random random) {
  each("drawing", count * parts, [=] __device__(Index i) {
    out[i] = i % parts == 0 ? 2 * random.uniform(i / parts) - 1 : 0;
  });
}

void fill_diagonal(double* square, Index side, int parts, double value) {
  each("filling", side, [=] __device__(Index i) { square[i * (side + 1) * parts] = value; });
}

}  // namespace lockstep::gpu
