#pragma once

namespace lockstep {

// A point or a direction in space.
struct Vec {
  double x = 0;
  double y = 0;
  double z = 0;

  constexpr Vec operator+(Vec b) const { return {x + b.x, y + b.y, z + b.z}; }
  constexpr Vec operator-(Vec b) const { return {x - b.x, y - b.y, z - b.z}; }
  constexpr Vec operator*(double k) const { return {x * k, y * k, z * k}; }
  [[nodiscard]] constexpr double dot(Vec b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] constexpr Vec cross(Vec b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
};

}  // namespace lockstep
