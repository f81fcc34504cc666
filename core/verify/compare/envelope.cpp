#include "core/verify/compare/envelope.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/array/chunks.hpp"
#include "core/base/random.hpp"

namespace lockstep {
namespace {

constexpr double least_envelope = 1e-38;

/// Calls `visit` with each slab that spans the axes from `first` on.
template <class Visit>
void for_each_slab(Array& array, int first, Visit visit) {
  const auto values = array.writable<double>();
  const Index size = array.spec().extent(first) * array.spec().stride(first);
#pragma omp parallel for
  for (Index start = 0; start < std::ssize(values); start += size)
    visit(values.subspan(start, size));
}

void spread_along(Array& errors, int axis) {
  const Index stride = errors.spec().stride(axis);
  for_each_slab(errors, axis, [&](std::span<double> slab) {
    const std::vector<double> before(slab.begin(), slab.end());
    for (Index shift = stride; shift <= neighbour_reach * stride; shift += stride) {
      const Index count = std::ssize(slab) - shift;
      for (Index i = 0; i < count; ++i) slab[i] = std::max(slab[i], before[i + shift]);
      for (Index i = 0; i < count; ++i) slab[i + shift] = std::max(slab[i + shift], before[i]);
    }
  });
}

/// A transform spreads its error over all that it touches: the axes from `first` to `last`.
void floor_at_rms(Array& errors, int first, int last) {
  const Index stride = errors.spec().stride(last);
  for_each_slab(errors, first, [&](std::span<double> slab) {
    const Index count = std::ssize(slab) / stride;
    for (Index start = 0; start < stride; ++start) {
      double squares = 0;
      for (Index i = start; i < std::ssize(slab); i += stride) squares += slab[i] * slab[i];
      const double rms = std::sqrt(squares / static_cast<double>(count));
      for (Index i = start; i < std::ssize(slab); i += stride) slab[i] = std::max(slab[i], rms);
    }
  });
}

/// A transform's large values, such as its mean, leave errors in all the others.
void floor_at_peak(Array& errors, const Array& truth, int first, double epsilon) {
  for_each_slab(errors, first, [&](std::span<double> slab) {
    const Index start = slab.data() - errors.values<double>().data();
    const Array part({truth.spec().dtype, {{"x", std::ssize(slab)}}, {}},
                     truth.memory().slice(start * size_of(truth.spec().dtype),
                                          std::ssize(slab) * size_of(truth.spec().dtype)));
    const double floor = epsilon * largest_magnitude(part) / 16;
    for (double& error : slab) error = std::max(error, floor);
  });
}

/// The median magnitude, or the RMS, of the finite values in a sample of a few thousand.
double typical_magnitude(const Array& array, bool rms) {
  constexpr Index samples = 1 << 14;
  std::vector<double> sizes;
  for (Index i = 0; i < std::min(samples, array.size()); ++i) {
    const double value = array.at(
        array.size() <= samples ? i : static_cast<Index>(Random(0).bits(i) % array.size()));
    if (std::isfinite(value)) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  double norm = 0;
  for (const double size : sizes) norm = std::hypot(norm, size);
  return rms ? norm / std::sqrt(static_cast<double>(sizes.size())) : sizes[sizes.size() / 2];
}

}  // namespace

double rounding_of_sum(double terms, DType judged) {
  // A float sum of n like terms in plain order is off by about sqrt(n) / 6 units in the last place.
  return epsilon_of(judged) * std::max(4.0, std::sqrt(terms) / 32);
}

Array nudge(const Array& array, DType real, std::uint64_t seed) {
  Array result(array.spec().as(in_precision(array.spec().dtype, real)));
  const Array parts = parts_of(array);
  const Random random(seed);
  with_real_type(real, [&]<class T>(T) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto out = result.writable<T>();
    for_each_chunk(parts.size(), [&](Range run) {
      const Chunk values(parts, run);
      for (Index i = run.from; i < run.to; ++i) {
        const auto value = static_cast<T>(values[i - run.from]);
        const Bits step = static_cast<Bits>(random.bits(i) & 2U) - 1;
        const T moved =
            std::isnormal(value) ? std::bit_cast<T>(std::bit_cast<Bits>(value) + step) : value;
        out[i] = std::isfinite(moved) ? moved : value;
      }
    });
  });
  return result;
}

Envelope::Envelope(const Array& truth)
    : complex_(is_complex(truth.spec().dtype)),
      truth_(parts_of(truth)),
      errors_(truth_.spec().as(DType::float64)) {}

template <class Error>
void Envelope::raise(const Array& a, const Array& b, Error error) {
  const Array left = parts_of(a);
  const Array right = parts_of(b);
  const auto errors = errors_.writable<double>();
  for_each_chunk(truth_.size(), [&](Range range) {
    const Chunk x(left, range);
    const Chunk y(right, range);
    for (Index i = 0; i < range.size(); ++i) {
      // Where NaN and infinity fall is judged apart from the limit.
      const double size = error(x[i], y[i]);
      if (std::isfinite(size)) errors[range.from + i] = std::max(errors[range.from + i], size);
    }
  });
}

void Envelope::include(const Array& run) {
  raise(run, truth_, [](double rounded, double truth) { return std::abs(rounded - truth); });
}

void Envelope::include_error(double error) {
  for (double& own : errors_.writable<double>()) own = std::max(own, error);
}

void Envelope::include_nudge(const Array& nudged, const Array& plain) {
  raise(nudged, plain, [typical = typical_magnitude(truth_, false)](double moved, double value) {
    const double distance = std::abs(moved - value);
    return distance > 1e-3 * std::max(std::abs(value), typical) ? 0 : distance;
  });
}

void Envelope::include_magnitudes(const Array& total) {
  // In plain order, n terms of either sign lose about a quarter of a unit of that total.
  raise(total, total,
        [epsilon = epsilon_of(part_of(total.spec().dtype))](double size, double /*same*/) {
          return epsilon * std::abs(size) / 16;
        });
}

Limit Envelope::limit_from_data(double terms, bool transform, DType judged) && {
  return std::move(*this).limit_from_size(rounding_of_sum(terms, judged),
                                          typical_magnitude(truth_, transform), transform, judged);
}

Limit Envelope::limit_from_size(double relative, double typical, bool spectrum, DType judged) && {
  raise(truth_, truth_, [=](double value, double /*same*/) {
    return relative * (std::isfinite(value) ? std::max(typical, std::abs(value)) : typical);
  });
  const int rank = truth_.spec().rank() - (complex_ ? 1 : 0);
  std::vector<int> axes;
  for (int axis = std::max(0, rank - 2); axis < rank; ++axis) axes.push_back(axis);
  Limit result = std::move(*this).limit(axes, {.spectrum = spectrum}, judged);
  result.basis = "type and data";
  return result;
}

Limit Envelope::limit(const std::vector<int>& mixed_axes, const Comparison& comparison,
                      DType judged) && {
  const double epsilon = epsilon_of(judged);
  if (truth_.spec().rank() > 0 && !mixed_axes.empty()) {
    if (comparison.transform) floor_at_rms(errors_, mixed_axes.front(), mixed_axes.back());
    if (comparison.spectrum) floor_at_peak(errors_, truth_, mixed_axes.front(), epsilon);
    for (const int axis : mixed_axes) spread_along(errors_, axis);
  }
  const auto errors = errors_.writable<double>();
  for_each_chunk(truth_.size(), [&](Range run) {
    const Chunk truth(truth_, run);
    for (Index i = 0; i < run.size(); ++i) {
      const double own = std::isfinite(truth[i]) ? epsilon * std::abs(truth[i]) : 0;
      double& error = errors[run.from + i];
      error = envelope_factor * std::max({error, own, least_envelope});
    }
    // A complex number's parts are rounded relative to the larger of them.
    for (Index i = run.from; complex_ && i < run.to; i += 2)
      errors[i] = errors[i + 1] = std::max(errors[i], errors[i + 1]);
  });
  return {.kind = Limit::Kind::per_element, .basis = "envelope", .per_element = std::move(errors_)};
}

}  // namespace lockstep
