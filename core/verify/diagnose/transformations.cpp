// This file tries simple transformations of the reference on a sample of elements, to see if one
// gives the result.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "core/verify/diagnose/error_shape.hpp"

namespace lockstep::diagnose {
namespace {

constexpr Index sample_size = 2000;
constexpr double nothing = std::numeric_limits<double>::quiet_NaN();

struct SampledElement {
  Shape position;  ///< In a complex array, a last entry selects the real or imaginary part.
  double tested;
  double reference;
};

class TransformationFitter {
 public:
  TransformationFitter(const Array& tested, const Array& reference, const Array& marks,
                       Findings& findings)
      : spec_(tested.spec()), reference_(parts_of(reference)), findings_(findings) {
    const Array ours = parts_of(tested);
    const Index parts = ours.size() / tested.size();
    const auto marked = marks.values<std::uint8_t>();
    const Index step = 1 + std::ranges::count(marked, 1) / sample_size;
    const double largest = largest_magnitude(reference_);
    unit_ = largest > 0 ? largest : 1;
    const auto add = [&](Index element) {
      for (Index at = element * parts; at < (element + 1) * parts; ++at) {
        const SampledElement sample{reference_.spec().position(at), ours.at(at) / unit_,
                                    reference_.at(at) / unit_};
        if (std::isfinite(sample.tested - sample.reference)) samples_.push_back(sample);
      }
    };
    for (Index i = 0, seen = 0; i < tested.size(); ++i) {
      if (marked[i] != 0 && seen++ % step == 0) add(i);
    }
    for (Index i = 0; i < sample_size; ++i)
      add(static_cast<Index>(Random(1).bits(i) % tested.size()));
    // The residual that a correct fit leaves is the result's own rounding, taken as 16 epsilon.
    const double epsilon = part_of(spec_.dtype) == DType::float32 ? 0x1p-23 : 0x1p-52;
    for (const SampledElement& sample : samples_)
      noise_ += std::pow(16 * epsilon * sample.tested, 2);
  }

  bool find() {
    return cut_off() || truncation() ||
           (spec_.size() > 2 &&
            (flip() || transposition() || line() || whole_shift() || part_shift()));
  }

 private:
  /// The fraction of the squared error that a model leaves; 1 if it predicts under half of the
  /// samples.
  [[nodiscard]] double left_by(const std::function<double(const SampledElement&)>& model,
                               double* left_over = nullptr) const {
    double before = 0;
    double after = 0;
    std::size_t used = 0;
    for (const SampledElement& sample : samples_) {
      const double predicted = model(sample);
      if (!std::isfinite(predicted)) continue;
      before += std::pow(sample.tested - sample.reference, 2);
      after += std::pow(sample.tested - predicted, 2);
      ++used;
    }
    if (left_over) *left_over = after;
    return before > 0 && 2 * used >= samples_.size() ? after / before : 1;
  }

  bool accept(const std::function<double(const SampledElement&)>& model, Cause cause,
              const std::string& evidence) {
    double left_over = 0;
    const double share = left_by(model, &left_over);
    if (!(share <= 1e-7 || (share < 0.01 && left_over <= noise_))) return false;
    findings_.add(cause, "The result is the reference " + evidence + ".");
    return true;
  }

  [[nodiscard]] double at(const Shape& position) const {
    Index offset = 0;
    for (int axis = 0; axis < reference_.spec().rank(); ++axis) {
      if (position[axis] < 0 || position[axis] >= reference_.spec().extent(axis)) return nothing;
      offset = offset * reference_.spec().extent(axis) + position[axis];
    }
    return reference_.at(offset) / unit_;
  }

  [[nodiscard]] double moved(const SampledElement& sample, int axis, Index by) const {
    Shape position = sample.position;
    position[axis] += by;
    return at(position);
  }

  [[nodiscard]] const std::string& name(int axis) const { return spec_.axes[axis].name; }

