#include "core/api/convert.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/api/inputs/open.hpp"
#include "core/api/inputs/raw_kspace.hpp"
#include "core/api/inputs/scan_series.hpp"
#include "core/io/angles.hpp"
#include "core/io/retype.hpp"
#include "core/io/selected.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"
#include "core/pipeline/pipeline.hpp"
#include "core/stages/ct/scan_spec.hpp"

namespace lockstep::api {
namespace {

Array read_selected(const io::StoredArray& array, const Path& file,
                    const std::vector<Selection>& selections, const Monitor& monitor) {
  const io::StoredArray part = io::picked(array, io::ranges_of(array.spec, selections));
  return {part.spec, io::watched(part, file).read(monitor).memory()};
}

Array unchanged_as(const Array& array, DType type, const Path& to, const Monitor& monitor) {
  const auto same = io::retyped_exactly(array, type);
  if (!same && io::format_to_write(to).holds_any_type) {
    monitor.warn(fmt::format("{}: {}", to.string(), io::plain_tiff_warning(array.spec().dtype)));
    return array;
  }
  if (!same) {
    throw InputError(
        fmt::format("cannot write {}: its format holds {}, which would change these {} values; "
                    ".h5 and .npy keep them",
                    to.string(), name_of(type), name_of(array.spec().dtype)));
  }
  if (type != array.spec().dtype)
    monitor.warn(fmt::format("{}: {} has no {}; the same values are stored as {}", to.string(),
                             io::format_to_write(to).holds_any_type ? "ImageJ" : "its format",
                             name_of(array.spec().dtype), name_of(type)));
  return *same;
}

/// Gives a 4-D scan the axes that a run would, so that its angles and rows can be told.
void name_series_axes(io::FileContents& contents, io::StoredArray& array) {
  const io::StoredArray* angles = contents.part("angles");
  const io::StoredArray* flats = contents.part("flats");
  if (!angles ||
      !io::is_plain_series(array.spec, angles->spec.size(), flats ? &flats->spec : nullptr))
    return;
  io::name_axes(array, ct::scan_axes(4));
  const Names names{"t", "frame", "row", "column"};
  for (const auto& [role, name] : contents.parts) {
    io::StoredArray* frames = find_named(contents.arrays, name);
    const int rank = frames && (role == "flats" || role == "darks") ? frames->spec.rank() : 0;
    if (rank >= 2 && rank <= 4 && io::has_plain_axes(frames->spec))
      io::name_axes(*frames, {names.end() - rank, names.end()});
  }
}

/// Says what stays behind.
Arrays carry_parts(const io::FileContents& contents, io::StoredArray& scan, bool keeps_parts,
                   const std::vector<Selection>& selections, const Monitor& monitor) {
  Arrays parts;
  Names left;
  for (const std::string& role : scan_parts()) {
    const io::StoredArray* part = contents.part(role);
    if (!part) continue;
    const auto views = scan.spec.find_axis("angle");
    bool carried = role != "angles" && keeps_parts;
    if (carried)
      parts[role] =
          read_selected(*part, contents.file, selections, {monitor.stop, {}, monitor.on_print});
    if (role == "angles" && views && scan.spec.extent(*views) == part->spec.size()) {
      try {
        scan.spec.attributes.set(attribute::angles, io::read_angles(*part, ""));
        carried = keeps_parts;
      } catch (const InputError&) {
        carried = false;  // With no unit, they could not be stored as radians.
      }
    }
    if (!carried && role != "angles" && part->spec.size() == 1) {
      monitor.warn(fmt::format("{}: its {} are one level, so give the copy --input {}={:g}",
                               contents.file.string(), role, role,
                               part->read(whole_box(part->spec), {}).at(0)));
    } else if (!carried) {
      left.push_back(fmt::format("{} (:{})", role, part->name));
    }
  }
  if (io::is_raw_kspace(contents, scan) && find_named(contents.arrays, "calibration"))
    left.emplace_back("calibration scan (:calibration)");
  if (!left.empty())
    monitor.warn(fmt::format("{}: convert its {} separately", contents.file.string(), join(left)));
  return parts;
}

ArraySpec convert_file(const std::string& from, const Path& to,
                       const std::vector<Selection>& selections, io::Outputs& outputs,
                       const Monitor& monitor) {
  io::FileContents contents = io::open_data(from);
  io::StoredArray array = contents.main_array();
  outputs.protect(contents);
  // Formats for images have fixed places for the axes of space, as stages do.
  if (!array.stage_order.empty() &&
      std::ranges::count(Names{"TIFF", "NIfTI", "PNG"}, io::format_to_write(to).name) > 0)
    array = io::transposed(array, std::vector(array.stage_order));
  name_series_axes(contents, array);
  io::require_axes(array.spec, selections);
  const ArraySpec spec = picked(array.spec, io::ranges_of(array.spec, selections));
  DType type = outputs.reserve_array(to, spec);
  const io::Format& format = io::format_to_write(to);
  if (array.read_sparse && format.write_sparse && selections.empty()) {
    SparseMatrix matrix = array.read_sparse(monitor.part(0, 2));
    if (format.name == "MATLAB")
      type = in_precision(type, DType::float64);  // MATLAB's sparse matrices are always double.
    matrix.values = unchanged_as(matrix.values, type, to, monitor);
    matrix.spec.dtype = type;
    outputs.write(to,
                  [&](const Path& path) { format.write_sparse(path, matrix, monitor.part(1, 2)); });
    return matrix.spec;
  }
  io::Extras extras{.environment = host_environment(), .exact = true};
  const io::StoredArray* views = contents.part("scan");
  if (!views || views->name == array.name)
    extras.parts = carry_parts(contents, array, format.keeps_parts, selections, monitor);
  io::StoredArray part = io::picked(array, io::ranges_of(array.spec, selections));
  if (io::is_raw_kspace(contents, array)) io::correct_voxels(part.spec, array.spec, selections);
  if (format.write_store) {
    const Source selected = io::watched(part, contents.file);
    outputs.write(to, selected, monitor, extras);
    return selected.spec;
  }
  const Array values =
      unchanged_as(read_selected(part, contents.file, {}, monitor.part(0, 2)), type, to, monitor);
  outputs.write(to, values, monitor.part(1, 2), extras);
  return values.spec();
}

}  // namespace

ConvertResult convert(const Context& context, const ConvertRequest& request) {
  Publication publication({}, {});
  const ArraySpec spec = convert_file(request.input, request.output, request.select,
                                      publication.outputs, context.monitor("converting"));
  return {publication.commit(
              context, {.text = fmt::format("{}: {}\n", request.output.string(), describe(spec))}),
          spec};
}

}  // namespace lockstep::api
