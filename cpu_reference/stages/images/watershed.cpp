#include <utility>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// Each element of the mask links to a higher one of its basin, or to itself; the rest hold -1.
class Basins {
 public:
  explicit Basins(HostTask& task)
      : task_(task),
        shape_(images::volumes_of(task.input().spec(), task.parameters())),
        heights_(load<float>(task, "input")),
        links_(task.outputs[0].writable<std::int32_t>()) {
    const bool full = task.parameters().choice("connectivity") == "full";
    for (Index k = 9 - shape_.along_z(9); k < 18 + shape_.along_z(9); ++k) {
      const VoxelIndex step{0, k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
      if (full || std::abs(step.z) + std::abs(step.y) + std::abs(step.x) <= 1)
        steps_.push_back(step);
    }
    for (float& height : heights_) height = std::isnan(height) ? 0 : height + 0.0F;
    with_type(task.inputs.at("mask").spec().dtype, [&]<class T>(T) {
      std::ranges::transform(task.inputs.at("mask").values<T>(), links_.begin(),
                             [](T value) { return value != 0 ? 0 : -1; });
    });
    each_member([&](std::int32_t i) {
      links_[i] = i;
      each_neighbour(i, [&](std::int32_t other) {
        if (is_higher(other, links_[i])) links_[i] = other;
      });
    });
  }

  /// Returns whether any basin joined another.
  bool join() {
    struct Saddle {
      float height = 0;
      std::int32_t beyond = -1;
    };
    each_member([&](std::int32_t i) { link_to_peak(i); });
    std::vector<Saddle> saddles(links_.size());
    each_member([&](std::int32_t i) {
      Saddle& best = saddles[links_[i]];
      each_neighbour(i, [&](std::int32_t other) {
        const Saddle own{std::min(heights_[i], heights_[other]), links_[other]};
        if (is_higher(own.beyond, links_[i]) &&
            (best.beyond < 0 ||
             std::pair(own.height, -own.beyond) > std::pair(best.height, -best.beyond)))
          best = own;
      });
    });
    const double depth = task_.parameters().real("depth");
    const double share = task_.parameters().real("share");
    bool joined = false;
    each_member([&](std::int32_t i) {
      const double peak = heights_[i];
      if (saddles[i].beyond < 0 || !(peak - saddles[i].height <= depth + share * peak)) return;
      links_[i] = saddles[i].beyond;
      joined = true;
    });
    return joined;
  }

  /// Replaces the links by labels, and returns how many there are.
  std::int32_t number() {
    std::vector<std::int32_t> labels(links_.size());
    std::int32_t count = 0;
    for (std::int32_t& link : links_) {
      if (link >= 0 && labels[link] == 0) labels[link] = ++count;
      link = link < 0 ? 0 : labels[link];
    }
    return count;
  }

 private:
  [[nodiscard]] bool is_higher(std::int32_t a, std::int32_t b) const {
    return std::pair(heights_[a], -a) > std::pair(heights_[b], -b);
  }

  void link_to_peak(std::int32_t i) {
    std::int32_t peak = i;
    while (links_[peak] != peak) peak = links_[peak];
    while (i != peak) i = std::exchange(links_[i], peak);
  }

  template <class Visit>
  void each_member(Visit visit) {
    for (std::int32_t i = 0; i < std::ssize(links_); ++i) {
      if (i % 65536 == 0) task_.monitor.check();
      if (links_[i] >= 0) visit(i);
    }
  }

  template <class Visit>
  void each_neighbour(std::int32_t i, Visit visit) const {
    const VoxelIndex at = voxel_at(shape_, i);
    for (const VoxelIndex& step : steps_) {
      const VoxelIndex near{at.volume, at.z + step.z, at.y + step.y, at.x + step.x};
      if (std::min({near.z, near.y, near.x}) < 0 || !is_within(shape_, near)) continue;
      if (const Index other = offset_of(shape_, near); links_[other] >= 0)
        visit(static_cast<std::int32_t>(other));
    }
  }

  const HostTask& task_;
  Volumes shape_;
  std::vector<VoxelIndex> steps_;  ///< From an element to itself and to each neighbour.
  Vector<float> heights_;
  std::span<std::int32_t> links_;
};

}  // namespace

void watershed(HostTask& task) {
  Basins basins(task);
  while (basins.join()) task.monitor.report(0.5);
  task.outputs[1].writable<std::int64_t>()[0] = basins.number();
}

}  // namespace lockstep::cpu
