// The primitives straight from their definitions in docs/stages.md, with no care for speed.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/stages/primitives/definitions.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/reordered.hpp"

namespace lockstep::test {
namespace {

template <class T>
T select(const std::string& op, T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  return precedes(a, b) == (op == "min") ? a : b;
}

template <class T>
class Primitives {
 public:
  using Complex = std::complex<T>;

  Primitives(HostTask& task, Defects defects)
      : task_(task),
        defects_(defects),
        spec_(task.input().spec()),
        in_(task.input().values<T>()),
        out_(task.outputs[0].writable<T>()) {}

  void reduce() {
    const auto [outer, length, inner] = primitives::lines_of(spec_, task_.parameters());
    const T divisor = choice("op") == "mean" ? static_cast<T>(length) : 1;
    for (Index i = 0; i < outer * inner; ++i)
      out_[i] = total(i / inner * length * inner + i % inner, length, inner) / divisor;
  }

  void scan() {
    const auto [outer, length, inner] = primitives::lines_of(spec_, task_.parameters());
    const Index own = choice("mode") == "inclusive" ? 1 : 0;
    for (Index i = 0; i < std::ssize(in_); ++i) {
      const Index k = i / inner % length;
      out_[i] = total(i - k * inner, k + own, inner);
    }
  }

  void matmul() {
    const Array& right = task_.inputs.at("right");
    const primitives::MatmulShape size = primitives::product_of(spec_, right.spec());
    const auto b = right.values<T>();
    for (Index i = 0; i < std::ssize(out_); ++i) {
      const Index row = i / size.columns;
      const Index first = size.one_right ? 0 : row / size.rows * size.depth;
      for (Index k = size.depth - 1; k >= 0; --k) {
        out_[i] = std::fma(in_[row * size.depth + k],
                           b[(first + k) * size.columns + i % size.columns], out_[i]);
      }
    }
  }

  void arithmetic() {
    const std::string op = choice("op");
    const auto value =
        static_cast<T>(task_.parameters().has("value") ? task_.parameters().real("value") : 1);
    const Array* other = task_.inputs.contains("other") ? &task_.inputs.at("other") : nullptr;
    for (Index i = 0; i < spec_.size(); ++i) {
      const Complex a = element(task_.input(), i);
      const Complex b = other ? element(*other, i % other->size()) : value;
      if (!is_complex(task_.outputs[0].spec().dtype)) {
        out_[i] = op == "min" || op == "max" ? select(op, a.real(), b.real())
                                             : combine(op, a.real(), b.real());
        continue;
      }
      out_[2 * i] = combine(op, a, b).real();
      out_[2 * i + 1] = combine(op, a, b).imag();
    }
  }

  void convolve() {
    const auto weights = task_.inputs.at("weights").template values<T>();
    const primitives::Planes window = primitives::planes_of(task_.inputs.at("weights").spec());
    const auto [count, height, width] = primitives::planes_of(spec_);
    const std::string border = defects_.border ? "constant" : choice("border");
    const auto ys = extended(height, window.height, border);
    const auto xs = extended(width, window.width, border);
    const Index sign = choice("mode") == "correlation" ? 1 : -1;
    for (Index i = 0; i < std::ssize(in_); ++i) {
      for (Index k = std::ssize(weights) - 1; k >= 0; --k) {
        const Index y =
            ys[window.height + i / width % height + sign * (k / window.width - window.height / 2)];
        const Index x = xs[window.width + i % width + sign * (k % window.width - window.width / 2)];
        out_[i] =
            std::fma(weights[k], y < 0 || x < 0 ? 0 : in_[i - i % (height * width) + y * width + x],
                     out_[i]);
      }
    }
  }

