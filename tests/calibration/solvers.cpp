// A plugin with two iterative computations, each in float32, which takes a defect, and in double.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "include/lockstep/plugin.h"

namespace {

template <class T>
using Vector = std::vector<T>;

template <class T>
T dot(const Vector<T>& a, const Vector<T>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), T{0});
}

/// Shrinks each singular value by a tenth of the largest. One-sided Jacobi turns the columns until
/// they are orthogonal, and the same turns, undone, give the result.
template <class T>
Vector<T> threshold(const Vector<T>& in, int64_t width, bool defective) {
  const auto height = static_cast<int64_t>(in.size()) / width;
  Vector<Vector<T>> columns(width, Vector<T>(height));
  Vector<Vector<T>> turns(width, Vector<T>(width));
  for (int64_t i = 0; i < height * width; ++i) columns[i % width][i / width] = in[i];
  for (int64_t j = 0; j < width; ++j) turns[j][j] = 1;
  for (int64_t pair = 0; pair < 12 * width * width; ++pair) {
    const int64_t p = pair / width % width;
    const int64_t q = pair % width;
    if (p >= q) continue;
    const T apart = dot(columns[q], columns[q]) - dot(columns[p], columns[p]);
    const T angle =
        std::atan2(std::copysign(T{2}, apart) * dot(columns[p], columns[q]), std::abs(apart)) / 2;
    for (auto* matrix : {&columns, &turns}) {
      for (std::size_t i = 0; i < (*matrix)[p].size(); ++i) {
        const T a = (*matrix)[p][i];
        const T b = (*matrix)[q][i];
        (*matrix)[p][i] = std::cos(angle) * a - std::sin(angle) * b;
        (*matrix)[q][i] = std::sin(angle) * a + std::cos(angle) * b;
      }
    }
  }
  Vector<T> values(width);
  std::ranges::transform(columns, values.begin(),
                         [](const Vector<T>& column) { return std::sqrt(dot(column, column)); });
  const T level = std::ranges::max(values) * static_cast<T>(defective ? 0.101 : 0.1);
  Vector<T> out(in.size());
  for (int64_t j = 0; j < width; ++j) {
    for (int64_t i = 0; values[j] > level && i < height * width; ++i) {
      out[i] += (1 - level / values[j]) * columns[j][i / width] * turns[j][i % width];
    }
  }
  return out;
}

/// The first step of CGLS for an image as wide as the sinogram `in`, with a projector that
/// interpolates linearly.
template <class T>
Vector<T> cgls_step(const Vector<T>& in, int64_t width, bool defective) {
  const auto for_each_weight = [&](auto use) {
    const double middle = static_cast<double>(width - 1) / 2;
    for (int64_t view = 0; view < width; ++view) {
      const double angle =
          std::numbers::pi * static_cast<double>(view) / static_cast<double>(width);
      for (int64_t pixel = 0; pixel < width * width; ++pixel) {
        const auto [y, x] = std::div(pixel, width);
        const double u = middle + (static_cast<double>(x) - middle) * std::cos(angle) -
                         (static_cast<double>(y) - middle) * std::sin(angle);
        const auto bin = static_cast<int64_t>(std::floor(u));
        const auto weight = static_cast<T>(defective ? std::rint(256 * (u - std::floor(u))) / 256
                                                     : u - std::floor(u));
        if (bin >= 0 && bin < width) use(view * width + bin, pixel, 1 - weight);
        if (bin >= -1 && bin < width - 1) use(view * width + bin + 1, pixel, weight);
      }
    }
  };
  Vector<T> direction(in.size());
  Vector<T> projected(in.size());
  for_each_weight(
      [&](int64_t ray, int64_t pixel, T weight) { direction[pixel] += weight * in[ray]; });
  for_each_weight(
      [&](int64_t ray, int64_t pixel, T weight) { projected[ray] += weight * direction[pixel]; });
  const T step = dot(direction, direction) / dot(projected, projected);
  for (T& value : direction) value *= step;
  return direction;
}

template <class T>
int apply(lockstep_call* call, Vector<T> (*function)(const Vector<T>&, int64_t, bool)) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 1;
  const auto* values = static_cast<const float*>(in->data);
  const bool defective = sizeof(T) == 4 && lockstep_value(call, "defective", 0) != 0;
  std::ranges::copy(function({values, values + in->size}, in->shape[1], defective),
                    static_cast<float*>(out->data));
  return 0;
}

}  // namespace

LOCKSTEP_HOST_STAGE(threshold) { return apply<float>(call, threshold); }
LOCKSTEP_HOST_STAGE(threshold_in_double) { return apply<double>(call, threshold); }
LOCKSTEP_HOST_STAGE(cgls_step) { return apply<float>(call, cgls_step); }
LOCKSTEP_HOST_STAGE(cgls_step_in_double) { return apply<double>(call, cgls_step); }
