#pragma once

#include <algorithm>
#include <cmath>

#include "core/array/make.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/ct/tiled_projector.hpp"
#include "core/stages/streamed_sum.hpp"

namespace lockstep::ct {

/// The quotient, or 0 if the divisor is 0.
inline double share_or_zero(double dividend, double divisor) {
  return divisor == 0 ? 0 : dividend / divisor;
}

/// What an iterative CT stage solves, with its arrays on the host. Only the projections run on the
/// workers, and what the host does with each line of their results overlaps them.
template <class T>
class StreamedProblem {
 public:
  explicit StreamedProblem(StreamedCall& stream)
      : projector(stream),
        voxels(projector.geometry().voxels()),
        rays(projector.geometry().rays()),
        stream_(stream),
        lower_(static_cast<T>(stream.parameters.real("lower", -HUGE_VAL))),
        upper_(static_cast<T>(stream.parameters.real("upper", HUGE_VAL))) {
    Index ignored = 0;
    scan = load("input", stream.counts["not_finite"]);
    if (stream.inputs.contains("mask")) mask_ = load("mask", ignored);
    if (stream.inputs.contains("start")) start_ = load("start", ignored);
  }

  /// Zeros, which last as long as the problem. Each array starts at another place in its page: an
  /// Intel core makes a load wait for a store whose address has the same low bits.
  std::span<T> allocate(Index count) {
    const Index skipped = 80 * std::ssize(kept_);
    return kept_.emplace_back(stream_.allocate({dtype_of<T>(), unnamed_axes({skipped + count})}))
        .template writable<T>()
        .subspan(skipped);
  }

  [[nodiscard]] bool has_mask() const { return !mask_.empty(); }
  [[nodiscard]] bool has_start() const { return !start_.empty(); }
  [[nodiscard]] T masked(Index i, T value) const {
    return has_mask() && repeating(mask_, i) == 0 ? 0 : value;
  }
  [[nodiscard]] T constrained(Index i, T value) const {
    return masked(i, std::clamp(value, lower_, upper_));
  }
  [[nodiscard]] T first_guess(Index i, T level) const {
    return constrained(i, has_start() ? repeating(start_, i) : level);
  }

  /// Projects the volume whose voxel i is `voxel(i)`, and returns the sum of `take(i, ray i)`. It
  /// works in `sums`, where `take` may store a result for its own ray.
  template <class Voxel, class Take>
  double forward(Views views, Voxel voxel, std::span<T> sums, Take take) const {
    const ProjectionGeometry& geometry = projector.geometry();
    return projector.forward<T>(views, filling(geometry.width, voxel), sums.data(),
                                taking(geometry.columns, take));
  }

  /// Projects back the scan whose ray i is `ray(i)`, and returns the sum of `take(i, voxel i)`.
  template <class Ray, class Take>
  double adjoint(Views views, Ray ray, Take take) const {
    const ProjectionGeometry& geometry = projector.geometry();
    return projector.adjoint<T>(views, filling(geometry.columns, ray),
                                taking(geometry.width, take));
  }

  template <class Term>
  double sum(Index count, Term term) const {
    return streamed_sum(stream_, count, term);
  }

  template <class Body>
  void each(Index count, Body body) const {
    streamed_loop(stream_, count, body);
  }

  void iterate(const std::function<double(Index)>& step) { stream_.iterate(stream_.monitor, step); }

  /// Writes the middle of the solved volume, which may have a margin, to the first output.
  void write(std::span<const T> solution) const {
    const ArraySpec& output = stream_.outputs.front();
    const ArraySpec solved = projector.volume_part({0, projector.geometry().depth});
    const Array whole(solved, Memory::borrowed(solution.data(), solved.bytes()));
    for (const Box& box : stream_.parts_of(output, 32)) {
      Box inside = box;
      for (int axis = 0; axis < 3; ++axis) {
        const Index margin = (solved.extent(axis) - output.extent(axis)) / 2;
        inside[axis] = {box[axis].from + margin, box[axis].to + margin};
      }
      stream_.write(0, box, crop(whole, inside));
      stream_.release();
    }
  }

  TiledProjector projector;
  Index voxels;
  Index rays;
  std::span<T> scan;

 private:
  /// A mask or a start may be one slice for all.
  static T repeating(std::span<const T> values, Index i) {
    return values[i < std::ssize(values) ? i : i % std::ssize(values)];
  }

  template <class Value>
  static TiledProjector::Fill<T> filling(Index length, Value value) {
    return [=](Index first, T* line) {
      for (Index i = 0; i < length; ++i) line[i] = value(first + i);
    };
  }

  template <class Take>
  static TiledProjector::Take<T> taking(Index length, Take take) {
    return [=](Index first, const T* line) {
      double total = 0;
      if constexpr (std::is_void_v<decltype(take(first, *line))>) {
        for (Index i = 0; i < length; ++i) take(first + i, line[i]);
      } else {
#pragma omp simd reduction(+ : total)
        for (Index i = 0; i < length; ++i) total += take(first + i, line[i]);
      }
      return total;
    };
  }

  /// An input in the working type, with 0 for the values that are not finite.
  std::span<T> load(const std::string& port, Index& not_finite) {
    const ArraySpec& spec = stream_.inputs.at(port);
    const std::span<T> all = allocate(spec.size());
    for (const Box& box : stream_.parts_of(spec, 32)) {
      const Array part = convert(stream_.read(port, box), dtype_of<T>());
      const std::span<const T> values = part.values<T>();
      T* place = &all[offset_of(spec, box)];
      not_finite += std::llround(sum(part.size(), [&](Index i) {
        place[i] = std::isfinite(values[i]) ? values[i] : 0;
        return std::isfinite(values[i]) ? 0.0 : 1.0;
      }));
    }
    return all;
  }

  StreamedCall& stream_;
  std::vector<Array> kept_;
  T lower_;
  T upper_;
  std::span<const T> mask_;
  std::span<const T> start_;
};

/// Calls `solve` with the stream's problem in its working type.
template <class Solve>
void with_streamed_problem(StreamedCall& stream, Solve solve) {
  with_real_type(storage_of(stream.precision), [&]<class T>(T) {
    StreamedProblem<T> problem(stream);
    solve(problem);
  });
}

}  // namespace lockstep::ct
