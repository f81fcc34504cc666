#include "core/report/view/plane.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/base/parallel.hpp"
#include "core/verify/compare/envelope.hpp"

namespace lockstep::view {
namespace {

using RowBuffer = std::array<double, Plane::longest_run>;

template <class T>
void read_complex(const T* in, Index step, Part part, std::span<double> out) {
  for (double& value : out) {
    const auto re = static_cast<double>(in[0]);
    const auto im = static_cast<double>(in[1]);
    if (part == Part::magnitude)
      value = sizeof(T) == 4 ? std::sqrt(re * re + im * im) : std::hypot(re, im);
    if (part == Part::phase) value = std::atan2(im, re);
    if (part == Part::real) value = re;
    if (part == Part::imaginary) value = im;
    in += 2 * step;
  }
}

Plane combined(const Plane& a, const Plane& b,
               void (*combine)(std::span<double>, const RowBuffer&)) {
  return {a.height, a.width, true, [=](Index y, Index x, std::span<double> out) {
            RowBuffer other;
            a.read(y, x, out);
            b.read(y, x, std::span(other).first(out.size()));
            combine(out, other);
          }};
}

LOCKSTEP_VECTORISED void subtract(std::span<double> out, const RowBuffer& other) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double ours = out[i];
    const double theirs = other[i];
    const double gap = ours - theirs;
    const double both_nan = std::isnan(theirs) ? 0 : HUGE_VAL;
    const double odd = std::isnan(ours) ? both_nan : HUGE_VAL;
    const double unequal = std::isnan(gap) ? odd : gap;
    out[i] = ours == theirs ? 0 : unequal;
  }
}

template <class T>
LOCKSTEP_VECTORISED void widen(const T* __restrict in, std::span<double> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<double>(in[i]);
}

template <double (*change)(double)>
Plane mapped(Plane plane) {
  plane.read = [read = plane.read](Index y, Index x, std::span<double> out) {
    read(y, x, out);
    for (double& value : out) value = change(value);
  };
  return plane;
}

double size_of_gap(double gap) { return std::abs(gap); }
double shortest_turn(double gap) {
  return std::isinf(gap) ? gap : std::remainder(gap, 2 * std::numbers::pi);
}

Plane limits_of(const Limit& limit, const ArraySpec& spec, const PlaneCut& cut, Part part) {
  if (limit.kind != Limit::Kind::per_element) {
    const double uniform = limit.kind == Limit::Kind::uniform ? limit.uniform : 0;
    return {.read = [=](Index, Index, std::span<double> out) { std::ranges::fill(out, uniform); }};
  }
  const DType type = in_precision(spec.dtype, limit.per_element.spec().dtype);
  return plane_of(piece_of({spec.as(type), limit.per_element.memory()}), cut, part);
}

void in_envelopes(std::span<double> gaps, const RowBuffer& limits) {
  constexpr double far_off = 1e30;  // It is finite, since infinity marks a misplaced NaN.
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const double size = std::abs(gaps[i]);
    gaps[i] = size == 0 || std::isinf(size) ? size
                                            : std::min(far_off, envelope_factor * size / limits[i]);
  }
}

template <class Real, class Whole>
long double rank_among(double value) {
  const auto bits = std::bit_cast<Whole>(static_cast<Real>(std::abs(value)));
  return std::copysign(static_cast<long double>(bits), value);
}

}  // namespace

Box PlaneCut::box(const ArraySpec& spec) const {
  Box box = whole_box(spec);
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (axis != down && axis != across) box[axis] = {at[axis], at[axis] + 1};
  }
  return box;
}

PlaneCut usual_cut(const ArraySpec& spec) {
  constexpr Index few_rows = 64;
  PlaneCut cut;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    cut.at.push_back(spec.extent(axis) / 2);
    if (spec.extent(axis) > 1) cut.down = std::exchange(cut.across, axis);
  }
  if (cut.down == 1 && spec.find_axis("row") == 1 &&
      spec.extent(1) < std::min(few_rows, spec.extent(0)))
    cut.down = 0;
  return cut;
}

double Plane::at(Index y, Index x) const {
  double value = 0;
  read(y, x, {&value, 1});
  return value;
}

Plane plane_of(const Piece& piece, const PlaneCut& cut, Part part) {
  const ArraySpec& spec = piece.array.spec();
  Index first = 0;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const bool shown = axis == cut.down || axis == cut.across;
    first += ((shown ? 0 : cut.at[axis]) - piece.box[axis].from) * spec.stride(axis);
  }
  const Index row = cut.down < 0 ? 0 : spec.stride(cut.down);
  const Index step = cut.across < 0 ? 0 : spec.stride(cut.across);
  Plane plane{cut.down < 0 ? 1 : piece.whole.extent(cut.down),
              cut.across < 0 ? 1 : piece.whole.extent(cut.across)};
  with_type(spec.dtype, [&]<class T>(T) {
    plane.read = [=, keep = piece.array.memory(), values = piece.array.values<T>(),
                  complex = is_complex(spec.dtype)](Index y, Index x, std::span<double> out) {
      const Index offset = first + y * row + x * step;
      if constexpr (std::is_floating_point_v<T>) {
        if (complex) return read_complex(&values[2 * offset], step, part, out);
      }
      if (step == 1) return widen(&values[offset], out);
      for (Index i = 0; i < std::ssize(out); ++i)
        out[i] = static_cast<double>(values[offset + i * step]);
    };
  });
  return plane;
}

Plane difference_of(const Piece& result, const Piece& reference, const Limit& limit,
                    const PlaneCut& cut, Part part, DifferenceMode gap) {
  const auto apart = [&](Part of) {
    return combined(plane_of(result, cut, of), plane_of(reference, cut, of), subtract);
  };
  const bool complex = is_complex(result.whole.dtype) && is_complex(reference.whole.dtype);
  if (gap == DifferenceMode::in_envelopes) {
    const auto scored = [&](Part of) {
      return combined(apart(of), limits_of(limit, reference.whole, cut, of), in_envelopes);
    };
    if (!complex) return scored(Part::real);
    return combined(scored(Part::real), scored(Part::imaginary),
                    [](std::span<double> out, const RowBuffer& other) {
                      for (std::size_t i = 0; i < out.size(); ++i)
                        out[i] = std::max(out[i], other[i]);
                    });
  }
  if (complex && part == Part::magnitude) {
    return combined(apart(Part::real), apart(Part::imaginary),
                    [](std::span<double> out, const RowBuffer& other) {
                      for (std::size_t i = 0; i < out.size(); ++i)
                        out[i] = std::hypot(out[i], other[i]);
                    });
  }
  const Plane plane =
      complex && part == Part::phase ? mapped<shortest_turn>(apart(part)) : apart(part);
  return gap == DifferenceMode::absolute ? mapped<size_of_gap>(plane) : plane;
}

std::optional<double> units_in_last_place(double a, double b, DType dtype) {
  if (!std::isfinite(a) || !std::isfinite(b)) return std::nullopt;
  if (is_integer(dtype)) return std::abs(a - b);
  const auto rank = part_of(dtype) == DType::float32 ? rank_among<float, std::uint32_t>
                                                     : rank_among<double, std::uint64_t>;
  return static_cast<double>(std::abs(rank(a) - rank(b)));
}

}  // namespace lockstep::view
