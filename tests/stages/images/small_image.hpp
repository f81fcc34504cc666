#pragma once

#include "tests/stages/suites.hpp"

namespace lockstep::test {

inline const Array& six() {
  static const Array array = array_of({2, 3}, {1, 2, 3, 4, 5, 6});
  return array;
}

}  // namespace lockstep::test
