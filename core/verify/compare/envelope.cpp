#include "core/verify/compare/envelope.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/array/chunks.hpp"
#include "core/array/order.hpp"
#include "core/base/random.hpp"

namespace lockstep {
namespace {

constexpr double least_envelope = 1e-38;

/// Calls `visit` with each slab that spans the axes from `first` on.
template <class Visit>
void for_each_slab(Array& array, int first, Visit visit) {
  const auto values = array.writable<double>();
  const Index size = array.spec().extent(first) * array.spec().stride(first);
#pragma omp parallel for if (values.size() > 1U << 14U)
  for (Index start = 0; start < std::ssize(values); start += size)
    visit(values.subspan(start, size));
}

/// The greatest of nine neighbours is the greatest of three greatest of three.
void spread_along(Array& errors, int axis) {
  static_assert(neighbour_reach == 4);
  const Index stride = errors.spec().stride(axis);
  const Index last = errors.spec().extent(axis) - 1;
  const auto take_three = [=](const double* from, double* to, Index apart) {
    for (Index at = 0; at <= last; ++at) {
      const double* before = from + std::max<Index>(at - apart, 0) * stride;
      const double* after = from + std::min(at + apart, last) * stride;
      for (Index i = 0; i < stride; ++i)
        to[at * stride + i] = std::max({before[i], from[at * stride + i], after[i]});
    }
  };
  for_each_slab(errors, axis, [&](std::span<double> slab) {
    std::vector<double> threes(slab.size());
    take_three(slab.data(), threes.data(), 1);
    take_three(threes.data(), slab.data(), 3);
  });
}

/// What the RMS of the errors over their limits may be, given what each sampled error may typically
/// be. The RMS of few errors is too unsteady to be tested.
double rms_allowed(const Shape& offsets, const std::vector<double>& typical,
                   std::span<const double> limits) {
  constexpr Index fewest = 256;
  if (std::ssize(offsets) < fewest) return 0;
  double squares = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const double share = typical[i] / limits[offsets[i]];
    squares += std::isfinite(share) ? share * share : 0;
  }
  return std::sqrt(squares / static_cast<double>(offsets.size()));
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

}  // namespace

Shape sample_of(Index size) {
  constexpr Index samples = 1 << 14;
  Shape offsets(std::min(size, samples));
  for (Index i = 0; i < std::ssize(offsets); ++i)
    offsets[i] = size <= samples ? i : static_cast<Index>(Random(0).bits(i) % size);
  return offsets;
}

Limit least_limit(DType judged) {
  return {.kind = Limit::Kind::uniform,
          .basis = "envelope",
          .uniform = envelope_factor * least_envelope,
          .relative = envelope_factor * epsilon_of(judged)};
}

double typical_magnitude(const Array& array, bool rms) {
  std::vector<double> sizes;
  for (const Index offset : sample_of(array.size())) {
    if (const double value = array.at(offset); std::isfinite(value))
      sizes.push_back(std::abs(value));
  }
  if (!rms || sizes.empty()) return value_at_rank(std::move(sizes), 0.5);
  double norm = 0;
  for (const double size : sizes) norm = std::hypot(norm, size);
  return norm / std::sqrt(static_cast<double>(sizes.size()));
}

std::vector<int> image_axes(const ArraySpec& spec) {
  std::vector<int> axes;
  for (int axis = std::max(0, spec.rank() - 2); axis < spec.rank(); ++axis) axes.push_back(axis);
  return axes;
}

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

void Envelope::include(const Array& run) { include_difference(run, truth_); }

void Envelope::include_difference(const Array& a, const Array& b) {
  raise(a, b, [](double one, double other) { return std::abs(one - other); });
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

void Envelope::include_sizes(const Array& sizes, double scale, double most) {
  raise(sizes, sizes,
        [=](double size, double /*same*/) { return std::min(scale * std::abs(size), most); });
}

void Envelope::include_slopes(double shift, const std::vector<int>& axes, bool cyclic) {
  const auto errors = errors_.writable<double>();
  const Index size = truth_.size();
  for_each_chunk(size, [&](Range run) {
    const Chunk here(truth_, run);
    std::vector<double> slopes(run.size());
    for (const int axis : axes) {
      const Index stride = truth_.spec().stride(axis);
      const Index length = truth_.spec().extent(axis);
      for (const Index step : {-1, 1}) {
        const Range moved{std::clamp<Index>(run.from + step * stride, 0, size),
                          std::clamp<Index>(run.to + step * stride, 0, size)};
        const Chunk there(truth_, moved);
        for (Index i = run.from; i < run.to; ++i) {
          const Index place = i / stride % length + step;
          const bool inside = place >= 0 && place < length;
          if (!inside && !cyclic) continue;
          const double rise = (inside ? there[i + step * stride - moved.from]
                                      : truth_.at(i - step * (length - 1) * stride)) -
                              here[i - run.from];
          if (std::isfinite(rise)) slopes[i - run.from] = std::hypot(slopes[i - run.from], rise);
        }
      }
    }
    for (Index i = run.from; i < run.to; ++i)
      errors[i] = std::max(errors[i], shift * slopes[i - run.from] / std::numbers::sqrt2);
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
  ArraySpec elements = truth_.spec();
  if (complex_) elements.axes.pop_back();
  Limit result =
      std::move(*this).limit(image_axes(elements), {.spectrum = spectrum}, judged, data_rms_factor);
  result.basis = "type and data";
  return result;
}

Limit Envelope::limit(const std::vector<int>& mixed_axes, const Comparison& comparison,
                      DType judged, double rms_factor) && {
  const double epsilon = epsilon_of(judged);
  if (truth_.spec().rank() > 0 && !mixed_axes.empty()) {
    if (comparison.transform) floor_at_rms(errors_, mixed_axes.front(), mixed_axes.back());
    if (comparison.spectrum) floor_at_peak(errors_, truth_, mixed_axes.front(), epsilon);
  }
  const auto errors = errors_.writable<double>();
  const Shape offsets = sample_of(truth_.size());
  std::vector<double> typical(offsets.size());
  // Functions such as expf, and sums in other groupings, are a few units in the last place off.
  std::ranges::transform(offsets, typical.begin(), [&](Index at) {
    return std::max(rms_factor * errors[at], 24 * epsilon * std::abs(truth_.at(at)));
  });
  for (const int axis : truth_.spec().rank() > 0 ? mixed_axes : std::vector<int>())
    spread_along(errors_, axis);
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
  return {.kind = Limit::Kind::per_element,
          .basis = "envelope",
          .per_element = errors_,
          .rms = rms_allowed(offsets, typical, errors)};
}

Limit Envelope::widened(Limit tight, const std::vector<int>& mixed_axes, double spike) && {
  const auto errors = errors_.writable<double>();
  const bool per_element = tight.kind == Limit::Kind::per_element;
  const Shape offsets = sample_of(truth_.size());
  std::vector<double> typical(offsets.size());
  std::ranges::transform(offsets, typical.begin(), [&](Index at) {
    return std::hypot(plain_sums_rms_factor * errors[at],
                      per_element ? tight.rms * tight.per_element.at(at) : 0);
  });
  for (const int axis : mixed_axes) spread_along(errors_, axis);
  for_each_chunk(truth_.size(), [&](Range run) {
    const Chunk limits(tight.per_element, per_element ? run : Range{});
    for (Index i = run.from; i < run.to; ++i)
      errors[i] = std::max(
          {widening_factor * errors[i], spike, per_element ? limits[i - run.from] : tight.uniform});
  });
  tight.kind = Limit::Kind::per_element;
  tight.per_element = errors_;
  tight.for_spikes = spike > 0;
  if (tight.rms > 0) tight.rms = rms_allowed(offsets, typical, errors);
  return tight;
}

}  // namespace lockstep
