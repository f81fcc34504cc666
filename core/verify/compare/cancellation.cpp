#include "core/verify/compare/cancellation.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/make.hpp"
#include "core/base/random.hpp"

namespace lockstep {
namespace {

/// Means over a sample of an array's finite values.
struct Moments {
  explicit Moments(const Array& array) {
    const Array parts = parts_of(array);
    double count = 0;
    for (const Index i : sample_of(std::max<Index>(0, parts.size() - 1))) {
      const double value = parts.at(i);
      const double rise = parts.at(i + 1) - value;
      if (!std::isfinite(rise)) continue;
      count += 1;
      mean += value;
      magnitude += std::abs(value);
      slope += std::abs(rise);
    }
    for (double* sum : {&mean, &magnitude, &slope}) *sum /= std::max(count, 1.0);
  }

  double mean = 0;
  double magnitude = 0;
  double slope = 0;
};

/// A sum of terms of either sign has the rounding of the sum of their magnitudes.
bool include_signed_sum(Envelope& envelope, Arrays inputs, double terms, const Probe& probe,
                        DType judged) {
  bool negative = false;
  double most = 64 * terms;
  for (auto& [port, array] : inputs) {
    if (is_integer(array.spec().dtype)) continue;
    const Array given = parts_of(array);
    array = array_from(array.spec(), [&](Index i) { return std::abs(given.at(i)); });
    negative = negative || !same_bits(parts_of(array), given);
    most *= std::max(port == "input" ? 0.0 : 1.0, typical_magnitude(array, true));
  }
  const std::optional<Array> totals = negative ? probe(inputs) : std::nullopt;
  // In plain order, n terms of either sign lose about a quarter of a unit of that total.
  if (totals)
    envelope.include_sizes(*totals, epsilon_of(judged) / 4, epsilon_of(judged) / 4 * most);
  return totals.has_value();
}

/// The inputs with impulses that lie far apart added to the first.
Arrays with_impulses(Arrays inputs, double height) {
  const Array input = inputs.at("input");
  const auto spacing = static_cast<std::uint64_t>(std::clamp<Index>(input.size() / 16, 1, 1024));
  inputs["input"] = array_from(input.spec(), [&](Index i) {
    return input.at(i) + (Random(0).bits(i) % spacing == 0 ? height : 0);
  });
  return inputs;
}

double impulse_height(const Array& input) {
  const Moments in(input);
  return is_integer(input.spec().dtype) ? std::ceil(in.slope)
                                        : std::max(in.slope, in.magnitude / 1024);
}

/// The sum of the magnitudes of the weights that an element gives its inputs, and the root of the
/// sum of their squares.
std::pair<double, double> gains_of(const Arrays& inputs, const Probe& probe) {
  const Array& input = inputs.at("input");
  const double height = impulse_height(input);
  const Arrays raised = with_impulses(inputs, height);
  const Array& moved = raised.at("input");
  const std::optional<Array> before = height > 0 ? probe(inputs) : std::nullopt;
  const std::optional<Array> after = before ? probe(raised) : std::nullopt;
  if (!before || !after) return {};
  const auto norms = [&](const Array& a, const Array& b) {
    std::pair<double, double> means;
    for (Index i = 0; i < a.size(); ++i) {
      const double change = std::abs(a.at(i) - b.at(i)) / height;
      if (!std::isfinite(change)) continue;
      means.first += change / static_cast<double>(a.size());
      means.second += change * change / static_cast<double>(a.size());
    }
    return means;
  };
  const auto [in_sum, in_squares] = norms(moved, input);
  const auto [out_sum, out_squares] = norms(*after, *before);
  return in_sum > 0 ? std::pair(out_sum / in_sum, std::sqrt(out_squares / in_squares))
                    : std::pair(0.0, 0.0);
}

}  // namespace

std::optional<Array> probe_code(const StageCase& work, const Arrays& inputs, std::size_t output,
                                Side& side, const Monitor& monitor) try {
  return side.run({work.stage, inputs, work.parameters}, Checks::all(poison::zero), monitor.quiet())
      .outputs.at(output);
} catch (const StageFailure&) {
  return std::nullopt;  // It need not work on an input that the user never gave it.
}

bool is_pointwise(const Arrays& inputs, const Probe& probe) {
  const Array& input = inputs.at("input");
  if (is_complex(input.spec().dtype)) return false;
  const Arrays raised = with_impulses(inputs, impulse_height(input));
  const std::optional<Array> before = probe(inputs);
  const std::optional<Array> after =
      before && before->size() == input.size() ? probe(raised) : std::nullopt;
  if (!before || !after || same_bits(*before, *after)) return false;
  return std::ranges::none_of(sample_of(input.size()), [&](Index i) {
    return raised.at("input").at(i) == input.at(i) && std::abs(after->at(i) - before->at(i)) > 0;
  });
}

bool include_cancellation(Envelope& envelope, const Arrays& inputs, const Array& result,
                          const Probe& probe, DType judged) {
  const Array& input = inputs.at("input");
  const double terms = static_cast<double>(input.size()) / static_cast<double>(result.size());
  if (terms > 4 && include_signed_sum(envelope, inputs, terms, probe, judged)) return true;
  if (is_complex(input.spec().dtype) || is_complex(result.spec().dtype)) return false;

  const Moments in(input);
  auto [sum, root] = gains_of(inputs, probe);
  if (!(sum > 0)) return false;
  const double typical = typical_magnitude(result, false);
  const double slope = std::max(in.slope, epsilon_of(judged) * in.magnitude);
  // A statistic about the mean, such as a variance, magnifies rounding by the mean over the spread.
  const double most =
      terms > 4 ? typical / slope : 8 * std::max(1.0, 64 * Moments(result).slope / slope);
  sum = std::min(sum, most);
  root = std::min(root, most);
  if (std::max(sum * std::abs(in.mean), root * in.magnitude) <= 3 * typical) return false;
  // Weights that nearly cancel, as those of two blurs do, were larger before they did.
  const double gain =
      std::max(sum, terms > 4 ? 0 : std::min(1.0, 16 * sum)) * std::abs(in.mean) / in.magnitude;
  const double unit = 6 * epsilon_of(judged);
  envelope.include_error(unit * std::max(gain, root) * in.magnitude);
  if (input.spec().shape() == result.spec().shape()) envelope.include_sizes(input, unit * gain);
  return true;
}

}  // namespace lockstep
