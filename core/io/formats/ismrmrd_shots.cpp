// This file lays the readouts of an ISMRMRD file that are not on a grid out as frames of shots.

#include <algorithm>
#include <cmath>

#include "core/array/kspace.hpp"
#include "core/io/formats/ismrmrd.hpp"
#include "core/io/selected.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::ismrmrd {
namespace {

/// The samples that no readout discards.
Range kept_by_all(const Acquisitions& lines) {
  Range kept{0, lines[0].samples};
  for (const Acquisition& head : lines)
    kept = {std::max<Index>(kept.from, head.discard_pre),
            std::min<Index>(kept.to, head.samples - head.discard_post)};
  if (kept.size() <= 0) throw InputError("its readouts have no samples in common");
  return kept;
}

StoredArray cut_to(const StoredArray& array, int axis, Range kept) {
  std::vector<SteppedRange> ranges = ranges_of(array.spec, {});
  ranges[axis] = {kept};
  return picked(array, ranges);
}

/// A coordinate after those of space is a weight, which is never negative. A stack of stars or
/// spirals may have its kz only in a counter.
StoredArray coordinates_of(const AcquisitionTable& table, const Acquisitions& lines,
                           const Encoding& encoding) {
  const bool volume = encoding.matrix[0] > 1;
  const StoredArray stored = stored_trajectory(table, lines);
  if (!volume) return cut_to(stored, 2, {0, std::min<Index>(2, lines[0].dimensions)});
  ArraySpec spec = stored.spec;
  spec.axes[2].size = 3;
  const Index centre = encoding.centre[0] > 0 ? encoding.centre[0] : encoding.matrix[0] / 2;
  return read_whole(spec, [=](const Monitor& monitor) {
    const Array all = stored.read(whole_box(stored.spec), monitor);
    const std::span<const float> from = all.values<float>();
    const Index each = lines[0].dimensions;
    bool has_kz = false;
    for (Index i = 2; each > 2 && i < all.size(); i += each) has_kz = has_kz || from[i] < 0;
    Array points(spec);
    const std::span<float> to = points.writable<float>();
    for (Index i = 0; i < points.size(); ++i) {
      const Index sample = i / 3;
      const Index partition = lines[sample / spec.extent(1)].counters.step_2 - centre;
      to[i] = i % 3 < 2 || has_kz ? from[sample * each + i % 3] : static_cast<float>(partition);
    }
    return points;
  });
}

void state_header(ArraySpec& spec, Encoding encoding) {
  // An encoded space that is not square may be the numbers of samples and of shots.
  const bool square = encoding.matrix[1] == encoding.matrix[2];
  for (int axis = 1; axis < 3 && !square && encoding.wanted_matrix[axis] > 0; ++axis) {
    encoding.matrix[axis] = encoding.wanted_matrix[axis];
    encoding.encoded_field[axis] = encoding.wanted_field[axis];
  }
  Numbers pixel(3);
  Numbers prescribed(3);
  for (const int axis : {0, 1, 2}) {
    pixel[axis] = encoding.encoded_field[axis] / static_cast<double>(encoding.matrix[axis]);
    if (pixel[axis] > 0) prescribed[axis] = std::round(encoding.wanted_field[axis] / pixel[axis]);
  }
  spec.attributes.set(attribute::encoded_matrix,
                      Numbers(encoding.matrix.begin(), encoding.matrix.end()));
  spec.attributes.set(attribute::encoded_pixel, pixel);
  spec.attributes.set(attribute::prescribed_matrix, prescribed);
  spec.attributes.set(attribute::trajectory,
                      encoding.ramp_sampled ? "ramp-sampled"
                      : encoding.trajectory.empty() || encoding.trajectory == "cartesian"
                          ? "other"
                          : encoding.trajectory);
}

}  // namespace

Shots shots_of(const AcquisitionTable& table, const Acquisitions& lines, const Encoding& encoding) {
  const auto [axes, places] = counted_axes(lines);
  std::map<Shape, Acquisitions> frames;
  for (std::size_t i = 0; i < lines.size(); ++i) frames[places[i]].push_back(lines[i]);
  const Range kept = kept_by_all(lines);
  const auto count = static_cast<std::size_t>(ArraySpec{DType::uint8, axes, {}}.size());
  std::vector<StoredArray> samples;
  std::vector<StoredArray> points;
  for (const auto& [place, own] : frames) {
    if (own.size() * count != lines.size())
      throw InputError("its slices or frames differ in their number of readouts");
    samples.push_back(cut_to(stored_lines(table, own), 2, kept));
    if (own[0].dimensions >= 2)
      points.push_back(cut_to(coordinates_of(table, own, encoding), 1, kept));
  }
  Shots shots{axes.empty() ? samples[0] : stacked(samples, axes), {}};
  if (!points.empty()) shots.trajectory = axes.empty() ? points[0] : stacked(points, axes);
  state_header(shots.samples.spec, encoding);
  return shots;
}

}  // namespace lockstep::io::ismrmrd
