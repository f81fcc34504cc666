#include <algorithm>
#include <complex>
#include <mutex>

#include "core/array/chunks.hpp"
#include "cpu_reference/stages/primitives/stages.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index grain = Index{1} << 16;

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

/// V is the working type or its complex one, and S likewise for the stored type.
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
    parallel_ranges(first.size(), grain, task.monitor, [&](Range run) {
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

void reorder_axes(HostTask& task) {
  task.monitor.check();
  task.outputs[0] =
      transpose(task.input(), primitives::axis_order(task.input().spec(), task.parameters()));
}

void histogram(HostTask& task) {
  const auto out = task.outputs[0].writable<std::int64_t>();
  const Index bins = std::ssize(out);
  const double low = task.parameters().real("low");
  const double high = task.parameters().real("high");
  const double scale = static_cast<double>(bins) / (high - low);
  std::ranges::fill(out, 0);
  std::mutex adding;
  parallel_ranges(task.input().size(), std::max(16 * grain, 4 * bins), task.monitor,
                  [&](Range run) {
                    std::vector<Index> counts(bins);
                    for (Index first = run.from; first < run.to; first += Chunk::capacity) {
                      const Range part{first, std::min(run.to, first + Chunk::capacity)};
                      const Chunk values(task.input(), part);
                      for (Index i = 0; i < part.size(); ++i) {
                        if (!(values[i] >= low && values[i] <= high)) continue;
                        ++counts[std::min(static_cast<Index>((values[i] - low) * scale), bins - 1)];
                      }
                    }
                    const std::scoped_lock lock(adding);
                    std::ranges::transform(out, counts, out.begin(), std::plus());
                  });
}

}  // namespace lockstep::cpu
