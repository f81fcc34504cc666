#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/verify/compare/judge.hpp"

namespace lockstep {

/// An element's limit is this many times its envelope.
constexpr double envelope_factor = 64;

/// An element borrows the errors of this many on either side, along each mixed axis.
constexpr Index neighbour_reach = 4;

constexpr double epsilon_of(DType judged) { return judged == DType::float32 ? 0x1p-23 : 0x1p-52; }

/// The type whose rounding is excused between arrays of two types.
constexpr DType coarser_of(DType a, DType b) {
  return part_of(a) == DType::float32 || part_of(b) == DType::float32 ? DType::float32
                                                                      : DType::float64;
}

/// The RMS error may be this many times that of the runs that the envelope was made from: of the
/// CPU's sums in plain order, of another method on the CPU, or as the type and the data suggest.
constexpr double plain_sums_rms_factor = 4;
constexpr double method_rms_factor = 16;
constexpr double data_rms_factor = 6;

/// The factor for errors that are bounded by their cause, and do not add up as those of a long sum
/// do.
constexpr double widening_factor = 16;

/// The limit below which no envelope goes, which needs no run to be known.
Limit least_limit(DType judged);

/// The offsets of a few thousand elements, which stand for all of an array of that size.
Shape sample_of(Index size);

/// The median magnitude, or the RMS, of the finite values in a sample of a few thousand.
double typical_magnitude(const Array& array, bool rms);

/// The last two axes, which are all that an array of unknown origin is taken to mix.
std::vector<int> image_axes(const ArraySpec& spec);

/// The relative error that is allowed for summing that many values.
double rounding_of_sum(double terms, DType judged);

/// The array in the precision of `real`, with each value moved one unit in the last place, up or
/// down at random. Zeros, which are exact in any precision, and values that are not finite stay.
Array nudge(const Array& array, DType real, std::uint64_t seed);

/// How far rounding alone moves each element of one output (docs/verdict.md).
class Envelope {
 public:
  /// `truth` is the output in higher precision than the one that is judged.
  explicit Envelope(const Array& truth);

  /// Takes in the error of a run at the judged precision.
  void include(const Array& run);

  void include_error(double error);

  /// Takes in how far a nudge moved a result. A jump, as across a threshold, is no rounding.
  void include_nudge(const Array& nudged, const Array& plain);

  /// Takes in `scale` times the magnitudes of an array of the output's shape, up to `most`.
  void include_sizes(const Array& sizes, double scale, double most = HUGE_VAL);
  void include_difference(const Array& a, const Array& b);
  /// Takes in what a shift of that many elements does along each of the axes. In a `cyclic` array,
  /// such as a spectrum, the last element is next to the first.
  void include_slopes(double shift, const std::vector<int>& axes, bool cyclic);

  /// Spreads the errors along the mixed axes, floors them and applies the factor.
  Limit limit(const std::vector<int>& mixed_axes, const Comparison& comparison, DType judged,
              double rms_factor = method_rms_factor) &&;
  /// Widens a limit for errors whose RMS is about the envelope's, and of which one may reach
  /// `spike`.
  Limit widened(Limit tight, const std::vector<int>& mixed_axes, double spike = 0) &&;

  /// With no definition to go by, floors the errors at what summing `terms` values of the output's
  /// own size would lose.
  Limit limit_from_data(double terms, bool transform, DType judged) &&;

  /// Floors the errors at `relative` times the element's size, or the typical size if that is more.
  Limit limit_from_size(double relative, double typical, bool spectrum, DType judged) &&;

 private:
  /// Raises each error to `error(a's element, b's element)`, where that is finite.
  template <class Error>
  void raise(const Array& a, const Array& b, Error error);

  bool complex_;
  Array truth_;  ///< A complex array is held as its real and imaginary parts.
  Array errors_;
};

}  // namespace lockstep
