#include <complex>

#include "cpu_reference/order.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

/// Smith's method, as the square of the divisor's magnitude may not be in range.
template <class T>
std::complex<T> quotient(std::complex<T> a, std::complex<T> b) {
  if (std::abs(b.real()) < std::abs(b.imag())) {
    return quotient<T>({a.imag(), -a.real()}, {b.imag(), -b.real()});
  }
  const T ratio = b.imag() / b.real();
  return a * std::complex<T>(1, -ratio) / (b.real() + b.imag() * ratio);
}

template <class T>
T quotient(T a, T b) {
  return a / b;
}

/// V is the working type and S the stored type, or both are their complex types.
template <class V, class S>
void combine(HostTask& task) {
  const DType type = task.outputs[0].spec().dtype;
  Array second({DType::float64, {}, {}});
  second.writable<double>()[0] =
      task.parameters().has("value") ? task.parameters().real("value") : 1;
  if (task.inputs.contains("other")) second = task.inputs.at("other");
  second = convert(second, type);
  const Array first = convert(task.input(), type);
  const auto elements = [](const Array& array) {
    return reinterpret_cast<S*>(array.memory().bytes().data());
  };
  const S* a = elements(first);
  const S* b = elements(second);
  S* out = elements(task.outputs[0]);
  const Index period = second.size();

  const auto apply = [&](auto operation) {
    parallel_ranges(first.size(), Index{1} << 16, task.monitor, [&](Range run) {
      for (Index i = run.from, j = run.from % period; i < run.to;
           ++i, j = j + 1 < period ? j + 1 : 0) {
        out[i] = static_cast<S>(operation(V(a[i]), V(b[j])));
      }
    });
  };
  const std::string op = task.parameters().choice("op");
  if (op == "add") apply(std::plus());
  if (op == "subtract") apply(std::minus());
  if (op == "multiply") apply(std::multiplies());
  if (op == "divide") apply([](V x, V y) { return quotient(x, y); });
  if constexpr (std::is_floating_point_v<V>) {
    if (op == "min") apply(lesser<V>);
    if (op == "max") apply(greater<V>);
  }
}

}  // namespace

void arithmetic(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    if (is_complex(task.outputs[0].spec().dtype)) {
      combine<std::complex<T>, std::complex<Stored<T>>>(task);
    } else {
      combine<T, Stored<T>>(task);
    }
  });
}

}  // namespace lockstep::cpu
