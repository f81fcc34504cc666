#include "core/images/regions.hpp"

#include <algorithm>

#include "gpu/images/stages.hpp"

namespace lockstep::gpu {

void regions(Task& task) {
  const images::RegionTable table(task.specs(), task.parameters());
  std::array<Index, 6> lengths{1, 1, 1, 1, 1, 1};
  std::ranges::copy_backward(table.labels.shape(), lengths.end());
  const Elements labels = elements_of(task, "labels", table.labels.dtype);
  const Elements input = elements_of(task, "input", storage_of(task.call().precision));
  Tally* unlisted = task.tally("unlisted");
  if (table.in_pixels)
    return measure_regions(input, labels, lengths, table.labels.rank(), task.output<double>(),
                           table.plain_rows, unlisted);

  const Index cells = table.plain_rows * (table.labels.rank() + 5);
  const DeviceBuffer<double> measured(cells);
  std::vector<Numbers> plain;
  const auto measure = [&](Elements values) {
    measure_regions(values, labels, lengths, table.labels.rank(), measured.data(), table.plain_rows,
                    plain.empty() ? unlisted : nullptr);
    plain.push_back(fetch(measured.data(), cells));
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
  sum_shapes(labels, table.shape, table.plain_rows, images::shape_sums, sums.data());
  const std::vector<Tally> summed = fetch(sums.data(), count);
  if (table.plain_rows > 1)
    task.set("output", table.complete(plain, {summed.begin(), summed.end()}));
}

}  // namespace lockstep::gpu
