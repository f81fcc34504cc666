#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// An operator's argument. A temporary is handed over, so that the operator may work in its memory.
template <class E>
class Operand {
 public:
  Operand(const Vector<E>& values) : borrowed_(&values) {}
  Operand(Vector<E>&& values) : owned_(std::move(values)) {}

  [[nodiscard]] const Vector<E>& values() const { return borrowed_ ? *borrowed_ : owned_; }

  /// The values, to overwrite. They are copied only if the caller keeps them.
  [[nodiscard]] Vector<E> take() {
    if (borrowed_) return *borrowed_;
    return std::move(owned_);
  }

 private:
  const Vector<E>* borrowed_ = nullptr;
  Vector<E> owned_;
};

/// A linear map A and its adjoint A'. An operator owns all that it needs, and its copies share
/// that.
template <class E>
struct LinearOperator {
  Index domain = 0;  ///< The number of elements that `forward` takes.
  Index range = 0;   ///< The number of elements that `forward` gives.
  std::function<Vector<E>(Operand<E>)> forward;
  std::function<Vector<E>(Operand<E>)> adjoint;
};

/// The product applies `inner` first.
template <class E>
LinearOperator<E> operator*(const LinearOperator<E>& outer, const LinearOperator<E>& inner) {
  if (outer.domain != inner.range) throw std::logic_error("two operators' sizes do not match");
  const auto chain = [](const auto& first, const auto& second) {
    return [first, second](Operand<E> x) { return second(first(std::move(x))); };
  };
  return {inner.domain, outer.range, chain(inner.forward, outer.forward),
          chain(outer.adjoint, inner.adjoint)};
}

/// Data that an operator's two directions, and its copies, hold in common.
template <class Data>
std::shared_ptr<const Data> shared(Data data) {
  return std::make_shared<const Data>(std::move(data));
}

}  // namespace lockstep::cpu
