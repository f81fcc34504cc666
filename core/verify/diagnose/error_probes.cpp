#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/verify/compare/positions.hpp"
#include "core/verify/compare/practice.hpp"
#include "core/verify/diagnose/error_shape.hpp"
#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

/// The shift, in elements, that would leave an error as large as this one, given the reference's
/// slopes.
double equivalent_shift(const StageTrial& trial) {
  const Array& reference = trial.expected.outputs[trial.judged];
  const Shape sample = sample_of(reference.size());
  double slopes = 0;
  for (const Index i : sample) slopes = std::hypot(slopes, slope_at(reference, i));
  return trial.report.judgement.rms_error * std::sqrt(static_cast<double>(sample.size())) / slopes;
}

/// The buffer that a kernel reads through a linear filter, if there is one.
std::optional<std::string> filtered_texture(const std::optional<Program>& program) {
  for (const KernelLaunch& launch : program ? program->launches : std::vector<KernelLaunch>()) {
    for (const Argument& argument : launch.arguments) {
      for (const Field& field : argument.fields) {
        if (field.sampling.interpolated) return field.buffer;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void look_at_error(DiagnosisContext& context) {
  const StageTrial& trial = context.trial();
  if (!context.has_reference() || trial.tested.empty() || trial.report.judgement.elements_off == 0)
    return;
  const Monitor monitor = context.begin("looking at the error");
  Findings& findings = context.findings;
  find_error_shape(trial, findings);

  // Weights of 8 bits are off by up to 2^-9, and by the same in every element if the fraction is.
  const double shift = equivalent_shift(trial);
  if (const auto texture = filtered_texture(context.program());
      texture && shift < 8 * eight_bit_shift) {
    findings.add(
        Cause::texture_interpolation,
        fmt::format("It reads '{}' through linear filtering, whose weights have only 8 fractional "
                    "bits, and the error is that of a shift by {:.1e} elements.",
                    *texture, shift));
    findings.explain_by(Cause::precision, Cause::texture_interpolation);
  }
  if (!findings.has(Cause::precision)) return;
  // A wrong weight or formula leaves a small error everywhere too.
  const Array& tested = trial.tested[trial.judged];
  const bool noise =
      has_half_precision(tested) ||
      rounds_data_coarsely(trial.work, trial.judged, tested, trial.expected.outputs[trial.judged],
                           context.sides().tested, monitor);
  context.log("on an input that differs in its last bits",
              noise ? "the error changes" : "the error stays");
  if (noise) {
    findings.add(Cause::precision,
                 "The error changes with the last bits of the input, as rounding does.");
  } else if (shift > eight_bit_shift / 2 && shift < 3 * eight_bit_shift) {
    findings.add(Cause::precision,
                 fmt::format("The error is that of positions that are {:.1e} elements off, as "
                             "interpolation weights of 8 bits are.",
                             shift));
  } else {
    findings.withdraw(Cause::precision);
  }
}

}  // namespace lockstep::diagnose
