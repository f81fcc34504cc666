#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

constexpr Checks zeroed = Checks::all(poison::zero);

Checks with_poison(Poison Checks::* where, Poison word) {
  Checks checks = zeroed;
  checks.*where = word;
  return checks;
}

class MemoryProbes {
 public:
  explicit MemoryProbes(Lab& lab) : lab_(lab) {}

  void run() {
    const StageReport& report = lab_.trial().report;
    const bool failed = report.judgement.verdict == Verdict::failed;
    if ((report.unsteady || (failed && report.repeats > 0)) && keeps_state()) return;
    base_ = lab_.run("on zeroed memory", zeroed);
    lab_.log("on zeroed memory", base_.text());
    if (!base_.ran()) return;
    repeat();
    probe_outputs();
    probe_scratch();
    if (lab_.sides().tested.runs_kernels() && follows("shared memory", &Checks::shared)) {
      lab_.findings.add(Cause::uninitialised_shared,
                        "The result follows what shared memory held before the launch.");
    }
    if (follows("the guards around each buffer", &Checks::guards)) {
      lab_.findings.add(Cause::out_of_bounds_read,
                        "The result follows what lies just outside its buffers.");
    }
  }

 private:
  bool keeps_state() {
    const auto calls = [&] {
      lab_.sides().tested.restart();
      std::vector<Outcome> outcomes(std::clamp<Index>(lab_.sides().repeats, 3, 8));
      for (Outcome& outcome : outcomes)
        outcome = lab_.run("the first calls of a new process", zeroed);
      return outcomes;
    };
    const std::vector<Outcome> first = calls();
    const auto changed = std::ranges::find_if(
        first, [&](const Outcome& later) { return lab_.differ(first[0], later); });
    Names results(first.size());
    std::ranges::transform(first, results.begin(), &Outcome::text);
    lab_.log("the first calls of a new process", join(results, "; "));
    const auto alike = [&](const Outcome& a, const Outcome& b) { return !lab_.differ(a, b); };
    if (changed == first.end() || !std::ranges::equal(first, calls(), alike)) return false;
    lab_.findings.add(Cause::second_call,
                      fmt::format("In each of two new processes, call {} differed from the first, "
                                  "in the same way. Look for a static or "
                                  "__device__ variable that is not reset, or is set too late.",
                                  changed - first.begin() + 1));
    return true;
  }

  void repeat() {
    const Index runs = std::max<Index>(8, lab_.sides().repeats);
    Index differing = 0;
    Index made = 1;
    for (; made < runs && differing < 3; ++made) {
      const Outcome next = lab_.run("identical runs", zeroed);
      if (!lab_.differ(base_, next)) continue;
      ++differing;
      if (next.ran()) spread_ = std::fmax(spread_, lab_.between(base_, next).max_abs_error);
    }
    varies_ = differing > 0;
    lab_.log(fmt::format("{} identical runs", made),
             varies_ ? fmt::format("{} differ from the first", differing) : "all agree");
    if (!varies_) return;
    lab_.findings.add(
        Cause::race,
        fmt::format("With the same input and the same memory, {} of {} further runs differed "
                    "from the first by more than rounding.",
                    differing, made - 1));
  }

  /// A result that varies anyway shows the poison only by values far outside its usual spread.
  bool shows_poison(const Outcome& outcome) {
    if (!lab_.differ(base_, outcome)) return false;
    if (!varies_ || !outcome.ran()) return true;
    const Judgement apart = lab_.between(base_, outcome);
    const bool not_finite = apart.worst && !std::isfinite(apart.worst->tested);
    return not_finite || apart.max_abs_error > 1000 * spread_;
  }

  bool follows(const std::string& memory, Poison Checks::* where) {
    const std::string what = "poison in " + memory;
    const bool found = std::ranges::any_of(
        std::array{poison::nan, poison::huge, poison::huge_negative},
        [&](Poison word) { return shows_poison(lab_.run(what, with_poison(where, word))); });
    lab_.log(what, found ? "changes the result" : "no effect");
    return found;
  }

  void probe_outputs() {
    if (!follows("the outputs", &Checks::outputs)) return;
    // Adding to a huge value or a NaN can leave its bits as they were, but not a moderate one's.
    const Outcome first =
        lab_.run("poison in the outputs", with_poison(&Checks::outputs, poison::nan));
    const Outcome second =
        lab_.run("poison in the outputs", with_poison(&Checks::outputs, poison::moderate));
    for (std::size_t i = 0; second.ran() && i < first.result.outputs.size(); ++i) {
      const Array& output = first.result.outputs[i];
      Index count = 0;
      Index earliest = 0;
      for (Index at = output.size() - 1; at >= 0; --at) {
        if (!holds_poison(output, at, poison::nan) ||
            !holds_poison(second.result.outputs[i], at, poison::moderate))
          continue;
        ++count;
        earliest = at;
      }
      if (count == 0) continue;
      std::string place =
          "the first is at " + describe_position(output.spec(), output.spec().position(earliest));
      if (earliest + count == output.size())
        place = earliest == 0 ? "nothing was written"
                              : "they are its last, as when the grid is rounded down";
      lab_.findings.add(
          Cause::unwritten_output,
          fmt::format("{} of the {} elements of '{}' keep whatever they held before; {}.", count,
                      output.size(), lab_.step().declaration->outputs[i].name, place));
    }
    if (lab_.findings.has(Cause::unwritten_output)) return;
    lab_.findings.add(
        Cause::uninitialised_read,
        "The result follows what the outputs held before the call." + if_zeros_help());
  }

  void probe_scratch() {
    if (!follows("scratch", &Checks::scratch)) return;
    std::string evidence = "The result follows what scratch memory held before the call.";
    Outcome second{.failure = "not a user's code"};
    if (lab_.program()) {
      Checks checks = with_poison(&Checks::scratch, poison::nan);
      checks.rehearse = true;
      second = lab_.run("a second call on the same scratch", checks);
      lab_.log("a second call on the first one's scratch", second.text());
    }
    if (second.ruling && second.right()) {
      evidence +=
          " A second call, which finds the first one's values there, is right: they are written, "
          "but read too "
          "early, as when one block reads what another has yet to write. Reusing the buffer hides "
          "that.";
    } else {
      evidence += if_zeros_help();
    }
    lab_.findings.add(Cause::uninitialised_read, evidence);
  }

  [[nodiscard]] std::string if_zeros_help() const {
    if (!base_.ruling || !base_.right() || varies_) return "";
    return std::string(" It is right if that is zero, which new memory often is.") +
           (lab_.program() ? " If your program clears the buffer, say zero = true." : "");
  }

  Lab& lab_;
  Outcome base_;

  bool varies_ = false;
  double spread_ = 0;
};

}  // namespace

void probe_memory(Lab& lab) { MemoryProbes(lab).run(); }

}  // namespace lockstep::diagnose