  /// Rounding down in place of to the nearest leaves about half of the values one too low.
  bool cut_off() {
    Index low = 0;
    Index right = 0;
    for (const SampledElement& sample : samples_) {
      const double ours = sample.tested * unit_;
      const double below =
          std::nearbyint(std::nearbyint(std::abs(sample.reference * unit_)) - std::abs(ours));
      if (std::abs(ours - std::nearbyint(ours)) > 1e-6 || (below != 0 && below != 1) ||
          std::abs(ours) > 0x1p22)
        return false;
      ++(below == 1 ? low : right);
    }
    if (unit_ < 8 || low < 16 || right < 16 || right > low) return false;
    findings_.add(Cause::truncation,
                  "Every value that is off is one nearer to zero than the reference's, and many "
                  "are right: fractions are cut off, and not rounded.");
    return true;
  }

  bool truncation() {
    const auto whole = [&](double value) {
      return std::abs(value * unit_ - std::nearbyint(value * unit_)) < 1e-9;
    };
    // From 2^23 on, every float32 is an integer.
    const auto cut = [&](const SampledElement& sample) {
      return whole(sample.tested) && std::abs(sample.tested * unit_) < 0x1p22;
    };
    if (is_integer(spec_.dtype) || !std::ranges::all_of(samples_, cut) ||
        std::ranges::all_of(samples_, whole, &SampledElement::reference))
      return false;
    if (std::ranges::all_of(samples_,
                            [](const SampledElement& sample) { return sample.tested == 0; }) &&
        spec_.size() > 1)
      return false;
    findings_.add(
        Cause::truncation,
        "The result is made of whole numbers, and the reference is not. Look for an integer "
        "variable, or an initial value written 0 where 0.0 was meant.");
    return true;
  }

  bool flip() {
    const int rank = std::min(spec_.rank(), 6);
    for (unsigned set = 1; set < 1U << static_cast<unsigned>(rank); ++set) {
      std::vector<int> axes;
      Names names;
      for (int axis = 0; axis < rank; ++axis) {
        if ((set >> static_cast<unsigned>(axis) & 1U) != 0)
          names.push_back(name(axes.emplace_back(axis)));
      }
      const auto flipped = [&](const SampledElement& sample) {
        Shape position = sample.position;
        for (const int axis : axes) position[axis] = spec_.extent(axis) - 1 - position[axis];
        return at(position);
      };
      if (accept(flipped, Cause::flip, "reversed along " + join(names, " and "))) return true;
    }
    return false;
  }

  /// Tests whether the last two axes are swapped, on writing or on reading.
  bool transposition() {
    const int x = spec_.rank() - 1;
    if (x < 1) return false;
    const Index height = spec_.extent(x - 1);
    const Index width = spec_.extent(x);
    return std::ranges::any_of(std::array{true, false}, [&](bool on_writing) {
      const auto swapped = [&](const SampledElement& sample) {
        Shape position = sample.position;
        const Index offset = on_writing ? position[x - 1] * width + position[x]
                                        : position[x] * height + position[x - 1];
        position[x - 1] = on_writing ? offset % height : offset / width;
        position[x] = on_writing ? offset / height : offset % width;
        return at(position);
      };
      return accept(swapped, Cause::transpose,
                    fmt::format("with {} and {} swapped", name(x - 1), name(x)));
    });
  }

  bool line() {
    double n = 0, r = 0, t = 0, rr = 0, rt = 0;
    for (const SampledElement& sample : samples_) {
      n += 1;
      r += sample.reference;
      t += sample.tested;
      rr += sample.reference * sample.reference;
      rt += sample.reference * sample.tested;
    }
    const auto fits = [&](double scale, double offset, Cause cause, const std::string& evidence) {
      return accept([=](const SampledElement& sample) { return scale * sample.reference + offset; },
                    cause, evidence);
    };
    const double slope = (n * rt - r * t) / (n * rr - r * r);
    const double intercept = (t - slope * r) / n;
    return fits(rt / rr, 0, Cause::scale, fmt::format("times {:.7g}", rt / rr)) ||
           fits(1, (t - r) / n, Cause::offset, fmt::format("plus {:.7g}", unit_ * (t - r) / n)) ||
           fits(slope, intercept, Cause::scale,
                fmt::format("times {:.7g}, plus {:.7g}", slope, unit_ * intercept));
  }