  /// Plain sums in long double along each axis, rounded after each.
  void fft2() {
    const auto [count, height, width] = primitives::planes_of(spec_);
    const bool inverse = choice("direction") == "inverse";
    std::vector<Complex> values(spec_.size());
    for (Index i = 0; i < spec_.size(); ++i) values[i] = element(task_.input(), i);
    for (const auto& [length, stride] : {std::pair(height, width), {width, Index{1}}}) {
      std::vector<std::complex<long double>> roots(length);
      for (Index k = 0; k < length; ++k)
        roots[k] =
            std::polar(1.0L, (inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / length);
      long double divisor = choice("norm") == "backward" && inverse ? length : 1;
      if (choice("norm") == "ortho") divisor = std::sqrt(static_cast<long double>(length));
      const std::vector<Complex> before = values;
      for (Index i = 0; i < spec_.size(); ++i) {
        const Index u = i / stride % length;
        std::complex<long double> sum;
        for (Index k = 0; k < length; ++k)
          sum += std::complex<long double>(before[i + (k - u) * stride]) * roots[u * k % length];
        values[i] = Complex(sum / divisor);
      }
    }
    std::copy_n(reinterpret_cast<const T*>(values.data()), out_.size(), out_.begin());
  }

 private:
  [[nodiscard]] std::string choice(const char* name) const {
    return task_.parameters().choice(name);
  }

  static Complex element(const Array& array, Index i) {
    const auto values = array.values<T>();
    return is_complex(array.spec().dtype) ? Complex(values[2 * i], values[2 * i + 1]) : values[i];
  }

  template <class V>
  static V combine(const std::string& op, V a, V b) {
    if (op == "add" || op == "subtract") return op == "add" ? b + a : -(b - a) + V{0};
    return op == "multiply" ? b * a : a / b;
  }

  /// Reduces a line from its last element back.
  [[nodiscard]] T total(Index first, Index length, Index stride) const {
    const std::string op = choice("op");
    const bool sums = op == "sum" || op == "mean";
    constexpr T infinity = std::numeric_limits<T>::infinity();
    T value = sums ? 0 : (op == "min" ? infinity : -infinity);
    for (Index k = length - (defects_.angle ? 2 : 1); k >= 0; --k) {
      value = sums ? value + in_[first + k * stride] : select(op, value, in_[first + k * stride]);
    }
    return value;
  }

  HostTask& task_;
  Defects defects_;
  const ArraySpec& spec_;
  std::span<const T> in_;
  std::span<T> out_;
};

void reordered_transpose(HostTask& task, Defects /*defects*/) {
  const ArraySpec& spec = task.input().spec();
  const ArraySpec& result = task.outputs[0].spec();
  const Index width = size_of(spec.dtype);
  for (Index i = 0; i < spec.size(); ++i) {
    const Shape position = spec.position(i);
    Index offset = 0;
    for (const Axis& axis : result.axes)
      offset = offset * axis.size + position[spec.find_axis(axis.name).value_or(0)];
    std::copy_n(&task.input().memory().bytes()[i * width], width,
                &task.outputs[0].memory().bytes()[offset * width]);
  }
}

void reordered_histogram(HostTask& task, Defects /*defects*/) {
  const auto counts = task.outputs[0].writable<std::int64_t>();
  const double low = task.parameters().real("low");
  const double high = task.parameters().real("high");
  for (const double value : values_of(task.input())) {
    const double bin =
        std::floor((value - low) * (static_cast<double>(counts.size()) / (high - low)));
    if (value >= low && value <= high)
      ++counts[std::min(static_cast<std::size_t>(bin), counts.size() - 1)];
  }
}

}  // namespace

ReorderedStages reordered_primitives() {
  using F = Primitives<float>;
  using D = Primitives<double>;
  return {{"transpose", reordered_transpose},
          {"histogram", reordered_histogram},
          {"reduce", in_input_type(&F::reduce, &D::reduce)},
          {"scan", in_input_type(&F::scan, &D::scan)},
          {"matmul", in_input_type(&F::matmul, &D::matmul)},
          {"arithmetic", in_input_type(&F::arithmetic, &D::arithmetic)},
          {"convolve", in_input_type(&F::convolve, &D::convolve)},
          {"fft2", in_input_type(&F::fft2, &D::fft2)}};
}

}  // namespace lockstep::test
