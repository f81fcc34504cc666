#include "core/stages/ct/find_beam_hardening.hpp"

#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void find_beam_hardening(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const ct::HardeningSlice slice(scan, task.parameters());
  Numbers sums(3 * scan.extent(0) * slice.bins);
  with_real_type(scan.dtype, [&]<class T>(T) {
    parallel_for(scan.extent(0), task.monitor, [&](Index view) {
      for (Index row = slice.held_rows.from; row < slice.held_rows.to; ++row) {
        const T* line = &task.input().values<T>()[view * scan.stride(0) + row * scan.extent(2)];
        for (Index column = 0; column < slice.bins * slice.bin_width; ++column) {
          const double q = finite_or_zero(line[column]);
          double* powers = &sums[3 * (view * slice.bins + column / slice.bin_width)];
          powers[0] += q;
          powers[1] += q * q;
          powers[2] += q * q * q;
        }
      }
    });
  });
  const ct::Hardening found = ct::fit_hardening(slice, sums);
  store_number(task, "quadratic", found.quadratic);
  store_number(task, "cubic", found.cubic);
  store_number(task, "limit", found.limit);
}

}  // namespace lockstep::cpu
