#include "core/verify/diagnose/finding.hpp"

#include <algorithm>
#include <array>

namespace lockstep::diagnose {
namespace {

struct CauseText {
  Cause cause;
  std::string_view name;
  std::string_view words;
};

constexpr std::array<CauseText, static_cast<std::size_t>(Cause::unknown) + 1> cause_texts{{
    {Cause::reference, "reference", "the reference fails, not the stage"},
    {Cause::hang, "hang", "it does not finish"},
    {Cause::index_overflow, "index_overflow", "a 32-bit index overflows"},
    {Cause::illegal_address, "illegal_address", "it uses an illegal address"},
    {Cause::crash, "crash", "it crashes"},
    {Cause::error, "error", "a launch fails, or it returns an error"},
    {Cause::stride, "stride", "it takes rows to have another length than they have"},
    {Cause::float_index, "float_index", "an index is kept in a float"},
    {Cause::out_of_bounds_write, "out_of_bounds_write", "it writes out of bounds"},
    {Cause::input_overwritten, "input_overwritten", "it overwrites its input"},
    {Cause::second_call, "second_call", "it keeps state from one call to the next"},
    {Cause::race, "race", "a race"},
    {Cause::unwritten_output, "unwritten_output", "it leaves output unwritten"},
    {Cause::uninitialised_read, "uninitialised_read", "it reads memory that nobody wrote"},
    {Cause::uninitialised_shared, "uninitialised_shared",
     "it reads shared memory that nobody wrote"},
    {Cause::out_of_bounds_read, "out_of_bounds_read", "it reads out of bounds"},
    {Cause::fast_math, "fast_math", "fast math"},
    {Cause::fma, "fma", "the contraction of multiply and add"},
    {Cause::compiler, "compiler", "it depends on which compiler makes the machine code"},
    {Cause::optimisation, "optimisation", "it depends on the optimisation level"},
    {Cause::nan, "nan", "NaN or infinity"},
    {Cause::transpose, "transpose", "the result is transposed"},
    {Cause::flip, "flip", "the result is flipped"},
    {Cause::shift, "shift", "the result is shifted"},
    {Cause::truncation, "truncation", "values are cut to integers"},
    {Cause::scale, "scale", "a wrong scale"},
    {Cause::offset, "offset", "a wrong offset"},
    {Cause::texture_interpolation, "texture_interpolation", "texture interpolation"},
    {Cause::tail, "tail", "the tail is wrong"},
    {Cause::border, "border", "the borders are wrong"},
    {Cause::period, "period", "an error at the edges of tiles or warps"},
    {Cause::bias, "bias", "a small error of one sign"},
    {Cause::precision, "precision", "precision is lost throughout"},
    {Cause::carry, "carry", "partial results are combined wrongly"},
    {Cause::unknown, "unknown", "cannot tell"},
}};

const CauseText& texts_of(Cause cause) {
  return *std::ranges::find(cause_texts, cause, &CauseText::cause);
}

}  // namespace

std::string_view name_of(Cause cause) { return texts_of(cause).name; }
std::string_view in_words(Cause cause) { return texts_of(cause).words; }

void Findings::add(Cause cause, std::string evidence) {
  auto place = std::ranges::lower_bound(all_, cause, {}, &Finding::cause);
  if (place == all_.end() || place->cause != cause) place = all_.insert(place, {cause, {}});
  place->evidence.push_back(std::move(evidence));
}

bool Findings::has(Cause cause) const {
  return std::ranges::count(all_, cause, &Finding::cause) > 0;
}

void Findings::explain_by(Cause sign, Cause cause) {
  if (!has(cause)) return;
  for (const std::string& evidence : withdraw(sign)) add(cause, evidence);
}

Names Findings::withdraw(Cause cause) {
  const auto place = std::ranges::find(all_, cause, &Finding::cause);
  if (place == all_.end()) return {};
  Names evidence = std::move(place->evidence);
  all_.erase(place);
  return evidence;
}

void Findings::add(const Findings& others) {
  for (const Finding& finding : others.all_) {
    for (const std::string& evidence : finding.evidence) add(finding.cause, evidence);
  }
}

}  // namespace lockstep::diagnose
