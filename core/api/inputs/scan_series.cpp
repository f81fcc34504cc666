#include "core/api/inputs/scan_series.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/angles.hpp"
#include "core/io/selected.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

StoredArray part_along(const StoredArray& array, const std::string& axis, Range range) {
  return picked(array, ranges_of(array.spec, {{axis, range.from, range.to}}));
}

/// One index of the axis t, without that axis.
StoredArray at_time(const StoredArray& array, Index t) {
  const int axis = array.spec.find_axis("t").value_or(0);
  StoredArray one = part_along(array, "t", {t, t + 1});
  one.spec = without_axis(one.spec, axis);
  one.fill = [=](Box box, const Array& into, const Monitor& monitor) {
    box.insert(box.begin() + axis, {t, t + 1});
    read_into(array, box, into.memory(), monitor);
  };
  one.read = filled_by(one.spec, one.fill).read;
  one.stage_order.clear();
  one.on_device = nullptr;
  if (axis < one.separable_axes) --one.separable_axes;
  return one;
}

}  // namespace

bool takes_one_scan(const Pipeline& pipeline) {
  const Names families{"tomography", "preparing scans", "projecting", "iterative tomography"};
  const Names of_any_frames{"flat_field", "minus_log", "line_integrals", "circular_mask",
                            "project"};
  return std::ranges::any_of(pipeline.stages, [&](const StageDefinition& stage) {
    return stage.enabled && std::ranges::count(families, stage.declaration->family) > 0 &&
           std::ranges::count(of_any_frames, stage.declaration->name) == 0;
  });
}

bool is_plain_series(const ArraySpec& spec, Index angles, const ArraySpec* flats) {
  const Shape shape = spec.shape();
  if (shape.size() != 4 || shape[1] < 2 || !has_plain_axes(spec)) return false;
  const bool fits_flats =
      flats && flats->rank() >= 2 && flats->extent(-2) == shape[2] && flats->extent(-1) == shape[3];
  return angles == shape[0] * shape[1] || (angles == shape[1] && angles != shape[0] &&
                                           (fits_flats || std::ranges::count(shape, angles) == 1));
}

StoredArray as_one_list(const StoredArray& angles, const ArraySpec& scans) {
  const ArraySpec& table = angles.spec;
  if (scans.rank() != 4 || table.shape() != Shape{scans.extent(0), scans.extent(1)}) return angles;
  const ArraySpec list{table.dtype, {{"x", table.size()}}, table.attributes.only({"unit"})};
  return in_memory({list, angles.read(whole_box(table), {}).memory()});
}

Numbers in_radians_by_first(const Numbers& angles, std::string unit, Index views) {
  if (unit.empty() && views > 0 && views < std::ssize(angles)) {
    const Numbers first(angles.begin(), angles.begin() + views);
    unit = in_radians(first, "") == first ? "radians" : "degrees";
  }
  return in_radians(angles, unit);
}

ScanSeries::ScanSeries(StoredArray whole, Index views_per_volume, Numbers angles,
                       const std::vector<Selection>& selections)
    : whole_(std::move(whole)),
      angles_(std::move(angles)),
      is_cut_(views_per_volume > 0),
      views_(views_per_volume) {
  const ArraySpec& spec = whole_.spec;
  const auto angle = spec.find_axis("angle");
  const auto t = spec.find_axis("t");
  if (!angle || (is_cut_ && (t || spec.extent(*angle) < views_))) {
    throw InputError(fmt::format(
        "views_per_volume needs one scan of {} views or more, with its angles, and this is {}",
        views_, describe(spec)));
  }
  // A folder's hint at the key is answered.
  std::erase_if(whole_.warnings, [](const std::string& warning) {
    return contains_word(warning, "views_per_volume");
  });
  if (!is_cut_) views_ = spec.extent(*angle);
  ArraySpec all{.axes = {{"t", t ? spec.extent(*t) : spec.extent(*angle) / views_}},
                .attributes = spec.attributes.only({"time"})};
  if (const Index left = spec.extent(*angle) % views_; left > 0)
    whole_.warnings.push_back(
        fmt::format("no volume takes its last {}, as each has {}", counted(left, "view"), views_));
  kept_ = ranges_of(all, selections)[0];
  times_ = picked(all, {kept_});
}

StoredArray ScanSeries::scan(Index t) const {
  const Range views{views_before(t), views_before(t) + views_};
  if (is_cut_) return part_along(whole_, "angle", views);
  StoredArray one = at_time(whole_, kept_.at(t));
  if (!angles_.empty())
    one.spec.attributes.set(attribute::angles,
                            Numbers(angles_.begin() + views.from, angles_.begin() + views.to));
  return one;
}

StoredArray ScanSeries::frames(const StoredArray& all, Index t) const {
  const auto own = all.spec.find_axis("t");
  const Index count = all_views() / views_;
  if (!own || (all.spec.rank() < 4 && has_plain_axes(all.spec))) return all;
  if (all.spec.extent(*own) == 1) return at_time(all, 0);
  if (all.spec.extent(*own) != count)
    throw InputError(fmt::format("it is {}, but its flats or darks are {}", counted(count, "scan"),
                                 describe(all.spec)));
  return at_time(all, kept_.at(t));
}

Index ScanSeries::all_views() const {
  return whole_.spec.extent(whole_.spec.find_axis(is_cut_ ? "angle" : "t").value_or(0)) *
         (is_cut_ ? 1 : views_);
}

}  // namespace lockstep::io
