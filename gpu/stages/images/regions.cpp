#include "core/stages/images/regions.hpp"

#include <algorithm>
#include <utility>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/regions.hpp"

namespace lockstep::gpu {

void regions(Task& task) {
  const images::RegionTable table(task.specs(), task.parameters());
  std::array<Index, 6> lengths{1, 1, 1, 1, 1, 1};
  std::ranges::copy_backward(table.labels.shape(), lengths.end());
  const RealArray labels = real_array_of(task, "labels", table.labels.dtype);
  const RealArray input = real_array_of(task, "input", storage_of(task.call().precision));
  Tally* unlisted = task.tally("unlisted");
  if (table.in_pixels)
    return measure_regions(input, labels, lengths, table.labels.rank(), task.output<double>(),
                           table.plain_rows, unlisted);

  const Index lead = 2 + table.labels.rank();
  const DeviceBuffer<double> measured(table.plain_rows * (lead + 3));
  const FullTable full{task.output<double>(), table.plain_rows - 1,
                       task.output_spec("output").extent(1)};
  Index column = lead;
  const auto measure = [&](RealArray values) {
    measure_regions(values, labels, lengths, table.labels.rank(), measured.data(), table.plain_rows,
                    std::exchange(unlisted, nullptr));
    full.take_intensities(measured.data(), lead, column);
    column += 4;
  };
  if (table.alike) measure(input);
  for (Index channel = 0; channel < table.channels; ++channel) {
    const DeviceBuffer<double> own(labels.count);
    take_channel(input,
                 {input.count / (table.channels * table.channel_stride), table.channels,
                  table.channel_stride},
                 channel, table.alike ? table.channels : 1, own.data());
    measure({own.data(), DType::float64, labels.count});
  }
  const Index count = table.plain_rows * images::shape_sums;
  const DeviceBuffer<Tally> sums(count);
  clear(sums.data(), count * Index{sizeof(Tally)});
  sum_shapes(labels, table.shape, table.plain_rows, sums.data());
  full.take_shapes(table.units, sums.data());
}

}  // namespace lockstep::gpu
