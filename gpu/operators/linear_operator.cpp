#include "gpu/operators/linear_operator.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>

namespace lockstep::gpu::operators {
namespace {

template <class T>
void apply_in_turn(const std::vector<LinearOperator<T>>& steps, const T* in, T* out) {
  std::optional<DeviceBuffer<T>> between;
  for (const LinearOperator<T>& step : std::span(steps).first(steps.size() - 1)) {
    const DeviceBuffer<T> next = between && step.in_place ? *between : DeviceBuffer<T>(step.range);
    step.forward(in, next.data());
    in = next.data();
    between = next;
  }
  steps.back().forward(in, out);
}

}  // namespace

template <class T>
LinearOperator<T> compose(const std::vector<LinearOperator<T>>& factors) {
  const auto mismatched = [](const auto& outer, const auto& inner) {
    return outer.domain != inner.range;
  };
  if (factors.empty() || std::ranges::adjacent_find(factors, mismatched) != factors.end())
    throw std::invalid_argument("the operators' sizes do not match");
  std::vector<LinearOperator<T>> adjoints(factors.size());
  std::ranges::transform(factors, adjoints.begin(), adjoint_of<T>);
  return {factors.back().domain, factors.front().range,
          std::bind_front(apply_in_turn<T>,
                          std::vector<LinearOperator<T>>(factors.rbegin(), factors.rend())),
          std::bind_front(apply_in_turn<T>, adjoints)};
}

template <class T>
LinearOperator<T> damped(const LinearOperator<T>& a, double damping) {
  if (damping == 0) return a;
  return {a.domain, a.range + a.domain,
          [=](const T* x, T* y) {
            a.forward(x, y);
            Vectors<T>::axpby(y + a.range, a.domain, damping, x, 0, x);
          },
          [=](const T* y, T* x) {
            a.adjoint(y, x);
            Vectors<T>::axpby(x, a.domain, 1, x, damping, y + a.range);
          }};
}

template <class T>
LinearOperator<T> block_diagonal(const LinearOperator<T>& a, Index copies) {
  const auto repeated = [copies](const LinearOperator<T>& block) {
    return [=](const T* in, T* out) {
      for (Index i = 0; i < copies; ++i)
        block.forward(in + i * block.domain, out + i * block.range);
    };
  };
  return {copies * a.domain, copies * a.range, repeated(a), repeated(adjoint_of(a)), a.in_place};
}

template LinearOperator<float> compose(const std::vector<LinearOperator<float>>&);
template LinearOperator<double> compose(const std::vector<LinearOperator<double>>&);
template LinearOperator<double> damped(const LinearOperator<double>&, double);
template LinearOperator<double> block_diagonal(const LinearOperator<double>&, Index);

}  // namespace lockstep::gpu::operators
