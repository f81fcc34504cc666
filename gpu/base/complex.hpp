#pragma once

#include <type_traits>

namespace lockstep::gpu {

/// A complex number in the arrays' layout. Unlike std::complex's, its product does not recover
/// infinities.
template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re = 0;
  T im = 0;

  constexpr Complex& operator+=(Complex b) { return *this = *this + b; }
  friend constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend constexpr Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
  friend constexpr Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }
  friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

template <class E>
struct PartOf {
  using Type = E;
};

template <class T>
struct PartOf<Complex<T>> {
  using Type = T;
};

template <class E>
using Part = PartOf<E>::Type;

template <class E>
constexpr E conj(E value) {
  if constexpr (!std::is_floating_point_v<E>) value.im = -value.im;
  return value;
}

/// |value|^2
constexpr double power(double value) { return value * value; }

template <class T>
constexpr double power(Complex<T> value) {
  return power(value.re) + power(value.im);
}

/// The quotient, or 0 if the divisor is 0.
template <class T>
constexpr T quotient(T dividend, T divisor) {
  return divisor != 0 ? dividend / divisor : 0;
}

template <class T>
auto* as_complex(T* parts) {
  using Element = Complex<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Element, Element>*>(parts);
}

}  // namespace lockstep::gpu
