#include "gpu/stages/ct/backproject.hpp"

#include <array>
#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void backproject(Task& task) {
  const Scan scan = scan_of(task);
  std::array<std::vector<ViewSlot>, 4> quadrants;
  for (Index view = 0; view < scan.views; ++view) {
    const double angle = task.spec().attributes[attribute::angles].at(view);
    const ViewSlot slot{std::cos(angle), -std::sin(angle), view};
    quadrants.at(quadrant_of(slot)).push_back(slot);
  }
  std::vector<ViewSlot> slots;
  std::array<int, 4> batches_through{};
  for (std::size_t i = 0; i < quadrants.size(); ++i) {
    slots.insert(slots.end(), quadrants[i].begin(), quadrants[i].end());
    while (slots.size() % views_per_batch != 0) slots.push_back({0, 0, -1});
    batches_through[i] = static_cast<int>(slots.size() / views_per_batch);
  }

  const DeviceBuffer device_slots(slots);
  const ArraySpec& volume = task.call().outputs.at(0);
  const Backprojection geometry{device_slots.data(), batches_through,
                                volume.attributes[attribute::center].value_or(0), volume.extent(2)};
  for (Index row = 0; row < scan.rows;) {
    if (row > 0) task.progress(row, scan.rows);
    row += backproject_rows(scan, geometry, row, task.output<float>(), task.tally("not_finite"));
  }
}

}  // namespace lockstep::gpu
