// A wrong unit gives a wrong field of view. Straight, evenly sampled readouts show theirs by their
// step, whatever the unit. A spiral's step says little, so it needs a size or a field of view.

#include "core/api/inputs/trajectory_unit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/api/inputs/flats.hpp"
#include "core/array/kspace.hpp"
#include "core/array/make.hpp"
#include "core/base/error.hpp"
#include "core/stages/mri/arrange_samples.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::io {
namespace {

using mri::TrajectoryUnit;
using Length = TrajectoryUnit::Length;

/// One of kx, ky and kz, in the stored unit.
struct Coordinate {
  double least = 0;
  double most = 0;
  /// Its step if it is a Cartesian axis, as kz is in a stack of stars, or else 0.
  double gap = 0;
  double lines = 1;

  [[nodiscard]] double reach() const { return std::max(-least, most); }
};

Coordinate coordinate_of(const Array& points, Index k) {
  const std::span<const double> values = points.values<double>();
  const Index dimensions = points.spec().extent(-1);
  const Index shot = dimensions * points.spec().extent(-2);
  Coordinate own;
  double drift = 0;
  for (Index i = k; i < points.size(); i += dimensions) {
    own.least = std::min(own.least, values[i]);
    own.most = std::max(own.most, values[i]);
    drift = std::max(drift, std::abs(values[i] - values[i / shot * shot + k]));
  }
  if (drift > 1e-5 * own.reach() || shot == dimensions || own.reach() == 0) return own;
  std::set<double> lines;
  for (Index i = k; i < points.size(); i += shot) lines.insert(values[i]);
  double gap = HUGE_VAL;
  for (double before = *lines.begin(); const double line : lines) {
    if (line - before > 1e-4 * own.reach()) gap = std::min(gap, line - before);
    before = line;
  }
  const double span = *lines.rbegin() - *lines.begin();
  if (gap == HUGE_VAL) return own;
  gap = span / std::round(span / gap);
  if (std::ranges::all_of(lines, [&](double line) {
        return std::abs(std::remainder(line - *lines.begin(), gap)) < 0.02 * gap;
      }))
    own = {own.least, own.most, gap, static_cast<double>(lines.size())};
  return own;
}

/// What a trajectory's shape says, in its stored unit. Cartesian axes are left out of all but
/// `coordinates`.
struct TrajectoryShape {
  explicit TrajectoryShape(const Array& points) {
    const Index dimensions = points.spec().extent(-1);
    const Index all = points.size() / dimensions;
    samples = static_cast<double>(all);
    for (Index k = 0; k < dimensions; ++k) {
      const Coordinate& own = coordinates.emplace_back(coordinate_of(points, k));
      samples /= own.lines;
      free += own.gap == 0 ? 1 : 0;
      reach = std::max(reach, own.gap == 0 ? own.reach() : 0);
    }
    measure_steps(points);
  }

  /// How many times more samples a full scan of that size has.
  [[nodiscard]] double undersampling(double size) const { return std::pow(size, free) / samples; }

  std::vector<Coordinate> coordinates;
  int free = 0;
  double samples = 0;
  double reach = 0;
  double step = 0;      ///< The median step along a readout.
  bool spokes = false;  ///< Readouts are straight and evenly sampled.

 private:
  void measure_steps(const Array& points) {
    constexpr Index most_steps = 1 << 16;
    const std::span<const double> values = points.values<double>();
    const Index dimensions = points.spec().extent(-1);
    const Index readout = points.spec().extent(-2);
    Numbers steps;
    Numbers bends;
    for (Index i = 0; i < std::min(most_steps, points.size() / dimensions); ++i) {
      if (i % readout < 2) continue;
      double along = 0;
      double bend = 0;
      for (Index at = i * dimensions; at < (i + 1) * dimensions; ++at) {
        const double last = values[at] - values[at - dimensions];
        along = std::hypot(along, last);
        bend = std::hypot(bend, last - values[at - dimensions] + values[at - 2 * dimensions]);
      }
      steps.push_back(along);
      bends.push_back(bend);
    }
    if (steps.empty()) return;
    step = quantile(steps, 0.5);
    spokes =
        quantile(steps, 0.1) > 0.98 * quantile(steps, 0.9) && quantile(bends, 0.5) < 2e-3 * step;
  }
};

/// The even length whose half is at least that many cycles.
double length_for(double cycles) { return std::max(2.0, 2 * std::ceil(cycles - 0.01)); }

bool is_within(double value, double least, double most) { return value >= least && value <= most; }

/// An image's width in pixels, and the cycles per pixel in one stored unit.
struct Scaling {
  double size;
  double scale;
};

class UnitFinder {
 public:
  UnitFinder(const Array& points, const Attributes& header, const std::string& stage,
             const Parameters& parameters)
      : points_(points),
        header_(header),
        stage_(stage),
        dimensions_(static_cast<int>(points.spec().extent(-1))),
        shape_(points) {
    if (shape_.reach == 0) throw InputError("its trajectory does not move along a readout");
    const Attributes& own = points.spec().attributes;
    if (parameters.has("size")) {
      for (const Index length : mri::parse_size(parameters.choice("size"), dimensions_))
        sizes_.push_back(static_cast<double>(length));
    } else if (std::ssize(own[attribute::image_size]) == dimensions_) {
      sizes_ = own[attribute::image_size];
    }
    if (!sizes_.empty()) size_ = sizes_.back();
    if (parameters.has("field_of_view")) field_ = parameters.real("field_of_view");
    if (!size_ && (field_ || !shape_.spokes) && stated(attribute::encoded_matrix, 0) > 1)
      size_ = stated(attribute::encoded_matrix, 0);
    std::string name = parameters.choice("unit");
    if (name == "automatic" && own.has(attribute::image_size.name)) name = "cycles_per_pixel";
    if (name == "automatic" && own.has(attribute::bart_dimensions.name)) name = "cycles_per_fov";
    unit_ = name == "automatic" ? guess() : &named(name);
    guessed_ = name == "automatic" && !(size_ && unit_ && unit_->length != Length::unknown);
  }

