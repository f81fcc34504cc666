#include "core/compare/envelope.hpp"

#include <bit>
#include <cmath>

#include "core/compare/chunks.hpp"
#include "core/random.hpp"

namespace lockstep {
namespace {

constexpr double least_envelope = 1e-38;
constexpr Index neighbour_reach = 4;  // Nine neighbours along each axis.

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

}  // namespace

Array nudge(const Array& array, DType real, std::uint64_t seed) {
  Array result(array.spec().as(real));
  const Random random(seed);
  with_real_type(real, [&]<class T>(T) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto out = result.writable<T>();
    for_each_chunk(array.size(), [&](Range run) {
      const Chunk values(array, run);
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

Envelope::Envelope(Array truth)
    : truth_(std::move(truth)), errors_(truth_.spec().as(DType::float64)) {}

void Envelope::include(const Array& run) {
  const auto errors = errors_.writable<double>();
  for_each_chunk(truth_.size(), [&](Range range) {
    const Chunk truth(truth_, range);
    const Chunk rounded(run, range);
    for (Index i = 0; i < range.size(); ++i) {
      // Where NaN and infinity fall is judged apart from the limit.
      const double error = std::abs(rounded[i] - truth[i]);
      if (std::isfinite(error)) errors[range.from + i] = std::max(errors[range.from + i], error);
    }
  });
}

Limit Envelope::limit(const std::vector<int>& mixed_axes, bool transform, DType judged) && {
  if (truth_.spec().rank() > 0 && !mixed_axes.empty()) {
    if (transform) floor_at_rms(errors_, mixed_axes.front(), mixed_axes.back());
    for (const int axis : mixed_axes) spread_along(errors_, axis);
  }
  const double epsilon = judged == DType::float32 ? 0x1p-23 : 0x1p-52;
  const auto errors = errors_.writable<double>();
  for_each_chunk(truth_.size(), [&](Range run) {
    const Chunk truth(truth_, run);
    for (Index i = 0; i < run.size(); ++i) {
      const double own = std::isfinite(truth[i]) ? epsilon * std::abs(truth[i]) : 0;
      double& error = errors[run.from + i];
      error = envelope_factor * std::max({error, own, least_envelope});
    }
  });
  return {.kind = Limit::Kind::per_element, .basis = "envelope", .per_element = std::move(errors_)};
}

}  // namespace lockstep
