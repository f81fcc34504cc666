#include "core/io/formats/nifti_geometry.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/array/placement.hpp"
#include "core/io/file.hpp"

namespace lockstep::io::nifti {
namespace {

using NiftiAffine = nifti_dmat44;

/// The names of NIfTI's transform codes, from code 1.
constexpr std::array<std::string_view, 5> spaces{"scanner", "aligned", "talairach", "mni",
                                                 "template"};

struct TimeUnit {
  int code;
  std::string_view name;
  double factor;
};
constexpr std::array<TimeUnit, 6> time_units{{{NIFTI_UNITS_SEC, "s", 1},
                                              {NIFTI_UNITS_MSEC, "s", 1e-3},
                                              {NIFTI_UNITS_USEC, "s", 1e-6},
                                              {NIFTI_UNITS_HZ, "Hz", 1},
                                              {NIFTI_UNITS_PPM, "ppm", 1},
                                              {NIFTI_UNITS_RADS, "rad/s", 1}}};

std::string space_of(int code) {
  return std::string(spaces.at(code <= std::ssize(spaces) ? code - 1 : 1));
}

int code_of(const std::string& space) {
  const auto* found = std::ranges::find(spaces, space);
  return found == spaces.end() ? NIFTI_XFORM_ALIGNED_ANAT
                               : static_cast<int>(found - spaces.begin()) + 1;
}

Vec column_of(const NiftiAffine& affine, int i) {
  return {affine.m[0][i], affine.m[1][i], affine.m[2][i]};
}

void set_column(NiftiAffine& affine, int i, Vec column) {
  affine.m[0][i] = column.x;
  affine.m[1][i] = column.y;
  affine.m[2][i] = column.z;
}

double length_of(Vec vec) { return std::sqrt(vec.dot(vec)); }

/// Scales a transform to millimetres. Returns nothing unless its code is set and it is invertible.
std::optional<NiftiAffine> usable(NiftiAffine affine, int code, double millimetres) {
  for (int i = 0; i < 4; ++i) set_column(affine, i, column_of(affine, i) * millimetres);
  const double volume = column_of(affine, 0).cross(column_of(affine, 1)).dot(column_of(affine, 2));
  const bool sound = std::isnormal(volume) && std::isfinite(length_of(column_of(affine, 3)));
  return code > 0 && sound ? std::optional(affine) : std::nullopt;
}

bool are_alike(const NiftiAffine& a, const NiftiAffine& b) {
  for (int i = 0; i < 4; ++i) {
    const double scale =
        i < 3 ? 1e-4 * length_of(column_of(a, i)) : 1e-3 * length_of(column_of(a, 0));
    if (length_of(column_of(a, i) - column_of(b, i)) > scale) return false;
  }
  return true;
}

NiftiAffine qform_of(const nifti_2_header& h) {
  return nifti_quatern_to_dmat44(h.quatern_b, h.quatern_c, h.quatern_d, h.qoffset_x, h.qoffset_y,
                                 h.qoffset_z, std::abs(h.pixdim[1]), std::abs(h.pixdim[2]),
                                 std::abs(h.pixdim[3]), h.pixdim[0] < 0 ? -1 : 1);
}

/// The sform has priority, as in nibabel and FSL. A qform that differs is kept as the map from the
/// sform's space to its own.
void read_place(const nifti_2_header& header, double millimetres, std::span<Axis* const> axes,
                ArraySpec& spec) {
  NiftiAffine rows{};
  for (int i = 0; i < 4; ++i)
    set_column(rows, i, {header.srow_x[i], header.srow_y[i], header.srow_z[i]});
  rows.m[3][3] = 1;
  const auto sform = usable(rows, header.sform_code, millimetres);
  const auto qform = usable(qform_of(header), header.qform_code, millimetres);
  const auto affine = sform ? sform : qform;
  if (!affine) return;
  set_origin(spec, column_of(*affine, 3));
  spec.attributes.set(attribute::space, space_of(sform ? header.sform_code : header.qform_code));
  for (int i = 0; i < std::min<Index>(3, std::ssize(axes)); ++i) {
    const Vec step = column_of(*affine, i);
    // Some programs set the sform and leave the sizes at 1.
    const bool unset =
        std::abs(header.pixdim[i + 1]) == 1 && std::abs(length_of(step) / millimetres - 1) > 1e-4;
    if (unset) axes[i]->spacing = length_of(step);
    set_direction(spec, axes[i]->name, step * (1 / (axes[i]->spacing > 0 ? axes[i]->spacing : 1)));
  }
  if (!sform || !qform || (are_alike(*sform, *qform) && header.sform_code == header.qform_code))
    return;
  spec.attributes.set(attribute::other_space, space_of(header.qform_code));
  if (are_alike(*sform, *qform)) return;
  const NiftiAffine way = nifti_dmat44_mul(*qform, nifti_dmat44_inverse(*sform));
  Numbers numbers(12);
  for (int i = 0; i < 12; ++i) numbers[i] = way.m[i / 4][i % 4];
  spec.attributes.set(attribute::to_other_space, numbers);
}

void read_time(const nifti_2_header& header, ArraySpec& spec) {
  const auto* unit =
      std::ranges::find(time_units, XYZT_TO_TIME(header.xyzt_units), &TimeUnit::code);
  const bool stated = unit != time_units.end();
  const double factor = stated ? unit->factor : 1;
  spec.attributes.set(attribute::time_start, header.toffset * factor);
  if (!(header.pixdim[4] > 0) || (!stated && header.pixdim[4] == 1)) return;
  spec.attributes.set(attribute::time_step, header.pixdim[4] * factor);
  if (stated) spec.attributes.set(attribute::time_unit, std::string(unit->name));
}

/// The voxel-to-world matrix. An axis that has no direction is given one at right angles to the
/// others.
std::optional<NiftiAffine> affine_of(const ArraySpec& spec, const nifti_2_header& header) {
  const auto origin = origin_of(spec);
  if (!origin) return std::nullopt;
  std::array<std::optional<Vec>, 3> directions;
  for (int i = 0; i < std::min(3, spec.rank()); ++i)
    directions.at(i) = direction_of(spec, spec.axes.end()[-1 - i].name);
  NiftiAffine affine{};
  for (int i = 0; i < 3; ++i) {
    if (!directions.at(i)) {
      const Vec a = directions.at((i + 1) % 3).value_or(Vec{0.36, 0.48, 0.8});
      const Vec normal = a.cross(directions.at((i + 2) % 3).value_or(Vec{0.8, -0.36, 0.48}));
      directions.at(i) = normal * (1 / length_of(normal));
    }
    set_column(
        affine, i,
        directions.at(i).value_or(Vec{}) * (header.pixdim[i + 1] > 0 ? header.pixdim[i + 1] : 1));
  }
  set_column(affine, 3, *origin);
  affine.m[3][3] = 1;
  return usable(affine, 1, 1);
}

void write_place(const ArraySpec& spec, nifti_2_header& header) {
  const auto affine = affine_of(spec, header);
  if (!affine) return;
  header.sform_code = code_of(spec.attributes[attribute::space]);
  for (int i = 0; i < 4; ++i) {
    header.srow_x[i] = affine->m[0][i];
    header.srow_y[i] = affine->m[1][i];
    header.srow_z[i] = affine->m[2][i];
  }
  NiftiAffine qform = *affine;
  if (const Numbers& numbers = spec.attributes[attribute::to_other_space]; numbers.size() == 12) {
    NiftiAffine way = qform;
    for (int i = 0; i < 12; ++i) way.m[i / 4][i % 4] = numbers[i];
    qform = nifti_dmat44_mul(way, qform);
  }
  std::array<double, 10> q{};
  nifti_dmat44_to_quatern(qform, q.data(), &q[1], &q[2], &q[3], &q[4], &q[5], nullptr, nullptr,
                          nullptr, &q[9]);
  header.quatern_b = q[0];
  header.quatern_c = q[1];
  header.quatern_d = q[2];
  header.qoffset_x = q[3];
  header.qoffset_y = q[4];
  header.qoffset_z = q[5];
  header.pixdim[0] = q[9];
  // A qform cannot hold a shear, and a wrong qform is worse than none.
  const std::string& other = spec.attributes[attribute::other_space];
  if (are_alike(qform, qform_of(header)))
    header.qform_code = other.empty() ? header.sform_code : code_of(other);
}

}  // namespace

void read_geometry(const nifti_2_header& header, ArraySpec& spec) {
  std::vector<Axis*> axes;
  for (auto axis = spec.axes.rbegin(); axis != spec.axes.rend(); ++axis) {
    if (axis->name != colour_axis) axes.push_back(&*axis);
  }
  const int unit = XYZT_TO_SPACE(header.xyzt_units);
  const double millimetres =
      unit == NIFTI_UNITS_METER ? 1e3 : (unit == NIFTI_UNITS_MICRON ? 1e-3 : 1);
  // A file with no unit and voxel sizes of 1 does not state its spacing.
  bool known = unit != NIFTI_UNITS_UNKNOWN;
  for (Index i = 1; i <= std::min<Index>(std::ssize(axes), 3); ++i)
    known = known || header.pixdim[i] != 1;
  for (Index i = 0; known && i < std::min<Index>(std::ssize(axes), 3); ++i) {
    if (std::isfinite(header.pixdim[i + 1]))
      axes[i]->spacing = millimetres * std::abs(header.pixdim[i + 1]);
  }
  read_place(header, millimetres, axes, spec);
  if (axes.size() > 3) read_time(header, spec);
}

nifti_2_header geometry_of(const ArraySpec& spec) {
  nifti_2_header header{};
  for (int i = 0; i < 8; ++i) header.pixdim[i] = 1;
  std::array<double, 3> sizes{0, 0, 0};
  for (int i = 0; i < 3; ++i) {
    const Axis axis = i < spec.rank() ? spec.axes.end()[-1 - i] : Axis{};
    sizes.at(i) = axis.spacing == 0 && axis.size == 1
                      ? spec.attributes[attribute::thickness].value_or(0)
                      : axis.spacing;
  }
  // One unit serves all three sizes, and readers take a size of 0 for 1. So if any is unknown, the
  // unit is too.
  const auto used = std::span(sizes).first(std::min(3, spec.rank()));
  const Index unknown = std::ranges::count(used, 0);
  for (int i = 0; i < 3 && unknown < std::ssize(used); ++i)
    header.pixdim[i + 1] = i < spec.rank() || sizes.at(i) > 0 ? sizes.at(i) : 1;
  if (unknown == 0) header.xyzt_units = NIFTI_UNITS_MM;
  write_place(spec, header);

  const auto step = spec.attributes[attribute::time_step];
  if (spec.rank() < 4 || spec.axes.end()[-4].name != "t" || !step || *step <= 0) return header;
  header.pixdim[4] = *step;
  header.toffset = spec.attributes[attribute::time_start].value_or(0);
  const auto* unit =
      std::ranges::find(time_units, spec.attributes[attribute::time_unit], &TimeUnit::name);
  if (unit != time_units.end()) header.xyzt_units |= unit->code;
  return header;
}

}  // namespace lockstep::io::nifti
