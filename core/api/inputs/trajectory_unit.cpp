// A wrong unit gives a wrong field of view. Straight, evenly sampled readouts show theirs by their
// step, whatever the unit. A spiral's step says little, so it needs a size or a field of view.

#include "core/api/inputs/trajectory_unit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/api/inputs/trajectory_shape.hpp"
#include "core/array/kspace.hpp"
#include "core/array/make.hpp"
#include "core/base/error.hpp"
#include "core/stages/mri/arrange_samples.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::io {
namespace {

using mri::TrajectoryUnit;
using Length = TrajectoryUnit::Length;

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
    require_middle();
    const Attributes& own = points.spec().attributes;
    if (parameters.has("size")) {
      for (const Index length : mri::parse_size(parameters.choice("size"), dimensions_))
        sizes_.push_back(static_cast<double>(length));
      one_size_ = parameters.choice("size").find('x') == std::string::npos;
      require_order();
    } else if (std::ssize(own[attribute::image_size]) == dimensions_) {
      sizes_ = own[attribute::image_size];
    }
    if (!sizes_.empty()) size_ = sizes_.back();
    if (parameters.has("field_of_view")) field_ = parameters.real("field_of_view");
    if (!size_ && (field_ || !shape_.spokes) && stated(attribute::encoded_matrix, 0) > 1)
      size_ = stated(attribute::encoded_matrix, 0);
    std::string name = parameters.choice("unit");
    if (name == "automatic" && own.has(attribute::image_size.name)) name = "cycles_per_pixel";
    if (name == "automatic" && own.has(attribute::bart_dimensions.name) && shape_.reach > 2)
      name = "cycles_per_fov";
    unit_ = name == "automatic" ? guess() : &named(name);
    guessed_ = name == "automatic" && !(size_ && unit_ && reaches_edge(*unit_));
  }

  [[nodiscard]] ScaledTrajectory scaled() const {
    const std::optional<Scaling> scaling = unit_ ? scaling_by(*unit_) : std::nullopt;
    if (!scaling) ask();
    ArraySpec spec = points_.spec();
    Numbers sizes(dimensions_);
    Numbers pixels(dimensions_);
    Numbers scales(dimensions_);
    Numbers fields(dimensions_);
    for (int k = 0; k < dimensions_; ++k) {
      const int axis = dimensions_ - 1 - k;
      const Scaling own = shape_.coordinates[k].gap > 0
                              ? cartesian_scaling(k, unit_->length == Length::field_of_view)
                              : scaling_of_axis(k, *unit_, *scaling);
      if (own.size > 32768)
        throw InputError(fmt::format(
            "its image would have {:g} pixels along k{}, which is too many", own.size, "xyz"[k]));
      if (own.scale * shape_.coordinates[k].reach() >
          (unit_->length == Length::pixel ? 0.75 : 0.54))
        throw InputError(fmt::format(
            "its trajectory reaches {:.4g} {}, which does not fit an image of {:g} pixels",
            shape_.coordinates[k].reach(), unit_->name, own.size));
      sizes[axis] = own.size;
      scales[k] = own.scale;
      pixels[axis] = pixel_of(k, own, *scaling);
      if (shape_.spokes && shape_.coordinates[k].gap == 0)
        fields[axis] = 1 / (shape_.step * own.scale);
      if (const double wanted = stated(attribute::prescribed_matrix, k);
          sizes_.empty() && wanted > 0 && own.size > 1.001 * wanted)
        spec.attributes.set(fmt::format("{}.{}", attribute::oversampling, "xyz"[k]),
                            own.size / wanted);
    }
    spec.attributes.set(attribute::image_size, sizes);
    spec.attributes.set(attribute::trajectory_scale, scales);
    if (std::ranges::max(pixels) > 0) spec.attributes.set(attribute::image_pixel, pixels);
    spec.attributes.erase(attribute::readout_field);
    if (!std::ranges::equal(fields, sizes, [](double field, double size) {
          return field == 0 || field > size - 0.1;
        }))
      spec.attributes.set(attribute::readout_field, fields);
    const std::span<const double> values = points_.values<double>();
    const Array points =
        array_from(spec, [&](Index i) { return values[i] * scales[i % dimensions_]; });
    spec.attributes.set(attribute::fully_sampled, fully_sampled_box(points, sizes));
    return {{spec, points.memory()},
            guessed_ && !header_.has(attribute::encoded_matrix.name)
                ? fmt::format("its unit is taken to be {0}, and its image {1} pixels; to change "
                              "that, use --set {2}.unit or --set {2}.size",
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

  /// A Cartesian axis that is to be several times as long as its lines make it is undersampled.
  [[nodiscard]] Scaling cartesian_scaling(int k, bool by_field) const {
    const Coordinate& own = shape_.coordinates[k];
    const bool given = !sizes_.empty() && !one_size_;
    if (given && unit_->length == Length::pixel)
      return {sizes_[dimensions_ - 1 - k], unit_->factor};
    const double wanted =
        given ? sizes_[dimensions_ - 1 - k] : stated(attribute::encoded_matrix, k);
    const bool in_lines = by_field && own.gap <= 8 && std::abs(std::remainder(own.gap, 1)) < 0.01;
    const double gap =
        own.gap / std::max(1.0, std::round(in_lines ? own.gap : wanted / own.length_by(own.gap)));
    const double size = given ? wanted : std::max(wanted, own.length_by(gap));
    return {size, 1 / (gap * size)};
  }

  [[nodiscard]] Scaling scaling_of_axis(int k, const TrajectoryUnit& unit, Scaling common) const {
    const Coordinate& own = shape_.coordinates[k];
    const auto size_or = [&](double otherwise) {
      return sizes_.empty() ? otherwise : sizes_[dimensions_ - 1 - k];
    };
    if (unit.length != Length::field_of_view) return {size_or(common.size), common.scale};
    const double size =
        size_or(own.reach() < 0.8 * shape_.reach ? length_for(own.reach()) : common.size);
    return {size, 1 / size};
  }

  /// How far the farthest sample lies from k = 0 in that unit, in cycles per pixel.
  [[nodiscard]] double farthest_by(const TrajectoryUnit& unit) const {
    const std::optional<Scaling> scaling = scaling_by(unit);
    if (!scaling || unit.length == Length::unknown ||
        (unit.length == Length::millimetre && !field_))
      return 0;
    double farthest = 0;
    for (int k = 0; k < dimensions_; ++k) {
      if (const Coordinate& own = shape_.coordinates[k]; own.gap == 0)
        farthest = std::max(farthest, own.reach() * scaling_of_axis(k, unit, *scaling).scale);
    }
    return farthest;
  }

  /// Whether that sample is within about a step of the edge of k-space.
  [[nodiscard]] bool reaches_edge(const TrajectoryUnit& unit) const {
    return is_within(farthest_by(unit), 0.49 - 1 / std::max(size_.value_or(0), 10.0), 0.51);
  }

  void require_middle() const {
    if (shape_.reach == 0) throw InputError("its trajectory does not move along a readout");
    if (std::ranges::all_of(shape_.coordinates,
                            [](const Coordinate& own) { return own.least > -0.05 * own.most; }))
      throw InputError(
          "its trajectory has no negative coordinates, but k = 0 must lie in the middle of "
          "k-space");
  }

  /// A size that suits the coordinates only in the other order shows that they are in that order.
  void require_order() const {
    for (const int k : {0, dimensions_ - 1}) {
      const Coordinate& own = shape_.coordinates[k];
      const double length = own.gap > 0 ? own.length_by(own.gap) : length_for(own.reach());
      if (length > 2 && std::abs(length - sizes_[k]) <= 1 &&
          std::abs(length - sizes_[dimensions_ - 1 - k]) > 2)
        throw InputError(fmt::format(
            "its size suits the trajectory's coordinates only in the other order; if kx is the "
            "last of them, give --set {}.order=kx_last",
            stage_));
    }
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

  /// With a size, the unit is the one that puts the farthest sample at the edge of k-space. If none
  /// does, the steps may show that the size is not the scan's own.
  [[nodiscard]] const TrajectoryUnit* guess_by_size() const {
    for (const TrajectoryUnit& unit : mri::trajectory_units) {
      if (reaches_edge(unit)) return &unit;
    }
    if (const TrajectoryUnit* unit = field_ ? guess_by_field() : nullptr) return unit;
    if (steps_by_field()) return &named("cycles_per_fov");
    // The corners of a turned square lie further out.
    for (const char* name : {"cycles_per_pixel", "radians_per_pixel"}) {
      if (is_within(farthest_by(named(name)), 0.5, 0.72)) return &named(name);
    }
    // Spokes end at the edge. A spiral does so if it was scaled to 1, or has its scanner's matrix.
    const bool at_edge = shape_.spokes || is_within(shape_.reach, 0.98, 1.001) || sizes_.empty();
    return at_edge ? &named("relative") : nullptr;
  }

  [[nodiscard]] bool steps_by_field() const {
    return shape_.spokes &&
           (is_within(shape_.step, 0.495, 0.505) || is_within(shape_.step, 0.99, 1.01));
  }

  /// With a field of view, it is the only one whose steps and number of samples suit a scan.
  [[nodiscard]] const TrajectoryUnit* guess_by_field() const {
    std::vector<const TrajectoryUnit*> suited;
    for (const TrajectoryUnit& unit : mri::trajectory_units) {
      const std::optional<Scaling> scaling = scaling_by(unit);
      if (!scaling || unit.length == Length::pixel || unit.length == Length::unknown) continue;
      const double cycles = scaling->scale * scaling->size;
      const double matrix = 2 * shape_.reach * cycles;
      const double step = shape_.step * cycles;
      if (matrix >= 8 &&
          (shape_.spokes ? is_within(step, 0.2, 1.05)
                         : step <= 3 && is_within(shape_.undersampling(matrix), 0.1, 80)))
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
    if (shape_.spokes) return &named(steps_by_field() ? "cycles_per_fov" : "relative");
    const bool by_field = shape_.reach >= 8 && shape_.step <= 1.25 &&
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
        "its trajectory reaches {0:.4g}, which does not show its unit. Give {1}. If that is the "
        "edge of k-space, you can instead give --set {2}.unit=relative{3}",
        shape_.reach,
        field_ ? fmt::format("the unit, as in --set {}.unit=cycles_per_m", stage_)
               : fmt::format("the image's width with --set {}.field_of_view=MM", stage_),
        stage_, size_ ? "" : fmt::format(", and the scan's matrix with --set {}.size=N", stage_)));
  }

  const Array& points_;
  const Attributes& header_;
  const std::string& stage_;
  int dimensions_;
  TrajectoryShape shape_;
  Numbers sizes_;          ///< The size that was given for each axis of the image.
  bool one_size_ = false;  ///< One length was given, which is not for a Cartesian axis.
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
