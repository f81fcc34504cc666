// Data Exchange's names, at the root, with the pipeline and the environment that made the array.

#include <algorithm>

#include "core/io/formats/hdf5.hpp"

namespace lockstep::io::hdf5 {
namespace {

Array array_of(const std::vector<double>& values, const Shape& shape) {
  Array array({DType::float64, unnamed_axes(shape), {}});
  std::ranges::copy(values, array.writable<double>().begin());
  return array;
}

void describe_dataset(Object data, const ArraySpec& spec) {
  const Attributes& attributes = spec.attributes;
  if (spec.rank() > 0) data.set("axes", join(names_of(spec.axes), ":"));
  if (!attributes.unit.empty()) data.set("units", attributes.unit);
  if (!attributes.geometry.empty()) data.set("geometry", attributes.geometry);
  if (attributes.center) data.set("center", array_of({*attributes.center}, {}));
  for (const auto& [fact, value] : attributes.beam)
    data.set(("beam_" + fact).c_str(), array_of({value}, {}));
  if (const auto& grid = attributes.grid)
    data.set("grid", array_of({grid->first, grid->step}, {2}));
  std::vector<double> spacing(spec.axes.size());
  std::ranges::transform(spec.axes, spacing.begin(), &Axis::spacing);
  if (std::ranges::count(spacing, 0) < spec.rank())
    data.set("spacing_mm", array_of(spacing, {spec.rank()}));
  data.close();
}

void write_root(const Path& file, const ArraySpec& spec, const Extras& extras,
                const std::function<Object(const Object&)>& make_data, const Monitor& monitor) {
  prepare();
  Object root(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "creating it");
  root.set("creator", "Lockstep " + version());
  describe_dataset(make_data(root), spec);
  for (const auto& [part, frames] : extras.parts)
    describe_dataset(
        write_dataset(root, part == "flats" ? "data_white" : "data_dark", frames, {monitor.stop}),
        frames.spec());
  if (const std::vector<double>& angles = spec.attributes.angles; !angles.empty()) {
    Object theta = write_dataset(root, "theta", array_of(angles, {std::ssize(angles)}), {});
    theta.set("units", "radians");
    theta.close();
  }
  if (!extras.pipeline.empty()) write_text(root, "pipeline", extras.pipeline).close();
  for (const auto& [name, value] : extras.environment)
    root.group("environment").set(name.c_str(), valid_utf8(value));
  root.close();
}

}  // namespace

void write_exchange(const Path& file, const Array& array, const Extras& extras,
                    const Monitor& monitor) {
  write_root(
      file, array.spec(), extras,
      [&](const Object& root) { return write_dataset(root, "data", array, monitor); }, monitor);
}

Index lay_out_exchange(const Path& file, const ArraySpec& spec, const Extras& extras) {
  Index offset = 0;
  const auto make_data = [&](const Object& root) {
    Object data = reserve_dataset(root, "data", spec);
    offset = static_cast<Index>(H5Dget_offset(data.id()));
    return data;
  };
  write_root(file, spec, extras, make_data, {});
  return offset;
}

}  // namespace lockstep::io::hdf5
