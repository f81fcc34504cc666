#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/images/region_shape.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

/// The rows, columns and units of the table that `regions` makes.
class RegionTable {
 public:
  RegionTable(const InputSpecs& inputs, const Parameters& parameters);

  [[nodiscard]] Names columns() const;

  ArraySpec labels;
  Volumes shape;
  bool in_pixels;
  Index plain_rows;
  bool alike;  ///< Whether the input has the labels' shape.
  Index channels = 0;
  Index channel_stride = 1;
  ShapeUnits units;

 private:
  void find_units();

  std::string channel_axis_;
  std::string unit_;
};

}  // namespace lockstep::images