  bool shifted(int axis, Index by, int other, Index other_by) {
    const auto model = [&](const SampledElement& sample) {
      Shape position = sample.position;
      position[axis] -= by;
      position[other] -= other_by;
      return at(position);
    };
    const std::string more =
        other_by == 0 ? "" : fmt::format(" and by {:+} along {}", other_by, name(other));
    return accept(model, Cause::shift,
                  fmt::format("moved by {:+} along {}{}", by, name(axis), more));
  }

  bool whole_shift() {
    constexpr Index reach = 32;
    constexpr Index diagonal_reach = 4;
    const int x = spec_.rank() - 1;
    for (Index distance = 1; distance <= reach; ++distance) {
      for (const Index by : {distance, -distance}) {
        for (int axis = 0; axis <= x; ++axis) {
          if (shifted(axis, by, axis, 0)) return true;
        }
        for (Index across = -diagonal_reach;
             x > 0 && distance <= diagonal_reach && across <= diagonal_reach; ++across) {
          if (across != 0 && shifted(x - 1, by, x, across)) return true;
        }
      }
    }
    return false;
  }

  /// A small shift d changes each value by -d times the gradient.
  bool part_shift() {
    const int x = spec_.rank() - 1;
    const int y = x > 0 && spec_.extent(x - 1) > 2 ? x - 1 : -1;
    const auto slope = [&](const SampledElement& sample, int axis) {
      return axis < 0 ? 0 : (moved(sample, axis, 1) - moved(sample, axis, -1)) / 2;
    };
    double xx = 0, xy = 0, yy = 1e-30, xe = 0, ye = 0;
    for (const SampledElement& sample : samples_) {
      const double gx = slope(sample, x);
      const double gy = slope(sample, y);
      if (!std::isfinite(gx + gy)) continue;
      xx += gx * gx;
      xy += gx * gy;
      yy += gy * gy;
      xe += gx * (sample.reference - sample.tested);
      ye += gy * (sample.reference - sample.tested);
    }
    const double dx = (xe * yy - ye * xy) / (xx * yy - xy * xy);
    const double dy = (ye * xx - xe * xy) / (xx * yy - xy * xy);
    const double left = left_by([&](const SampledElement& sample) {
      return sample.reference - dx * slope(sample, x) - dy * slope(sample, y);
    });
    Names moves;
    for (const auto& [axis, by] : {std::pair(y, dy), {x, dx}}) {
      if (axis >= 0 && std::abs(by) >= 0.02)
        moves.push_back(fmt::format("{:+.2f} along {}", by, name(axis)));
    }
    if (spec_.size() < 16 || moves.empty() || !(left < 0.15) || std::hypot(dx, dy) > 2)
      return false;
    findings_.add(Cause::shift, fmt::format("A shift of the reference by about {} explains {:.0f}% "
                                            "of the squared error. Look at where "
                                            "the code takes a pixel's centre to be.",
                                            join(moves, " and "), 100 * (1 - left)));
    return true;
  }

  const ArraySpec& spec_;
  Array reference_;
  Findings& findings_;
  std::vector<SampledElement> samples_;
  double unit_ = 1;  ///< The divisor of all values, which keeps their squares in range.
  double noise_ = 0;
};

}  // namespace

bool find_transformation(const Array& tested, const Array& reference, const Array& marks,
                         Findings& findings) {
  return TransformationFitter(tested, reference, marks, findings).find();
}

}  // namespace lockstep::diagnose
