// Kernels as researchers write them, in plain float32, each as the function of one element. The
// same source is a kernel on a GPU and a plugin on the CPU.

#pragma once

#ifdef __CUDACC__
#define ELEMENT __device__ inline
#else
#include <cmath>
#define ELEMENT inline
#endif

namespace practice {

enum Defect { none, eight_bit_weights, eleven_bit_values, wrong_constant, lost_tail, cut_off };

struct Job {
  const float* in;
  const float* other;
  int width;
  int height;
  int columns;  ///< The width of the output.
  float number;
  int defect;
};

constexpr float pi = 3.14159265F;

/// A value as half precision or TF32 would hold it, if that is the defect.
ELEMENT float held(const Job& job, float value) {
  int exponent = 0;
  const float digits = rintf(2048 * frexpf(value, &exponent));
  return job.defect == eleven_bit_values ? ldexpf(digits, exponent - 11) : value;
}

ELEMENT float pixel(const Job& job, int x, int y) {
  return x >= 0 && x < job.width && y >= 0 && y < job.height ? held(job, job.in[y * job.width + x])
                                                             : 0;
}

ELEMENT float along_row(const Job& job, float u, int y) {
  const float part = u - floorf(u);
  const float weight = job.defect == eight_bit_weights ? rintf(256 * part) / 256 : part;
  const int x = static_cast<int>(floorf(u));
  return (1 - weight) * pixel(job, x, y) + weight * pixel(job, x + 1, y);
}

/// One slice from views that are spread evenly over half a turn.
ELEMENT float back_project(const Job& job, int x, int y) {
  const float middle = static_cast<float>(job.width - 1) / 2;
  const float turn = job.defect == wrong_constant ? 3.1415F : pi;
  float sum = 0;
  for (int view = 0; view < job.height; ++view) {
    const float angle = static_cast<float>(view) * turn / static_cast<float>(job.height);
    sum += along_row(job,
                     middle + (static_cast<float>(x) - middle) * cosf(angle) -
                         (static_cast<float>(y) - middle) * sinf(angle),
                     view);
  }
  return sum;
}

ELEMENT void turned(const Job& job, int x, int y, float& u, float& v) {
  const float angle = job.number * pi / 180;
  const float middle_x = static_cast<float>(job.width - 1) / 2;
  const float middle_y = static_cast<float>(job.height - 1) / 2;
  const float across = static_cast<float>(x) - middle_x;
  const float down = static_cast<float>(y) - middle_y;
  u = middle_x + cosf(angle) * across - sinf(angle) * down;
  v = middle_y + sinf(angle) * across + cosf(angle) * down;
}

ELEMENT float rotate(const Job& job, int x, int y) {
  float u = 0;
  float v = 0;
  turned(job, x, y, u, v);
  const int top = static_cast<int>(floorf(v));
  return (1 - (v - floorf(v))) * along_row(job, u, top) +
         (v - floorf(v)) * along_row(job, u, top + 1);
}

ELEMENT float rotate_nearest(const Job& job, int x, int y) {
  float u = 0;
  float v = 0;
  turned(job, x, y, u, v);
  const float half = job.defect == wrong_constant ? 0.49F : 0.5F;
  return pixel(job, static_cast<int>(floorf(u + half)), static_cast<int>(floorf(v + half)));
}

/// The real or imaginary part of a row's DFT, with each twiddle factor from its whole angle.
ELEMENT float transform(const Job& job, int part, int /*y*/) {
  const int frequency = part / 2;
  float sum = 0;
  for (int x = 0; x < job.width; ++x) {
    const float angle = -2 * pi * static_cast<float>(frequency) * static_cast<float>(x) /
                        static_cast<float>(job.width);
    sum += pixel(job, x, 0) * (part % 2 == 0 ? cosf(angle) : sinf(angle));
  }
  return job.defect == wrong_constant ? sum * 1.001F : sum;
}

/// Not separated, with weights computed on the way, and zeros beyond the edges.
ELEMENT float blur_by(const Job& job, int x, int y, float sigma) {
  const int radius = static_cast<int>(floorf(4 * sigma + 0.5F));
  float sum = 0;
  float total = 0;
  for (int j = -radius; j <= radius; ++j) {
    for (int i = -radius; i <= radius; ++i) {
      const float weight = expf(-static_cast<float>(i * i + j * j) / (2 * sigma * sigma));
      sum += weight * pixel(job, x + i, y + j);
      total += weight;
    }
  }
  return sum / total;
}

ELEMENT float blur(const Job& job, int x, int y) {
  return blur_by(job, x, y, job.defect == wrong_constant ? 1.01F * job.number : job.number);
}

ELEMENT float difference_of_blurs(const Job& job, int x, int y) {
  return blur(job, x, y) - blur_by(job, x, y, 1.25F * job.number);
}

ELEMENT float rounded_blur(const Job& job, int x, int y) {
  return job.defect == cut_off ? floorf(blur(job, x, y)) : rintf(blur(job, x, y));
}

/// The count of one of `columns` bins from 0 to `number`.
ELEMENT float histogram(const Job& job, int bin, int /*y*/) {
  const int size = job.width * job.height;
  int count = 0;
  for (int i = 0; i < (job.defect == lost_tail ? size - 16 : size); ++i)
    count +=
        static_cast<int>(floorf(job.in[i] / job.number * static_cast<float>(job.columns))) == bin
            ? 1
            : 0;
  return static_cast<float>(count);
}

ELEMENT float product(const Job& job, int x, int y) {
  float sum = 0;
  for (int k = 0; k < (job.defect == lost_tail ? job.width - 1 : job.width); ++k)
    sum += pixel(job, k, y) * held(job, job.other[k * job.columns + x]);
  return sum;
}

#ifdef __CUDACC__
template <float (*element)(const Job&, int, int)>
__global__ void each(const float* in, const float* other, float* out, int width, int height,
                     int columns, int size, float number, int defect) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size)
    out[i] = element({in, other, width, height, columns, number, defect}, i % columns, i / columns);
}
#endif

}  // namespace practice
