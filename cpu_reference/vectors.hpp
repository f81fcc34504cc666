#pragma once

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

#include "cpu_reference/stage.hpp"

// Whole arrays as vectors of an element type E: a working type, or its complex one.
namespace lockstep::cpu {

template <class E>
using Real = decltype(std::real(E{}));

template <class E>
constexpr bool is_complex_type = !std::is_same_v<E, Real<E>>;

/// A std::vector, so that no copy changes with it.
template <class E>
using Vector = std::vector<E>;

/// The plain constructor has one thread wait for each page of a large vector.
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

/// Moves a value towards 0 by `amount`, and no further.
template <class E>
E shrink(E value, Real<E> amount) {
  const Real<E> size = magnitude(value);
  return size <= amount ? E{} : value * ((size - amount) / size);
}

/// 0 if the divisor is.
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

/// In the same order on any number of threads.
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

/// FISTA's factor for that, in step k.
template <class T>
T momentum(Index k) {
  return static_cast<T>(k - 1) / static_cast<T>(k + 2);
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
  if (task.call.precision == Precision::extended)
    return complex ? f(std::complex<long double>{}) : f(0.0L);
  return complex ? f(std::complex<double>{}) : f(0.0);
}

}  // namespace lockstep::cpu
