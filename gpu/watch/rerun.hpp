#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gpu/watch/observer.hpp"

namespace lockstep::watch {

/// Values of one region that differ by more than rounding between two runs.
struct Difference {
  std::size_t region = 0;
  Contrast contrast;
  int width = 0;
  Deviation deviation{};
  bool reordered = false;  ///< They are the same values in another order.

  [[nodiscard]] Range range() const { return extent_of(deviation, contrast.actual); }
};

/// Runs a launch again from the memory that it began with. The program's own run comes first, and
/// its results are put back at the end.
class Rerun {
 public:
  /// Saves all that the launch can reach. Throws Obstacle.
  Rerun(Device& device, const Shared& shared, const Launch& launch, StepNumber step);

  /// Is called once the program's own run has finished, which becomes the baseline.
  void take_result();

  /// Puts the memory back as it was before the launch.
  void rewind();
  /// Replaces the poison in one region with a word, or with the baseline's values.
  void refill(std::size_t region, std::optional<std::uint32_t> word);
  void refill_all(std::uint32_t word);
  /// Replaces what the program's run changed in a region with a word, or with that run's values.
  void overwrite(std::size_t region, std::optional<std::uint32_t> word);
  /// Copies to some of a block.
  void put(const Block& block, const Range& range, const Mirror& from);

  /// Runs the launch, or another function in its place, and compares the result with the baseline.
  /// Shared memory is first filled with `shared`. Throws DriverError if it fails, and Obstacle if
  /// the driver refuses it.
  std::vector<Difference> run(std::uint32_t shared, const Refill& refill = {},
                              CUfunction function = nullptr);

  /// Whether the launch can safely run with one block on each multiprocessor, and would then run in
  /// another order.
  [[nodiscard]] bool can_narrow() const;
  /// Like `run`, but in that way.
  std::vector<Difference> run_narrow(std::uint32_t shared, const Refill& refill = {});

  /// Runs it once more as it was. If that gives the same bits, later runs are held to a close
  /// limit.
  void test_steadiness();
  /// Forgets what the runs so far have shown of that.
  void forget_steadiness() {
    known_steady_ = false;
    repeatable_ = true;
  }

  /// Makes the latest run the baseline.
  void rebase();
  void rebase_on_result();

  /// Leaves the results of the program's own run.
  void restore();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] const Reach& reach() const { return reach_; }
  /// What the program's run changed in a region.
  [[nodiscard]] Range changed(std::size_t region) const;
  [[nodiscard]] Count changed_words(std::size_t region) const { return changes_[region].marked; }
  /// Where a region held poison before the launch.
  [[nodiscard]] Range poisoned(std::size_t region) const;
  [[nodiscard]] const Mirror& before(const Block& block) const { return copies_.at(&block).before; }
  [[nodiscard]] const Mirror& result(const Block& block) const { return copies_.at(&block).result; }
  /// A region's type from the kernel's symbol or PTX.
  [[nodiscard]] Type type_of(std::size_t region) const;
  /// Whether the latest run differs from its baseline in any bit of a region.
  [[nodiscard]] bool differs(std::size_t region) const { return latest_[region].totals.marked > 0; }
  /// Whether no run so far has differed from its baseline in any bit.
  [[nodiscard]] bool repeatable() const { return repeatable_; }

 private:
  struct Copies {
    Mirror before;
    Mirror result;
    Mirror baseline;
    Range poisoned;
  };

  std::vector<Summary> scan_against(Mirror Copies::* other, const Refill& refill = {});
  void copy_touched(Mirror Copies::* from);
  void patch(std::size_t region, const Range& range, Patch::Where where,
             std::optional<std::uint32_t> word, Mirror Copies::* values);
  std::optional<Difference> judge(std::size_t region, const Range& range, const Refill& refill);
  [[nodiscard]] bool adds_in_any_order() const;
  [[nodiscard]] double tolerance(std::size_t region, Type type) const;

  Device& device_;
  Watchdog& watchdog_;
  double timeout_;
  Launch launch_;
  StepNumber step_;
  std::map<const Block*, Copies> copies_;
  Reach reach_;
  std::vector<Totals> changes_;
  std::vector<Summary> latest_;
  std::string host_bytes_;
  std::vector<Span> pinned_;    ///< What it only reads of pinned memory, which the host may change.
  std::vector<Range> touched_;  ///< What any run has changed in each region.
  bool repeatable_ = true;
  bool known_steady_ = false;
};

/// Whether some of the differences are more than another order.
bool any_real(const std::vector<Difference>& differences);

}  // namespace lockstep::watch
