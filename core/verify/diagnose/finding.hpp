#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.hpp"

namespace lockstep::diagnose {

/// The causes are in order of priority: an earlier one is more likely to explain a later one than
/// the reverse.
enum class Cause {
  reference,
  hang,
  index_overflow,
  illegal_address,
  crash,
  error,
  stride,
  float_index,
  out_of_bounds_write,
  input_overwritten,
  second_call,
  race,
  unwritten_output,
  uninitialised_read,
  uninitialised_shared,
  out_of_bounds_read,
  fast_math,
  fma,
  compiler,
  optimisation,
  nan,
  transpose,
  flip,
  shift,
  truncation,
  scale,
  offset,
  texture_interpolation,
  tail,
  border,
  period,
  bias,
  precision,
  carry,
  unknown
};

/// The cause's name in reports, such as "out_of_bounds_write".
std::string_view name_of(Cause cause);

/// The cause as a phrase, such as "it writes out of bounds".
std::string_view in_words(Cause cause);

struct Finding {
  Cause cause = Cause::unknown;
  std::vector<std::string> evidence;  ///< Each item is whole sentences.
};

/// A diagnosis's findings: one for each cause, with the likeliest first.
class Findings {
 public:
  void add(Cause cause, std::string evidence);
  [[nodiscard]] bool has(Cause cause) const;

  /// If both were found, moves the evidence for `sign` to `cause`, of which it is only a symptom.
  void explain_by(Cause sign, Cause cause);

  /// Removes a finding, and returns its evidence.
  Names withdraw(Cause cause);
  void add(const Findings& others);
  [[nodiscard]] Cause likeliest() const {
    return all_.empty() ? Cause::unknown : all_.front().cause;
  }
  [[nodiscard]] const std::vector<Finding>& all() const { return all_; }

 private:
  std::vector<Finding> all_;
};

}  // namespace lockstep::diagnose
