// Files are written with Data Exchange's dataset names at the root, together with the pipeline and
// the environment that made the array.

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
  write_attributes(data, spec);
  data.close();
}

void write_root(const Path& file, const ArraySpec& spec, const Extras& extras,
                const std::function<Object(const Object&)>& make_data, const Monitor& monitor) {
  Object root = create_file(file);
  root.set("creator", "Lockstep " + version());
  describe_dataset(make_data(root), spec);
  for (const auto& [part, frames] : extras.parts)
    describe_dataset(
        write_dataset(root, part == "flats" ? "data_white" : "data_dark", frames, {monitor.stop}),
        frames.spec());
  if (const std::vector<double>& angles = spec.attributes[attribute::angles]; !angles.empty()) {
    Object theta = write_dataset(root, "theta", array_of(angles, {std::ssize(angles)}), {});
    theta.set("units", "radians");
    theta.close();
  }
  if (!extras.pipeline.empty()) write_text(root, "pipeline", extras.pipeline).close();
  for (const auto& [name, value] : extras.environment)
    root.group("environment").set(name.c_str(), value);
  root.close();
}

}  // namespace

void write_exchange(const Path& file, const Array& array, const Extras& extras,
                    const Monitor& monitor) {
  write_root(
      file, array.spec(), extras,
      [&](const Object& root) { return write_dataset(root, "data", array, monitor); }, monitor);
}

Index write_exchange_header(const Path& file, const ArraySpec& spec, const Extras& extras) {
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
