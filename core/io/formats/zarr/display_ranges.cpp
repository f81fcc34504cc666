#include "core/io/formats/zarr/display_ranges.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/parallel.hpp"
#include "core/io/formats/zarr/grid.hpp"

namespace lockstep::io::zarr {

DisplayRanges::DisplayRanges(const Shape& shape, std::optional<int> channel_axis)
    : strides_(strides_of(shape)),
      channel_axis_(channel_axis),
      channels_(channel_axis ? shape[*channel_axis] : 1) {
  const Index size = product_of(shape);
  sampling_ = divided_up(size, std::max<Index>(1 << 18, 4096 * std::ssize(channels_)));
  // A step that shared a factor with an axis's length would never reach some of its indices.
  while (std::gcd(sampling_, size) != 1) ++sampling_;
}

template <class T>
void DisplayRanges::Seen::add(const T* line, Index length, Index first, Index step) {
  double low = least;
  double high = greatest;
  for (Index i = 0; i < length; ++i) {
    const auto value = static_cast<double>(line[i]);
    if (value < low && value != -INFINITY) low = value;
    if (value > high && value != INFINITY) high = value;
  }
  std::tie(least, greatest) = std::pair(low, high);
  for (Index i = first; i < length; i += step) {
    if (std::isfinite(line[i])) samples.push_back(static_cast<double>(line[i]));
  }
}

void DisplayRanges::add(const Box& box, const Array& values, const Monitor& monitor) {
  const Index length = box.back().size();
  Shape cell(box.size(), 1);
  cell.back() = box.back().to;
  const Cells lines(box, cell);
  parallel_ranges(lines.count(), divided_up(1 << 16, length), monitor, [&](Range range) {
    std::map<Index, Seen> found;
    for (Index line = range.from; line < range.to; ++line) {
      const Shape position = lines.position(line);
      const Index first =
          std::inner_product(position.begin(), position.end(), strides_.begin(), box.back().from);
      Seen& seen = found[channel_axis_ ? position[*channel_axis_] : 0];
      with_type(values.spec().dtype, [&]<class T>(T) {
        seen.add(&values.values<T>()[line * length], length,
                 (sampling_ - first % sampling_) % sampling_, sampling_);
      });
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& [channel, seen] : found) {
      Seen& all = channels_[channel];
      all.least = std::min(all.least, seen.least);
      all.greatest = std::max(all.greatest, seen.greatest);
      all.samples.insert(all.samples.end(), seen.samples.begin(), seen.samples.end());
    }
  });
}

DisplayRange DisplayRanges::range(Index channel, bool full) const {
  auto [least, greatest, samples] = channels_[channel_axis_ ? channel : 0];
  if (least > greatest) return {};
  // napari refuses a range that is empty.
  if (least == greatest) {
    least = std::min(least, 0.0);
    greatest = least < 0 ? 0 : greatest > 0 ? greatest : 1;
  }
  DisplayRange range{least + 0.0, greatest + 0.0, least + 0.0, greatest + 0.0};
  if (full || samples.empty()) return range;
  const auto left_out = std::ssize(samples) / 1000;
  const auto ranked = [&all = samples](Index rank) {
    std::ranges::nth_element(all, all.begin() + rank);
    return all[rank] + 0.0;
  };
  const double start = ranked(left_out);
  const double end = ranked(std::ssize(samples) - 1 - left_out);
  if (start < end) std::tie(range.start, range.end) = std::pair(start, end);
  return range;
}

}  // namespace lockstep::io::zarr