  [[nodiscard]] ScaledTrajectory scaled() const {
    const std::optional<Scaling> scaling = unit_ ? scaling_by(*unit_) : std::nullopt;
    if (!scaling) ask();
    ArraySpec spec = points_.spec();
    Numbers sizes(dimensions_);
    Numbers pixels(dimensions_);
    Numbers scales(dimensions_);
    for (int k = 0; k < dimensions_; ++k) {
      const int axis = dimensions_ - 1 - k;
      const Scaling own = scaling_of_axis(k, *scaling);
      if (own.scale * shape_.coordinates[k].reach() > 0.75 || own.size > 32768)
        throw InputError(fmt::format(
            "its trajectory reaches {:.4g} {}, which does not fit an image of {:g} pixels",
            shape_.coordinates[k].reach(), unit_->name, own.size));
      sizes[axis] = own.size;
      scales[k] = own.scale;
      pixels[axis] = pixel_of(k, own, *scaling);
      if (const double wanted = stated(attribute::prescribed_matrix, k);
          sizes_.empty() && wanted > 0 && own.size > 1.001 * wanted)
        spec.attributes.set(fmt::format("{}.{}", attribute::oversampling, "xyz"[k]),
                            own.size / wanted);
    }
    spec.attributes.set(attribute::image_size, sizes);
    spec.attributes.set(attribute::trajectory_scale, scales);
    if (std::ranges::max(pixels) > 0) spec.attributes.set(attribute::image_pixel, pixels);
    const std::span<const double> values = points_.values<double>();
    return {array_from(spec, [&](Index i) { return values[i] * scales[i % dimensions_]; }),
            guessed_ && !header_.has(attribute::encoded_matrix.name)
                ? fmt::format("its unit is taken to be {0}, and its image {1} pixels; --set "
                              "{2}.unit and --set {2}.size say otherwise",
                              unit_->name, fmt::join(sizes, " x "), stage_)
                : ""};
  }

 private:
  static const TrajectoryUnit& named(std::string_view name) {
    return *find_named(mri::trajectory_units, name);
  }

  /// The header's number for kx, ky or kz, or 0. Only a Cartesian axis has another than kx's, since
  /// headers often give the number of shots for the others.
  [[nodiscard]] double stated(AttributeKey<Numbers> key, int k) const {
    const Numbers& along = header_[key];
    return along.size() == 3 ? along[shape_.coordinates[k].gap > 0 ? 2 - k : 2] : 0;
  }

  [[nodiscard]] std::optional<Scaling> scaling_by(const TrajectoryUnit& unit) const {
    const auto by_field = [&](double cycles) {
      const double size = size_.value_or(length_for(shape_.reach * cycles));
      return Scaling{size, cycles / size};
    };
    if (unit.length == Length::field_of_view) return by_field(1);
    if (unit.length == Length::millimetre && field_) return by_field(unit.factor * *field_);
    // A readout's step gives the field of view with its oversampling, which is not a given one.
    if (!size_ && (field_ || !shape_.spokes)) return std::nullopt;
    if (unit.length == Length::pixel)
      return Scaling{size_.value_or(std::max(1.0, std::round(1 / (shape_.step * unit.factor)))),
                     unit.factor};
    const double whole =
        shape_.spokes ? shape_.step * length_for(shape_.reach / shape_.step) : 2 * shape_.reach;
    return Scaling{size_ ? *size_ : std::round(whole / shape_.step), 1 / whole};
  }

