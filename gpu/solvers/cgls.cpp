#include "gpu/solvers/cgls.hpp"

#include <cmath>

#include "core/stages/linalg/definitions.hpp"
#include "gpu/solvers/cgls_kernels.hpp"

namespace lockstep::gpu {

template <class T>
void Cgls<T>::start(Task& task, const LinearOperator<T>& a, const T* b, bool strict) {
  constexpr Index bytes = sizeof(T);
  T* gradient = task.result<T>("gradient");
  a.adjoint(b, gradient);
  clear(task.result<T>("solution"), a.domain * bytes);
  copy_on_device(task.result<T>("remainder"), b, a.range * bytes);
  copy_on_device(task.result<T>("direction"), gradient, a.domain * bytes);
  const double norm = std::sqrt(Vectors<T>::squared_norm(gradient, a.domain));
  task.set("scale", {norm * (strict ? linalg::exact_fit : 1)});
  if (!strict) return task.set("gain", {0});
  const DeviceBuffer<T> image(a.range);
  a.forward(gradient, image.data());
  task.set("gain", {quotient(std::sqrt(Vectors<T>::squared_norm(image.data(), a.range)), norm)});
}

template <class T>
void Cgls<T>::step(Task& task, const LinearOperator<T>& a, double penalty, bool normal) {
  using V = Vectors<T>;
  const T* direction = task.parts<T>("direction");
  T* solution = task.result<T>("solution");
  T* residual = task.result<T>("remainder");
  T* gradient = task.result<T>("gradient");

  a.forward(direction, residual);
  const auto image = V::products(normal ? direction : residual, residual, a.range);
  const auto own = penalty > 0 ? V::products(direction, direction, a.domain) : image;
  const auto before = V::products(direction, task.parts<T>("gradient"), a.domain);
  const StepLength length{image.data(), own.data(), before.data(), penalty};
  CglsKernels<T>::advance(residual, a.range, task.parts<T>("remainder"), -1, residual, length);
  a.adjoint(residual, gradient);
  CglsKernels<T>::advance(solution, a.domain, task.parts<T>("solution"), 1, direction, length);
  if (penalty > 0) V::axpby(gradient, a.domain, 1, gradient, -penalty, solution);
  CglsKernels<T>::next_direction(task.result<T>("direction"), a.domain, gradient, direction,
                                 V::products(gradient, gradient, a.domain).data(), before.data(),
                                 {task.input<double>("scale"), task.input<double>("gain"),
                                  V::products(residual, residual, a.range).data()},
                                 task.result<T>("residual"));
}

template <class T>
LinearOperator<T> Cgls<T>::normal_equations(const LinearOperator<T>& a) {
  return from_normal_operator({a.domain,
                               a.domain,
                               [=](const T* x, T* y) {
                                 const DeviceBuffer<T> image(a.range);
                                 a.forward(x, image.data());
                                 a.adjoint(image.data(), y);
                               },
                               {}});
}

template <class T>
LinearOperator<T> Cgls<T>::from_normal_operator(LinearOperator<T> normal) {
  normal.adjoint = [count = normal.domain](const T* y, T* x) {
    copy_on_device(x, y, count * Index{sizeof(T)});
  };
  return normal;
}

template struct Cgls<float>;
template struct Cgls<double>;

}  // namespace lockstep::gpu
