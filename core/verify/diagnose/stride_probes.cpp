#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

/// The offset that code reaches for element `at` of rows of `width`, if it takes them to lie
/// `pitch` apart.
Index with_pitch(Index at, Index width, Index pitch) { return at / width * pitch + at % width; }

class StrideFitter {
 public:
  explicit StrideFitter(DiagnosisContext& context)
      : context_(context),
        input_(context.trial().work.inputs.at("input")),
        tested_(parts_of(context.trial().tested[0])),
        reference_(parts_of(context.trial().expected.outputs[0])),
        parts_(tested_.size() / context.trial().tested[0].size()),
        width_(context.trial().tested[0].spec().extent(-1)) {
    const StageTrial& trial = context.trial();
    const Array marks =
        mark_off(trial.tested[0], trial.expected.outputs[0], trial.expected.limits[0]);
    const Index step = (trial.report.judgement.elements_off / 2000) | 1;
    const auto marked = marks.values<std::uint8_t>();
    for (Index i = 0, seen = 0; i < marks.size(); ++i) {
      if (marked[i] != 0 && seen++ % step == 0 && !is_poison(tested_.at(i * parts_)))
        wrong_.push_back(i);
    }
  }

  void find() {
    if (swapped_extents()) return;
    const std::set<Index> usual = usual_pitches();
    if (std::ranges::any_of(usual, [&](Index pitch) { return read_by_reference(pitch); })) return;
    // These need no run, so every pitch can be tried.
    for (Index pitch = 1; pitch <= std::min<Index>(1 << 15, std::max(4 * width_, *usual.rbegin()));
         ++pitch) {
      if (moved_result(pitch)) return;
    }
  }

 private:
  static bool is_poison(double value) { return !(std::abs(value) < 1e30); }

  /// Whether `source`, at the offsets that `place` gives, has nearly all of the wrong values. An
  /// offset of -1 says nothing.
  [[nodiscard]] bool explains(const Array& source, const std::function<Index(Index)>& place) const {
    Index hits = 0;
    Index misses = 0;
    std::set<double> distinct;
    for (const Index at : wrong_) {
      const Index from = place(at);
      if (from < 0 || from * parts_ >= source.size() || std::isnan(source.at(from * parts_)))
        continue;
      const double value = tested_.at(at * parts_);
      const bool hit = std::abs(value - source.at(from * parts_)) <=
                       1e-3 * std::abs(value - reference_.at(at * parts_));
      ++(hit ? hits : misses);
      if (hit) distinct.insert(value);
      if (misses > 16 + hits / 4) return false;
    }
    return 4 * hits >= std::ssize(wrong_) && misses <= hits / 4 && distinct.size() >= 8;
  }

  bool found(const std::string& evidence) {
    context_.findings.add(Cause::stride, evidence);
    return true;
  }

  [[nodiscard]] std::optional<Array> reference_on(const Array& input) const {
    Arrays inputs = context_.trial().work.inputs;
    inputs["input"] = input;
    const std::optional<Array> result =
        context_.budget().left() > context_.budget().seconds() / 2
            ? probe_reference(context_.trial().work, inputs, 0, context_.sides(),
                              context_.begin("trying other strides"))
            : std::nullopt;
    return result ? std::optional(parts_of(*result)) : std::nullopt;
  }

  bool swapped_extents() {
    ArraySpec swapped = input_.spec();
    std::swap(swapped.axes.end()[-1].size, swapped.axes.end()[-2].size);
    const std::optional<Array> result = swapped.shape() == input_.spec().shape()
                                            ? std::nullopt
                                            : reference_on({swapped, input_.memory()});
    return result && explains(*result, std::identity()) &&
           found(fmt::format("The result is the reference's for the same memory taken as {} rows "
                             "of {}, and it is {} rows of {}: width and height are swapped.",
                             swapped.extent(-2), swapped.extent(-1), swapped.extent(-1),
                             swapped.extent(-2)));
  }

  [[nodiscard]] std::set<Index> usual_pitches() const {
    const Index width = input_.spec().extent(-1);
    std::set<Index> pitches{input_.spec().extent(-2),
                            width_,
                            width - 1,
                            width + 1,
                            width - 2,
                            width + 2,
                            width / 2,
                            2 * width,
                            4 * width};
    for (Index unit = 4; unit <= 512; unit *= 2)
      pitches.insert({width / unit * unit, (width + unit - 1) / unit * unit});
    std::erase_if(pitches, [=](Index pitch) { return pitch < 1 || pitch == width; });
    return pitches;
  }

  bool read_by_reference(Index pitch) {
    const Index width = input_.spec().extent(-1);
    const Array given = parts_of(input_);
    const Index parts = given.size() / input_.size();
    const std::optional<Array> result = reference_on(array_from(input_.spec(), [&](Index i) {
      const Index from = with_pitch(i / parts, width, pitch);
      return from < input_.size() ? given.at(from * parts + i % parts) : 0;
    }));
    return result && explains(*result, std::identity()) && read_apart(pitch, width);
  }

  bool read_apart(Index pitch, Index real) {
    return found(
        fmt::format("The result is what rows {} elements apart would give, and those of its input "
                    "are {} apart.",
                    pitch, real));
  }

  bool moved_result(Index pitch) {
    const Index real = input_.spec().extent(-1);
    const auto in_result = [&](Index at, Index apart) {
      return at % apart < width_ ? at / apart * width_ + at % apart : -1;
    };
    if (pitch != real && explains(reference_, [&](Index at) {
          return in_result(with_pitch(at, width_, pitch), std::max(real, width_));
        }))
      return read_apart(pitch, real);
    return pitch != width_ &&
           explains(reference_, [&](Index at) { return in_result(at, pitch); }) &&
           found(fmt::format("The result has the reference's rows {} elements apart, and they "
                             "should be {} apart.",
                             pitch, width_));
  }

  DiagnosisContext& context_;
  Array input_;
  Array tested_;
  Array reference_;
  Index parts_;
  Index width_;
  Shape wrong_;  ///< A sample of the elements that are off and hold no poison.
};

}  // namespace

void probe_strides(DiagnosisContext& context) {
  const StageTrial& trial = context.trial();
  if (!context.has_reference() || trial.tested.empty() || trial.judged != 0 ||
      trial.tested[0].spec().rank() < 1 || trial.work.inputs.at("input").spec().rank() < 2 ||
      trial.report.judgement.elements_off < 8 || trial.report.judgement.relative_l2 < 1e-4)
    return;
  context.begin("trying other strides").check();
  StrideFitter(context).find();
}

}  // namespace lockstep::diagnose
