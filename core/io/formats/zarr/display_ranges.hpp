#pragma once

#include <cmath>
#include <mutex>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"

namespace lockstep::io::zarr {

/// The extremes of a channel's finite values, and the range that a viewer should show at first.
struct DisplayRange {
  double min = 0;
  double max = 1;
  double start = 0;
  double end = 1;
};

/// Finds each channel's display range from an array's parts, whatever their order and shape.
class DisplayRanges {
 public:
  /// With no axis of channels, the whole array is one.
  DisplayRanges(const Shape& shape, std::optional<int> channel_axis);

  void add(const Box& box, const Array& values, const Monitor& monitor);

  /// The range leaves out a thousandth of the values at either end, unless it must be `full`.
  [[nodiscard]] DisplayRange range(Index channel, bool full) const;

 private:
  struct Seen {
    double least = INFINITY;
    double greatest = -INFINITY;
    Numbers samples;

    /// Takes the extremes of a line, and its samples from `first` on.
    template <class T>
    void add(const T* line, Index length, Index first, Index step);
  };

  Shape strides_;
  std::optional<int> channel_axis_;
  Index sampling_ = 1;  ///< The samples are this many elements apart.
  std::mutex mutex_;
  std::vector<Seen> channels_;
};

}  // namespace lockstep::io::zarr
