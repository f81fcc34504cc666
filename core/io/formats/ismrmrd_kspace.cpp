// This file lays the placed readouts of an ISMRMRD file out as an array of k-space.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/array/kspace.hpp"
#include "core/io/formats/ismrmrd.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::ismrmrd {
namespace {

/// A spatial axis of the grid, and its index of k = 0.
struct GridAxis {
  Index length;
  Index origin;
};

/// The grid is the header's matrix, or as much larger as keeps k = 0 in its middle. A centre that
/// is stated one step off would only tilt the image's phase, and does not enlarge it.
GridAxis grid_axis(const std::vector<GridLines>& groups, int axis, Index matrix) {
  Index least = 0;
  Index most = 0;
  for (const GridLines& group : groups) {
    for (const GridLine& line : group.lines) {
      least = std::min(least, line.k[axis]);
      most = std::max(most, line.k[axis] + (axis == 2 ? line.head.kept_samples() - 1 : 0));
    }
  }
  if (least == most && axis == 0) return {1, 0};
  const Index length = std::max({matrix, -2 * least, 2 * most + 1});
  if (length > matrix + 2 || most - least >= matrix) return {length, length / 2};
  return {matrix, std::clamp(matrix / 2, -least, matrix - 1 - most)};
}

/// A readout, and its indices along all axes but the coil's. That along x is of its first sample.
struct StoredLine {
  GridLine line;
  Shape at;
  float weight = 1;
};

void add_space(ArraySpec& spec, std::vector<StoredLine>& stored,
               const std::array<GridAxis, 3>& grid, const Encoding& encoding) {
  for (const int axis : {0, 1, 2}) {
    if (axis == 0 && grid[0].length == 1) continue;
    if (axis == 2) spec.axes.push_back({"coil", stored[0].line.head.coils});
    const std::string name(1, "zyx"[axis]);
    const double field = encoding.encoded_field[axis];
    spec.axes.push_back({name, grid[axis].length, field / static_cast<double>(grid[axis].length)});
    const double wanted = encoding.wanted_field[axis];
    if (wanted > 0 && field > 1.001 * wanted)
      spec.attributes.set(fmt::format("{}.{}", attribute::oversampling, name), field / wanted);
    for (StoredLine& one : stored) one.at.push_back(grid[axis].origin + one.line.k[axis]);
  }
}

void weigh_repeats(std::vector<StoredLine>& stored) {
  std::map<Shape, float> counts;
  const auto place = [](const StoredLine& one) { return Shape(one.at.begin(), one.at.end() - 1); };
  for (const StoredLine& one : stored) ++counts[place(one)];
  for (StoredLine& one : stored) one.weight = 1 / counts[place(one)];
}

struct KspaceReader {
  AcquisitionTable table;
  std::vector<StoredLine> stored;
  Acquisitions navigators;

  void fill(const Box& box, Array into, const Monitor& monitor) const {
    const Range coils = box.end()[-2];
    const Range columns = box.back();
    Acquisitions heads;
    std::vector<std::pair<const StoredLine*, Index>> rows;
    for (const StoredLine& one : stored) {
      Index row = 0;
      for (std::size_t axis = 0; axis + 2 < box.size() && row >= 0; ++axis) {
        const Index at = one.at[axis] - box[axis].from;
        row = at >= 0 && at < box[axis].size() ? row * box[axis].size() + at : -1;
      }
      if (row < 0) continue;
      heads.push_back(one.line.head);
      rows.emplace_back(&one, row);
    }
    const std::span<float> out = into.writable<float>();
    std::ranges::fill(out, 0);
    GhostCorrection ghost(table, navigators);
    table.read("data", heads, monitor, [&](std::size_t i, std::span<const float> data) {
      const auto& [one, row] = rows[i];
      Samples samples = kept_samples(heads[i], one->line.reversed, data);
      if (one->line.reversed) ghost.apply(heads[i], samples);
      const Index first = one->at.back();
      const Index count = heads[i].kept_samples();
      for (Index coil = coils.from; coil < coils.to; ++coil) {
        for (Index x = std::max(first, columns.from); x < std::min(first + count, columns.to);
             ++x) {
          const std::complex<float> value = one->weight * samples[coil * count + x - first];
          const Index at =
              (row * coils.size() + coil - coils.from) * columns.size() + x - columns.from;
          out[2 * at] += value.real();
          out[2 * at + 1] += value.imag();
        }
      }
      return true;
    });
  }
};

StoredArray kspace_of(const AcquisitionTable& table, const GridLines& placed,
                      const std::array<GridAxis, 3>& grid, const Encoding& encoding,
                      const Acquisitions& navigators) {
  constexpr Index most_undersampling = 4096;
  KspaceReader reader{table, {}, navigators};
  ArraySpec spec{DType::complex64, {}, {}};
  Index measured = 0;
  for (const GridLine& line : placed.lines) {
    reader.stored.push_back({line});
    measured += line.head.coils * line.head.kept_samples();
    if (line.head.coils != placed.lines[0].head.coils)
      throw InputError(
          fmt::format("acquisition {} has other coils than those before it", line.head.number));
  }
  Acquisitions heads(placed.lines.size());
  std::ranges::transform(placed.lines, heads.begin(), &GridLine::head);
  const CountedAxes counters = counted_axes(heads);
  spec.axes = counters.axes;
  for (std::size_t i = 0; i < heads.size(); ++i) reader.stored[i].at = counters.places[i];
  add_space(spec, reader.stored, grid, encoding);
  weigh_repeats(reader.stored);
  if (claimed_spec(spec.dtype, spec.shape()).size() / most_undersampling > measured)
    throw InputError(
        fmt::format("its headers make {} of only {}", describe(spec), counted(measured, "sample")));
  if (placed.origin_stated) spec.attributes.set(attribute::k_origin, "stated");
  StoredArray array = filled_by(
      spec,
      std::bind_front(&KspaceReader::fill, std::make_shared<KspaceReader>(std::move(reader))));
  std::vector<int>& order = array.stage_order;
  order.resize(spec.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.end() - (grid[0].length > 1 ? 4 : 3), order.end() - 2, order.end() - 1);
  return array;
}

}  // namespace

std::vector<StoredArray> cartesian_kspace(const AcquisitionTable& table,
                                          const std::vector<GridLines>& groups,
                                          const Encoding& encoding,
                                          const Acquisitions& navigators) {
  std::array<GridAxis, 3> grid{};
  for (const int axis : {0, 1, 2}) grid[axis] = grid_axis(groups, axis, encoding.matrix[axis]);
  std::vector<StoredArray> arrays(groups.size());
  std::ranges::transform(groups, arrays.begin(), [&](const GridLines& group) {
    return kspace_of(table, group, grid, encoding, navigators);
  });
  return arrays;
}

}  // namespace lockstep::io::ismrmrd
