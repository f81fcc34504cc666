// The thread at the start of each run of a label sums that run. The sums are integers, which any
// order of atomics adds alike.

#include "gpu/each.cuh"
#include "gpu/stages/images/elements.cuh"
#include "gpu/stages/images/kernels.hpp"

namespace lockstep::gpu {

void take_channel(Elements values, LineSet lines, Index channel, Index copies, double* out) {
  tabulate("taking a channel", out, lines.outer * copies * lines.inner, [=] __device__(Index i) {
    return value_at(values, (i / (copies * lines.inner) * lines.length + channel) * lines.inner +
                                i % lines.inner);
  });
}

void sum_shapes(Elements labels, Volumes shape, Index rows, Tally* sums) {
  each_place("summing shapes", shape, [=] __device__(Index i, const Place& at) {
    const double label = value_at(labels, i);
    const auto is_other = [&](Index y, Index x) {
      return y < 0 || y >= shape.height || x < 0 || x >= shape.width ||
             value_at(labels, i + (y - at.y) * shape.width + x - at.x) != label;
    };
    if (label < 1 || label >= static_cast<double>(rows) || !is_other(at.y, at.x - 1)) return;
    const Index z = at.z, y = at.y;
    Index count = 0, first = 0, second = 0, down = 0, falling = 0, rising = 0;
    for (Index x = at.x; !is_other(y, x); ++x, ++count) {
      first += x;
      second += x * x;
      if (shape.dimensions == 3) continue;
      // Every line leaves a region as often as it enters.
      down += is_other(y + 1, x) ? 2 : 0;
      falling += is_other(y + 1, x + 1) ? 2 : 0;
      rising += is_other(y + 1, x - 1) ? 2 : 0;
    }
    Tally* own = sums + static_cast<Index>(label) * images::shape_sums;
    const Index terms[] = {
        count * z, count * y,     first,     count * z * z, count * y * y,
        second,    count * z * y, z * first, y * first,     shape.dimensions == 2 ? 2 : 0,
        down,      falling,       rising};
    for (const Index term : terms) atomicAdd(own++, static_cast<Tally>(term));
  });
}

void FullTable::take_intensities(const double* plain, Index lead, Index column) const {
  if (rows == 0) return;
  each("tabulating intensities", rows * (lead + 4), [=, table = *this] __device__(Index i) {
    const Index k = i % (lead + 4);
    const double* own = plain + (i / (lead + 4) + 1) * (lead + 3);
    table.cells[i / (lead + 4) * table.width + (k < lead ? k : column + k - lead)] =
        k < lead + 3 ? own[k] : images::sum_from_mean(own[lead], own[1]);
  });
}

void FullTable::take_shapes(images::ShapeUnits units, const Tally* sums) const {
  if (rows == 0) return;
  each("tabulating shapes", rows, [=, table = *this] __device__(Index row) {
    double* own = table.cells + row * table.width;
    images::describe_shape(units, own[1], sums + (row + 1) * images::shape_sums,
                           own + table.width - units.columns());
  });
}

}  // namespace lockstep::gpu
