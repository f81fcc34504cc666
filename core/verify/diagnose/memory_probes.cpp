#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

constexpr Index rare_race_runs = 5000;
constexpr Checks zeroed = Checks::all(poison::zero);

Checks with_poison(Poison Checks::* where, Poison word) {
  Checks checks = zeroed;
  checks.*where = word;
  return checks;
}

class MemoryProbes {
 public:
  explicit MemoryProbes(DiagnosisContext& context) : context_(context) {}

  void look_for_a_rare_race() {
    base_ = context_.run("on zeroed memory", zeroed);
    if (base_.ran()) repeat(rare_race_runs);
  }

  bool run() {
    base_ = context_.run("on zeroed memory", zeroed);
    context_.log("on zeroed memory", base_.text());
    if (!base_.ran()) return false;
    repeat(std::max<Index>(8, context_.sides().repeats));
    probe_outputs();
    probe_scratch();
    if (context_.sides().tested.runs_kernels() && follows("shared memory", &Checks::shared)) {
      context_.findings.add(Cause::uninitialised_shared,
                            "The result follows what shared memory held before the launch.");
    }
    if (follows("the guards around each buffer", &Checks::guards)) {
      context_.findings.add(Cause::out_of_bounds_read,
                            "The result follows what lies just outside its buffers.");
    }

    return !varies_ && !base_.right();
  }

 private:
  void repeat(Index runs) {
    const double until = context_.budget().left() - context_.budget().seconds() / 8;
    Index differing = 0;
    Index made = 1;
    for (;
         made < runs && differing < 3 && (made < usual_repeats || context_.budget().left() > until);
         ++made) {
      const ExperimentRun next = context_.run("identical runs", zeroed, {}, &base_);
      if (!context_.differ(base_, next)) continue;
      ++differing;
      if (next.ran()) spread_ = std::fmax(spread_, context_.between(base_, next).max_abs_error);
    }
    varies_ = differing > 0;
    context_.log(fmt::format("{} identical runs", made),
                 varies_ ? fmt::format("{} differ from the first", differing) : "all agree");
    if (!varies_) return;
    context_.findings.add(
        Cause::race,
        fmt::format("With the same input and the same memory, {} of {} further runs differed "
                    "from the first by more than rounding.",
                    differing, made - 1));
  }

  /// Whether poison changed the result. If the result varies anyway, only values far outside its
  /// usual spread count.
  bool shows_poison(const ExperimentRun& outcome) {
    if (!context_.differ(base_, outcome)) return false;
    if (!varies_ || !outcome.ran()) return true;
    const Judgement apart = context_.between(base_, outcome);
    const bool not_finite = apart.worst && !std::isfinite(apart.worst->tested);
    return not_finite || apart.max_abs_error > 1000 * spread_;
  }

  bool follows(const std::string& memory, Poison Checks::* where) {
    const std::string what = "poison in " + memory;
    const bool found = std::ranges::any_of(
        std::array{poison::nan, poison::huge, poison::huge_negative}, [&](Poison word) {
          // A rare race can strike in any one run.
          const auto shows = [&] {
            return shows_poison(context_.run(what, with_poison(where, word), {}, &base_));
          };
          return shows() && shows();  // NOLINT(misc-redundant-expression)
        });
    context_.log(what, found ? "changes the result" : "no effect");
    return found;
  }

  void probe_outputs() {
    if (!follows("the outputs", &Checks::outputs)) return;
    // Adding to a huge value or a NaN can leave its bits unchanged, so a moderate poison is tried
    // too.
    const ExperimentRun first =
        context_.run("poison in the outputs", with_poison(&Checks::outputs, poison::nan));
    const ExperimentRun second =
        context_.run("poison in the outputs", with_poison(&Checks::outputs, poison::moderate));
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
      context_.findings.add(
          Cause::unwritten_output,
          fmt::format("{} of the {} elements of '{}' keep whatever they held before; {}.", count,
                      output.size(), context_.step().declaration->outputs[i].name, place));
    }
    if (context_.findings.has(Cause::unwritten_output)) return;
    context_.findings.add(
        Cause::uninitialised_read,
        "The result follows what the outputs held before the call." + if_zeros_help());
  }

  void probe_scratch() {
    if (!follows("scratch", &Checks::scratch)) return;
    std::string evidence = "The result follows what scratch memory held before the call.";
    ExperimentRun second{.failure = "not a user's code"};
    if (context_.program()) {
      Checks checks = with_poison(&Checks::scratch, poison::nan);
      checks.rehearse = true;
      second = context_.run("a second call on the same scratch", checks);
      context_.log("a second call on the first one's scratch", second.text());
    }
    if (second.worst_output && second.right()) {
      evidence +=
          " A second call, which finds the first one's values there, is right: they are written, "
          "but read too "
          "early, as when one block reads what another has yet to write. Reusing the buffer hides "
          "that.";
    } else {
      evidence += if_zeros_help();
    }
    context_.findings.add(Cause::uninitialised_read, evidence);
  }

  [[nodiscard]] std::string if_zeros_help() const {
    if (!base_.worst_output || !base_.right() || varies_) return "";
    return std::string(" It is right if that is zero, which new memory often is.") +
           (context_.program() ? " If your program clears the buffer, say zero = true." : "");
  }

  DiagnosisContext& context_;
  ExperimentRun base_;

  bool varies_ = false;
  double spread_ = 0;
};

}  // namespace

bool probe_memory(DiagnosisContext& context) { return MemoryProbes(context).run(); }

void probe_rare_race(DiagnosisContext& context) { MemoryProbes(context).look_for_a_rare_race(); }

}  // namespace lockstep::diagnose
