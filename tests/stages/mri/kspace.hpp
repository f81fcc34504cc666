#pragma once

#include <utility>

#include "tests/stages/suites.hpp"

namespace lockstep::test {

inline Array kspace_of(std::vector<Axis> axes, const std::vector<double>& parts) {
  return array_from({DType::complex64, std::move(axes), {}}, [&](Index i) { return parts.at(i); });
}

}  // namespace lockstep::test