  [[nodiscard]] Scaling scaling_of_axis(int k, Scaling common) const {
    const Coordinate& own = shape_.coordinates[k];
    const auto size_or = [&](double otherwise) {
      return sizes_.empty() ? otherwise : sizes_[dimensions_ - 1 - k];
    };
    const bool by_field = unit_->length == Length::field_of_view;
    if (own.gap > 0 && !(unit_->length == Length::pixel && !sizes_.empty())) {
      const bool counts_lines = by_field || header_.has(attribute::encoded_matrix.name);
      const double gap = counts_lines && own.gap >= 1.5 ? 1 : own.gap;
      const double size =
          size_or(std::max(stated(attribute::encoded_matrix, k),
                           std::round(std::max(-2 * own.least / gap, 2 * own.most / gap + 1))));
      return {size, 1 / (gap * size)};
    }
    if (!by_field) return {size_or(common.size), common.scale};
    const double size =
        size_or(own.reach() < 0.8 * shape_.reach ? length_for(own.reach()) : common.size);
    return {size, 1 / size};
  }

  [[nodiscard]] double pixel_of(int k, Scaling own, Scaling common) const {
    if (unit_->length == Length::millimetre) return own.scale / unit_->factor;
    if (field_ && shape_.coordinates[k].gap == 0 && own.scale == common.scale)
      return *field_ / common.size;
    const Numbers& earlier = points_.spec().attributes[attribute::image_pixel];
    if (std::ssize(earlier) == dimensions_) return earlier[dimensions_ - 1 - k];
    // In cycles per field of view, another size is another pixel.
    const bool resized = !sizes_.empty() && std::abs(own.scale * shape_.reach - 0.5) > 0.05;
    return resized ? 0 : stated(attribute::encoded_pixel, k);
  }

  /// With a size, the unit is the one that puts the farthest sample nearest the edge of k-space.
  [[nodiscard]] const TrajectoryUnit* guess_by_size() const {
    const TrajectoryUnit* best = &named("relative");
    double least = std::log(1.44);
    for (const TrajectoryUnit& unit : mri::trajectory_units) {
      const std::optional<Scaling> scaling = scaling_by(unit);
      if (!scaling || unit.length == Length::unknown ||
          (unit.length == Length::millimetre && !field_))
        continue;
      if (const double off = std::abs(std::log(2 * scaling->scale * shape_.reach)); off < least) {
        least = off;
        best = &unit;
      }
    }
    return best;
  }

  /// With a field of view, it is the only one whose steps and number of samples suit a scan.
  [[nodiscard]] const TrajectoryUnit* guess_by_field() const {
    std::vector<const TrajectoryUnit*> suited;
    for (const TrajectoryUnit& unit : mri::trajectory_units) {
      const std::optional<Scaling> scaling = scaling_by(unit);
      if (!scaling || scaling->size < 8) continue;
      const double step = shape_.step * scaling->scale * scaling->size;
      if (shape_.spokes ? is_within(step, 0.2, 1.05)
                        : step <= 3 && is_within(shape_.undersampling(scaling->size), 0.1, 80))
        suited.push_back(&unit);
    }
    return suited.size() == 1 ? suited[0] : nullptr;
  }

  [[nodiscard]] const TrajectoryUnit* guess() const {
    if (size_) return guess_by_size();
    for (const TrajectoryUnit& unit : mri::trajectory_units) {
      if (unit.length == Length::pixel && is_within(shape_.reach * unit.factor, 0.35, 0.51))
        return &unit;
    }
    if (field_) return guess_by_field();
    const double step = shape_.step;
    if (shape_.spokes)
      return &named(is_within(step, 0.495, 0.505) || is_within(step, 0.99, 1.01) ? "cycles_per_fov"
                                                                                 : "relative");
    const bool by_field = shape_.reach >= 8 && step <= 1.25 &&
                          is_within(shape_.undersampling(2 * shape_.reach), 0.2, 10);
    return by_field ? &named("cycles_per_fov") : nullptr;
  }

  [[noreturn]] void ask() const {
    if (unit_ && unit_->length != Length::millimetre)
      throw InputError(
          fmt::format("how large is the image? Its trajectory does not say. Give the scan's matrix "
                      "with --set {}.size=N",
                      stage_));
    throw InputError(fmt::format(
        "its trajectory reaches {0:.4g}, which does not show its unit or the image's size. Give "
        "{1}, or the scan's matrix with --set {2}.size=N",
        shape_.reach,
        field_ ? fmt::format("the unit, as in --set {}.unit=cycles_per_m", stage_)
               : fmt::format("the image's width with --set {}.field_of_view=MM", stage_),
        stage_));
  }

  const Array& points_;
  const Attributes& header_;
  const std::string& stage_;
  int dimensions_;
  TrajectoryShape shape_;
  Numbers sizes_;  ///< The size that was given for each axis of the image.
  std::optional<double> size_;
  std::optional<double> field_;
  const TrajectoryUnit* unit_ = nullptr;
  bool guessed_ = false;
};

}  // namespace

ScaledTrajectory in_cycles_per_pixel(const Array& points, const Attributes& header,
                                     const std::string& stage, const Parameters& parameters) {
  return UnitFinder(points, header, stage, parameters).scaled();
}

}  // namespace lockstep::io
