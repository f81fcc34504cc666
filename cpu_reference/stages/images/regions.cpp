#include "core/stages/images/regions.hpp"

#include <array>
#include <limits>

#include "cpu_reference/order.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

struct RegionSums {
  Index size = 0;
  std::array<Index, 6> moments{};
  long double sum = 0;
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

/// The table of each label's size, centroid, mean, least and greatest value, in pixels. `source`
/// gives the offset in the input of the value at an offset in the labels.
Numbers in_pixels(HostTask& task, const images::RegionTable& layout,
                  const std::function<Index(Index)>& source) {
  const ArraySpec& spec = layout.labels;
  const Index width = spec.extent(-1);
  std::vector<RegionSums> found(layout.plain_rows);
  Index& unlisted = task.counts["unlisted"] = 0;
  Vector<double> labels(width);
  Vector<double> values(width);
  for (Index first = 0; first < spec.size(); first += width) {
    task.monitor.report(static_cast<double>(first) / static_cast<double>(spec.size()));
    task.inputs.at("labels").read(first, labels);
    if (layout.channels == 0 || layout.channel_stride >= width) {
      task.input().read(source(first), values);
    } else {
      for (Index x = 0; x < width; ++x) values[x] = task.input().at(source(first + x));
    }
    Shape position = spec.position(first);
    for (Index& x = position.back(); x < width; ++x) {
      if (labels[x] < 0 || labels[x] >= static_cast<double>(found.size())) {
        ++unlisted;
        continue;
      }
      RegionSums& region = found[static_cast<Index>(labels[x])];
      ++region.size;
      for (int axis = 0; axis < spec.rank(); ++axis) region.moments.at(axis) += position[axis];
      region.sum += values[x];
      region.least = lesser(region.least, values[x]);
      region.greatest = greater(region.greatest, values[x]);
    }
  }
  Vector<double> table;
  for (const RegionSums& region : found) {
    const double size = region.size > 0 ? static_cast<double>(region.size) : std::nan("");
    table.insert(table.end(),
                 {static_cast<double>(&region - found.data()), static_cast<double>(region.size)});
    for (int axis = 0; axis < spec.rank(); ++axis)
      table.push_back(static_cast<double>(region.moments.at(axis)) / size);
    table.insert(table.end(),
                 {static_cast<double>(region.sum / size), region.size > 0 ? region.least : size,
                  region.size > 0 ? region.greatest : size});
  }
  return table;
}

/// How many of an element's two neighbours in that direction lack its label.
template <class L>
Index sides_exposed(std::span<const L> labels, const Volumes& shape, const VoxelIndex& at, Index dy,
                    Index dx) {
  Index count = 0;
  for (const Index way : {-1, 1}) {
    const VoxelIndex near{at.volume, at.z, at.y + way * dy, at.x + way * dx};
    const bool inside = near.y >= 0 && near.x >= 0 && is_within(shape, near);
    count += inside && labels[offset_of(shape, near)] == labels[offset_of(shape, at)] ? 0 : 1;
  }
  return count;
}

template <class L>
Shape sum_shapes(const HostTask& task, const images::RegionTable& table) {
  const Array& labels = task.inputs.at("labels");
  Shape sums(table.plain_rows * images::shape_sums);
  const auto values = labels.values<L>();
  Numbers line(table.shape.width);
  for (Index row = 0; row < table.shape.rows(); ++row) {
    task.monitor.check();
    labels.read(row * table.shape.width, line);
    for (VoxelIndex at = start_of_row(table.shape, row); at.x < table.shape.width; ++at.x) {
      if (line[at.x] < 1 || line[at.x] >= static_cast<double>(table.plain_rows)) continue;
      const auto exposed = [&](Index dy, Index dx) {
        return table.shape.dimensions == 2 ? sides_exposed(values, table.shape, at, dy, dx) : 0;
      };
      Index* own = &sums[static_cast<Index>(line[at.x]) * images::shape_sums];
      for (const Index term :
           {at.z, at.y, at.x, at.z * at.z, at.y * at.y, at.x * at.x, at.z * at.y, at.z * at.x,
            at.y * at.x, exposed(0, 1), exposed(1, 0), exposed(1, 1), exposed(1, -1)})
        *own++ += term;
    }
  }
  return sums;
}

}  // namespace

void regions(HostTask& task) {
  const images::RegionTable table(specs_of(task.inputs), task.parameters());
  std::vector<Numbers> plain;
  if (table.alike) plain.push_back(in_pixels(task, table, std::identity()));
  if (table.in_pixels) return store(task, "output", plain[0]);
  for (Index channel = 0; channel < table.channels; ++channel) {
    plain.push_back(in_pixels(task, table, [&](Index i) {
      const Index outer = i / table.channel_stride / (table.alike ? table.channels : 1);
      return (outer * table.channels + channel) * table.channel_stride + i % table.channel_stride;
    }));
  }
  Shape sums;
  with_type(task.inputs.at("labels").spec().dtype,
            [&]<class L>(L) { sums = sum_shapes<L>(task, table); });
  const Index lead = 2 + table.labels.rank();
  const Index width = task.outputs[0].spec().extent(1);
  const auto out = task.outputs[0].writable<double>();
  each(table.plain_rows - 1, [&](Index row) {
    const double* first = &plain[0][(row + 1) * (lead + 3)];
    double* cell = std::copy_n(first, lead, &out[row * width]);
    for (const Numbers& own : plain) {
      const double* values = &own[(row + 1) * (lead + 3) + lead];
      cell = std::copy_n(values, 3, cell);
      *cell++ = images::sum_from_mean(values[0], first[1]);
    }
    images::describe_shape(table.units, first[1], &sums[(row + 1) * images::shape_sums], cell);
  });
}

}  // namespace lockstep::cpu
