#pragma once

#include <functional>
#include <vector>

#include "core/stages/ct/geometry.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::ct {

/// The bytes that a worker needs for a slab of that many voxels and tiles of that many rays.
Index tile_room(Index voxels, Index rays);

/// Every `stride`th view, from `first` on.
struct Views {
  Index first = 0;
  Index stride = 1;
};

/// A solver's projector, for a volume and a scan that stay on the host. It is the sum of tiles,
/// each of which is a call of `project` or `project_adjoint`: a slab of slices, a run of views, and
/// the band of rows that the slab's shadow covers in those views. A slab stays on its worker while
/// its tiles pass through. Every sum has a fixed order, so the results repeat bit for bit.
class TiledProjector {
 public:
  explicit TiledProjector(const StreamedCall& stream);

  /// Writes one line of the volume or of the scan, given the offset of its first element.
  template <class T>
  using Fill = std::function<void(Index first, T* line)>;
  /// Takes one line of a result, and returns its term of a sum.
  template <class T>
  using Take = std::function<double(Index first, const T* line)>;

  /// These call `take` once for each line of the result, on several threads, and return the sum of
  /// its terms. `sums` is as large as the scan; it holds a line's partial sums until that is taken.
  template <class T>
  double forward(Views views, const Fill<T>& volume, T* sums, const Take<T>& take) const;
  template <class T>
  double adjoint(Views views, const Fill<T>& scan, const Take<T>& take) const;

  /// The scan's spec for some views and rows, and those views' vectors if it has any.
  [[nodiscard]] ArraySpec scan_part(const Shape& views, Range rows) const;
  [[nodiscard]] Handles vectors_part(const StreamWorker& worker, const Shape& views,
                                     Range rows) const;

  /// The solver's parameters that `stage` has too, changed so that its volume is these slices.
  [[nodiscard]] Parameters parameters_for(const StageDeclaration& stage, Range slices) const;

  [[nodiscard]] ArraySpec volume_part(Range slices) const;
  [[nodiscard]] const ProjectionGeometry& geometry() const { return geometry_; }

 private:
  struct ViewRun {
    Shape views;
    std::vector<Range> bands;  ///< The rows for each slab, which may be none.
  };
  struct Tile {
    const ViewRun* run;
    Index slab;
  };

  void choose_sizes();
  [[nodiscard]] std::vector<ViewRun> runs_of(Views views) const;
  [[nodiscard]] Index first_ray(const Tile& tile, Index line) const;
  [[nodiscard]] static std::vector<Tile> tiles_of(std::span<const ViewRun> runs, Range slabs);

  const StreamedCall& stream_;
  ArraySpec volume_;
  std::vector<double> vectors_;
  ProjectionGeometry geometry_;
  std::vector<Range> slabs_;
  Index tile_rays_ = 0;
};

}  // namespace lockstep::ct
