#include "core/stages/ct/find_axis.hpp"

#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/find_axis.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/filters/gaussian.hpp"

namespace lockstep::gpu {
namespace {

class DeviceProbe final : public ct::AxisProbe {
 public:
  explicit DeviceProbe(Task& task) : scan_(scan_of(task)) {}

  void blend(const ct::Blends& blends, double sigma) override {
    const Index radius = std::lround(4 * sigma);
    count_ = blends.size() * scan_.columns;
    lines_ = DeviceBuffer<double>(count_);
    blend_lines(scan_,
                {DeviceBuffer(blends.terms).data(), DeviceBuffer(blends.starts).data(),
                 blends.size(), DeviceBuffer(gaussian_half(sigma, radius)).data(), radius,
                 bridges.empty() ? nullptr : DeviceBuffer(bridges).data()},
                lines_.data());
  }

  std::vector<double> lines() override { return fetch(lines_.data(), count_); }

  std::vector<ct::PairSums> match(const std::vector<ct::Pairing>& pairings) override {
    const Index count = std::ssize(pairings);
    const DeviceBuffer<ct::PairSums> sums(count);
    sum_pairings(lines_.data(), scan_.columns, DeviceBuffer(pairings).data(), count, sums.data());
    return fetch(sums.data(), count);
  }

 private:
  Scan scan_;
  Index count_ = 0;
  DeviceBuffer<double> lines_{1};
};

}  // namespace

void find_axis(Task& task) {
  DeviceProbe probe(task);
  const ct::FoundAxis found = ct::search_axis(task.specs(), task.call(), probe);
  task.set("center", {found.center});
  task.set("tilt", {found.tilt});
  task.set("sense", {found.sense});
  task.set("cost", found.cost);
  for (const auto& [name, count] : found.counts) task.count(name, count);
}

}  // namespace lockstep::gpu
