#include "core/verify/compare/positions.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <complex>
#include <map>

#include "core/array/chunks.hpp"
#include "core/base/random.hpp"

namespace lockstep {

Index longest_extent(const ArraySpec& spec) {
  Index longest = 1;
  for (int back = 1; back <= std::min(3, spec.rank()); ++back)
    longest = std::max(longest, spec.extent(-back));
  return longest;
}

double position_error(Index extent, DType judged) {
  if (extent > 65536) return 0;  // That is a flattened array, and no axis in space.
  return std::min(0.3 * epsilon_of(judged) * static_cast<double>(extent), eight_bit_shift / 6);
}

double phase_error(Index extent, DType judged) {
  return 0.6 * epsilon_of(judged) * static_cast<double>(std::min<Index>(extent, 4096));
}

double slope_at(const Array& array, Index offset) {
  double slope = 0;
  for (const int axis : image_axes(array.spec())) {
    const Index next = offset + array.spec().stride(axis);
    const double rise = next < array.size() ? array.at(next) - array.at(offset) : 0;
    if (std::isfinite(rise)) slope = std::hypot(slope, rise);
  }
  return slope;
}

Array displaced(const Array& array, int axes, double shift) {
  const Array given = convert(array, in_precision(array.spec().dtype, DType::float64));
  Array moved(given.spec());
  const auto in = given.values<double>();
  const auto out = moved.writable<double>();
  const ArraySpec parts = parts_of(given).spec();
  for_each_chunk(std::ssize(in), [&](Range run) {
    std::copy_n(&in[run.from], run.size(), &out[run.from]);
    for (int axis = std::max(0, given.spec().rank() - axes); axis < given.spec().rank(); ++axis) {
      const Index stride = parts.stride(axis);
      const Index length = parts.extent(axis);
      for (Index i = run.from; i < run.to && length > 1; ++i) {
        const Index place = i / stride % length;
        const double ahead = (place + 1 < length ? in[i + stride] : 0) - in[i];
        const double rise = place > 0 ? ahead : std::hypot(ahead, in[i]);
        if (std::isfinite(rise))
          out[i] += shift * rise * ((Random(axis).bits(i) & 1U) == 0 ? 1 : -1);
      }
    }
  });
  return moved;
}

bool is_biased(const Array& tested, const Array& reference) {
  const Array ours = parts_of(tested);
  const Array theirs = parts_of(reference);
  const double unit = largest_magnitude(theirs);
  const bool complex = is_complex(reference.spec().dtype);
  const auto at = [&](const Array& parts, Index i) {
    return (complex ? std::complex(parts.at(2 * i), parts.at(2 * i + 1)) : parts.at(i)) / unit;
  };
  double count = 0, value_squares = 0, error_squares = 0;
  std::complex<double> values, errors, products;
  for (const Index i : sample_of(reference.size())) {
    const std::complex<double> value = at(theirs, i);
    const std::complex<double> error = at(ours, i) - value;
    if (!std::isfinite(std::norm(error))) continue;
    count += 1;
    values += value;
    errors += error;
    value_squares += std::norm(value);
    error_squares += std::norm(error);
    products += std::conj(value) * error;
  }
  const double variance = value_squares - std::norm(values) / count;
  const std::complex<double> covariance = products - std::conj(values) * errors / count;
  const double explained =
      std::norm(errors) / count + (variance > 0 ? std::norm(covariance) / variance : 0);
  const double ordinary = 24 * epsilon_of(coarser_of(tested.spec().dtype, reference.spec().dtype));
  return count >= 64 && explained > 0.5 * error_squares &&
         explained > ordinary * ordinary * value_squares;
}

bool errors_are_shared(const Array& tested, const Array& reference) {
  const Array ours = parts_of(tested);
  const Array theirs = parts_of(reference);
  const double unit = largest_magnitude(theirs);
  return std::ranges::any_of(std::array{false, true}, [&](bool relative) {
    const auto error_at = [&](Index i) {
      return (ours.at(i) - theirs.at(i)) / (relative ? theirs.at(i) : unit);
    };
    double squares = 0;
    double steps = 0;
    for (const Index i : sample_of(std::max<Index>(0, ours.size() - 1))) {
      const double step = error_at(i + 1) - error_at(i);
      if (!std::isfinite(step)) continue;
      squares += error_at(i) * error_at(i);
      steps += step * step;
    }
    return steps < 0.05 * squares;
  });
}

bool took_other_neighbours(const Array& tested, const Array& reference, double shift) {
  const ArraySpec& spec = reference.spec();
  if (spec.rank() < 2 || is_complex(spec.dtype)) return false;
  const Index width = spec.extent(-1);
  const double likely = 4 * shift * static_cast<double>(spec.size());
  const auto most = static_cast<std::size_t>(likely + 3 * std::sqrt(likely));
  const double largest = largest_magnitude(reference);
  std::atomic<std::size_t> count = 0;
  Shape wrong;
  for (const Shape& some : map_chunks(spec.size(), [&](Range run) {
         Shape found;
         if (count > most) return found;
         const Chunk ours(tested, run);
         const Chunk theirs(reference, run);
         for (Index i = 0; i < run.size(); ++i) {
           if (ours[i] != theirs[i]) found.push_back(run.from + i);
         }
         count += found.size();
         return found;
       })) {
    wrong.insert(wrong.end(), some.begin(), some.end());
    if (wrong.size() > most) return false;
  }
  Index neighbours = 0;
  std::map<Index, Index> in_row;
  std::map<Index, Index> in_column;
  for (const Index at : wrong) {
    // A defect at the edge of a tile or of the image stays in its row or column.
    if (std::max(++in_row[at / width], ++in_column[at % width]) > 2 + std::ssize(wrong) / 8 ||
        !(std::abs(tested.at(at)) <= 2 * largest))
      return false;
    neighbours +=
        std::ranges::any_of(
            std::array<Index, 8>{-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1},
            [&](Index step) {
              return at + step >= 0 && at + step < spec.size() &&
                     reference.at(at + step) == tested.at(at) && tested.at(at) != 0;
            })
            ? 1
            : 0;
  }
  return 3 * neighbours >= 2 * std::ssize(wrong) &&
         static_cast<double>(wrong.size()) >= likely / 32;
}

bool are_rounded_interpolations(const Array& tested, const Array& reference, double shift) {
  const ArraySpec& spec = reference.spec();
  // Masks, labels and counts are not interpolated.
  if (spec.rank() < 2 || is_complex(spec.dtype) || is_wide_integer(spec.dtype)) return false;
  const Shape sample = sample_of(spec.size());
  const auto is_whole = [&](Index i) {
    return reference.at(i) == std::floor(reference.at(i)) &&
           tested.at(i) == std::floor(tested.at(i));
  };
  const double largest = std::ranges::all_of(sample, is_whole) ? largest_magnitude(reference) : 0;
  if (largest < 16) return false;
  double expected = 0;
  for (const Index i : sample)
    expected += shift * slope_at(reference, i) * static_cast<double>(spec.size()) /
                static_cast<double>(sample.size());
  double errors = 0;
  double bias = 0;
  double worst = 0;
  for (const std::array<double, 3>& sums : map_chunks(spec.size(), [&](Range run) {
         const Chunk ours(tested, run);
         const Chunk theirs(reference, run);
         std::array<double, 3> own{};
         for (Index i = 0; i < run.size(); ++i) {
           const double error = ours[i] - theirs[i];
           own = {own[0] + std::abs(error), own[1] + error, std::max(own[2], std::abs(error))};
         }
         return own;
       })) {
    errors += sums[0];
    bias += sums[1];
    worst = std::max(worst, sums[2]);
  }
  // Rounding keeps the mean size of the errors, however small they are.
  return worst <= 1 + widening_factor * shift * largest &&
         errors <= plain_sums_rms_factor * expected && errors >= expected / 32 &&
         std::abs(bias) <= errors / 8 + 3 * std::sqrt(errors);
}

bool has_half_precision(const Array& array) {
  const Array parts = parts_of(array);
  if (is_integer(parts.spec().dtype)) return false;
  for (const Index i : sample_of(parts.size())) {
    int exponent = 0;
    if (std::fmod(std::frexp(std::abs(parts.at(i)), &exponent), 0x1p-11) > 0) return false;
  }
  return true;
}

}  // namespace lockstep
