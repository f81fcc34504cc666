#include "core/stages/ct/find_beam_hardening.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/beam_hardening.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void find_beam_hardening(Task& task) {
  const Scan scan = scan_of(task);
  const ct::HardeningSlice slice(task.spec(), task.parameters());
  const Index count = 3 * scan.views * slice.bins;
  const DeviceBuffer<double> sums(count);
  sum_powers(scan, slice.held_rows, slice.bins, slice.bin_width, sums.data());
  const ct::Hardening found = ct::fit_hardening(slice, fetch(sums.data(), count));
  task.set("quadratic", {found.quadratic});
  task.set("cubic", {found.cubic});
  task.set("limit", {found.limit});
}

}  // namespace lockstep::gpu
