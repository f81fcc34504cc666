#pragma once

#include <cstdint>

#include "tests/stages/suites.hpp"

namespace lockstep::test {

inline Array noise(const Shape& shape, DType dtype = DType::float32, std::uint64_t seed = 5) {
  return is_integer(dtype) ? random_array(image_spec(shape, dtype), seed, 0, 100)
                           : random_array(image_spec(shape, dtype), seed, -1, 1);
}

inline Arrays one(const Shape& shape, DType dtype = DType::float32) {
  return {{"input", noise(shape, dtype)}};
}

inline Arrays two(const char* port, const Shape& first, const Shape& second,
                  DType dtype = DType::float32) {
  return {{"input", noise(first, dtype)}, {port, noise(second, dtype, 6)}};
}

inline Arrays odd_values() {
  return {{"input", with_values(noise({4, 40}), {{3, nan}, {45, inf}, {90, -inf}})}};
}

inline const Array two_by_three = array_of({2, 3}, {1, 2, 3, 4, 5, 6});

inline std::vector<Case> line_cases() {
  std::vector<Case> cases{
      {"rows", one({37, 301}), {}},
      {"short rows", one({41, 5}), {}},
      {"columns", one({131, 43}), {{"axis", "y"}}},
      {"the middle axis of float64", one({2, 70, 259}, DType::float64), {{"axis", "1"}}},
      {"several segments", one({3, 1399}), {{"axis", "all"}}},
      {"integers", one({5, 97}, DType::uint16), {}},
      {"NaN and infinity", odd_values(), {}},
      {"one element", one({1}), {}}};
  for (const char* op : {"min", "max"}) {
    cases.push_back({op, one({67, 71}), {{"op", op}}});
    cases.push_back({op, one({67, 3}, DType::float64), {{"op", op}, {"axis", "0"}}});
    cases.push_back({op, odd_values(), {{"op", op}}});
    cases.push_back(
        {"signed zeros", {{"input", array_of({2, 2}, {0.0, -0.0, -0.0, 0.0})}}, {{"op", op}}});
  }
  return cases;
}

}  // namespace lockstep::test
