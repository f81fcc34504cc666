#pragma once

#include <span>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/ct/repairs.hpp"

namespace lockstep::ct {

/// A scan's views in the order of their angles, cut into runs of about equal length.
struct Sectors {
  static constexpr Index most = 16;

  explicit Sectors(const ArraySpec& scan);

  [[nodiscard]] Index count() const { return std::min(most, std::ssize(views)); }
  [[nodiscard]] Index first(Index sector) const { return sector * std::ssize(views) / count(); }

  std::vector<Index> views;
  bool turn = false;  ///< Whether the views span enough to tell the object from stripes.
};

/// Decides what remove_rings does to one row; a backend takes the measures and applies the repairs.
/// For each column in turn, `measures` has its mean in each sector and then its roughness, the sum
/// of its absolute second differences from view to view.
void plan_rings(std::span<const double> measures, const Sectors& sectors, double center,
                Index widest, std::span<ColumnInterpolation> repairs);

}  // namespace lockstep::ct
