// Whole arrays as vectors of an element type E, which is a working type or its complex one.

#pragma once

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

template <class E>
using Real = decltype(std::real(E{}));

template <class E>
constexpr bool is_complex_type = !std::is_same_v<E, Real<E>>;

/// A vector owns its elements, unlike an Array, whose copies share them.
template <class E>
using Vector = std::vector<E>;

/// A vector of zeros whose pages are mapped ahead. The plain constructor would have one thread wait
/// for each page.
template <class E>
Vector<E> zeros(Index count) {
  Vector<E> values;
  values.reserve(count);
  populate(values.data(), count * sizeof(E));
  values.resize(count);
  return values;
}

template <class E>
E conjugate(E value) {
  if constexpr (is_complex_type<E>) return std::conj(value);
  return value;
}

/// |value|^2, in a type whose range holds it.
template <class E>
Wide<Real<E>> squared(E value) {
  const Wide<Real<E>> real = std::real(value);
  const Wide<Real<E>> imaginary = std::imag(value);
  return is_complex_type<E> ? real * real + imaginary * imaginary : real * real;
}

template <class E>
Real<E> magnitude(E value) {
  if constexpr (is_complex_type<E>) return static_cast<Real<E>>(std::sqrt(squared(value)));
  return std::abs(value);
}

/// Soft thresholding moves a value towards 0 by `amount`, and no further.
template <class E>
E shrink(E value, Real<E> amount) {
  const Real<E> size = magnitude(value);
  return size <= amount ? E{} : value * ((size - amount) / size);
}

/// The quotient, or 0 if the divisor is 0.
template <class T>
T ratio(T dividend, T divisor) {
  return divisor == 0 ? 0 : dividend / divisor;
}

constexpr Index vector_grain = Index{1} << 14;

template <class Body>
void each(Index count, Body body) {
  parallel_ranges(count, vector_grain, {}, [&](Range run) {
    for (Index i = run.from; i < run.to; ++i) body(i);
  });
}

template <class Make>
auto tabulate(Index count, Make make) {
  auto values = zeros<decltype(make(Index{}))>(count);
  each(count, [&](Index i) { values[i] = make(i); });
  return values;
}

/// The sum of term(0) to term(count - 1), in the same order on any number of threads.
template <class Term>
auto sum_of(Index count, Term term) {
  using Sum = decltype(term(Index{}));
  Vector<Sum> parts((count + vector_grain - 1) / vector_grain);
  parallel_ranges(count, vector_grain, {}, [&](Range run) {
    Sum sum{};
    for (Index i = run.from; i < run.to; ++i) sum += term(i);
    parts[run.from / vector_grain] = sum;
  });
  return std::accumulate(parts.begin(), parts.end(), Sum{});
}

template <class E>
Wide<Real<E>> squared_norm(const Vector<E>& values) {
  return sum_of(std::ssize(values), [&](Index i) { return squared(values[i]); });
}

/// ||a - b|| / ||a||
template <class E>
Wide<Real<E>> relative_distance(const Vector<E>& a, const Vector<E>& b) {
  return std::sqrt(
      ratio(sum_of(std::ssize(a), [&](Index i) { return squared(a[i] - b[i]); }), squared_norm(a)));
}

/// a + factor b
template <class E>
Vector<E> add(const Vector<E>& a, std::type_identity_t<Real<E>> factor, const Vector<E>& b) {
  return tabulate(std::ssize(a), [&](Index i) { return a[i] + factor * b[i]; });
}

/// a + factor (a - b)
template <class E>
Vector<E> extrapolate(const Vector<E>& a, std::type_identity_t<Real<E>> factor,
                      const Vector<E>& b) {
  return tabulate(std::ssize(a), [&](Index i) { return a[i] + factor * (a[i] - b[i]); });
}

template <class E>
Real<E> greatest_magnitude(const Vector<E>& values) {
  Real<E> greatest = 0;
  for (const E& value : values) greatest = std::max(greatest, magnitude(value));
  return greatest;
}

template <class E>
Vector<E> load(const Array& array) {
  const DType type = array.spec().dtype;
  const DType part = part_of(type) == DType::float32 ? DType::float32 : DType::float64;
  const Array floats = convert(array, is_complex_type<E> ? complex_of(part) : part);
  Vector<E> values = zeros<E>(array.size());
  with_real_type(part, [&]<class S>(S) {
    std::ranges::copy(floats.values<S>(), reinterpret_cast<Real<E>*>(values.data()));
  });
  return values;
}

template <class E>
Vector<E> load(const HostTask& task, const std::string& port) {
  return load<E>(task.inputs.at(port));
}

/// The first input, with 0 for what is not finite.
template <class T>
Vector<T> finite_input(const HostTask& task) {
  Vector<T> values = load<T>(task.input());
  std::ranges::transform(values, values.begin(), finite_or_zero<T>);
  return values;
}

template <class E>
void store(HostTask& task, std::string_view port, const Vector<E>& values) {
  Array& array = task.output(port);
  with_real_type(array.spec().dtype, [&]<class S>(S) {
    const auto out = array.writable<S>();
    if (out.size() != values.size() * (is_complex_type<E> ? 2 : 1))
      throw std::logic_error("an output has another size than was declared");
    std::copy_n(reinterpret_cast<const Real<E>*>(values.data()), out.size(), out.begin());
  });
}

inline void store_number(HostTask& task, std::string_view port, long double value) {
  store(task, port, Vector<long double>{value});
}

inline double number(const HostTask& task, const std::string& port) {
  return task.inputs.at(port).at(0);
}

/// Calls `f` with a zero of the element type for dense algebra, which is in at least double.
template <class F>
void with_wide_element(const HostTask& task, bool complex, F&& f) {
  with_wide_precision(task, [&]<class R>(R) { complex ? f(std::complex<R>{}) : f(R{}); });
}

}  // namespace lockstep::cpu
