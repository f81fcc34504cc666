#pragma once

#include <cmath>

#include "core/stages/linalg/stages.hpp"
#include "gpu/task.hpp"

// Conjugate gradients on any operator, which has apply(x, y) and adjoint(y, x) on parts of type T.
namespace lockstep::gpu {

/// How many real numbers an output holds.
inline Index parts_in(const Task& task, std::string_view output) {
  const ArraySpec& spec = task.output_spec(output);
  return spec.size() * (is_complex(spec.dtype) ? 2 : 1);
}

/// With `strict`, the residual is that of the stage cgls.
template <class T, class Operator>
void start_cgls(Task& task, const Operator& matrix, const T* rhs, bool strict) {
  constexpr Index bytes = sizeof(T);
  const Index count = parts_in(task, "solution");
  T* gradient = task.result<T>("gradient");
  matrix.adjoint(rhs, gradient);
  clear(task.result<T>("solution"), count * bytes);
  copy_on_device(task.result<T>("remainder"), rhs, parts_in(task, "remainder") * bytes);
  copy_on_device(task.result<T>("direction"), gradient, count * bytes);
  const auto norm = [](const T* values, Index size) {
    return std::sqrt(Vectors<T>::products(values, values, size).front().first);
  };
  const double size = norm(gradient, count);
  task.set("scale", {size * (strict ? linalg::exact_fit : 1)});
  const DeviceBuffer<T> image(parts_in(task, "remainder"));
  if (strict) matrix.apply(gradient, image.data());
  task.set("gain", {strict ? quotient(norm(image.data(), parts_in(task, "remainder")), size) : 0});
}

/// `penalty` is the weight of ||x||^2.
template <class T, class Operator>
void step_cgls(Task& task, const Operator& matrix, double penalty) {
  using V = Vectors<T>;
  const Index count = parts_in(task, "solution");
  const Index rows = parts_in(task, "remainder");
  const T* direction = task.parts<T>("direction");
  T* solution = task.result<T>("solution");
  T* remainder = task.result<T>("remainder");
  T* gradient = task.result<T>("gradient");

  matrix.apply(direction, remainder);
  const auto image = V::products(remainder, remainder, rows);
  const auto own = penalty > 0 ? V::products(direction, direction, count) : image;
  const auto before = V::products(direction, task.parts<T>("gradient"), count);
  const Conjugacy step{image.data(), own.data(), before.data(), penalty};
  V::advance(remainder, rows, task.parts<T>("remainder"), -1, remainder, step);
  matrix.adjoint(remainder, gradient);
  V::advance(solution, count, task.parts<T>("solution"), 1, direction, step);
  if (penalty > 0) V::weigh(gradient, count, 1, gradient, -penalty, solution);
  V::turn(task.result<T>("direction"), count, gradient, direction,
          V::products(gradient, gradient, count).data(), before.data(),
          {task.input<double>("scale"), task.input<double>("gain"),
           V::products(remainder, remainder, rows).data()},
          task.result<T>("residual"));
}

}  // namespace lockstep::gpu
