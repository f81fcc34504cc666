// Any dataset, and the layout of Data Exchange: `data` beside `data_white`, `data_dark` and
// `theta`, each with the attributes `axes` and `units`. What we write follows it, at the root.

#include <algorithm>
#include <set>

#include "core/io/hdf5_object.hpp"
#include "core/io/source.hpp"
#include "core/tomography/stages.hpp"

namespace lockstep::io {
namespace {

using hdf5::Object;
using hdf5::open_for_reading;

/// Data Exchange calls the axes of frames theta (theta_white, theta_dark), y and x.
Names axis_names(const Object& dataset) {
  Names names = split(join(dataset.texts("axes"), ":"), ':');
  if (std::ranges::none_of(names,
                           [](const std::string& name) { return name.starts_with("theta"); })) {
    return names;
  }
  for (std::string& name : names) {
    if (name.starts_with("theta")) name = name == "theta" ? "angle" : "frame";
    if (name == "y") name = "row";
    if (name == "x") name = "column";
  }
  return names;
}

void read_attributes(const Object& dataset, StoredArray& array) {
  ArraySpec& spec = array.spec;
  const Names names = axis_names(dataset);
  array.named_axes = std::set(names.begin(), names.end()).size() == names.size() &&
                     names.size() == spec.axes.size() && !names[0].empty();
  const std::vector<double> spacing = dataset.numbers("spacing_mm");
  for (std::size_t i = 0; i < spec.axes.size(); ++i) {
    if (array.named_axes) spec.axes[i].name = names[i];
    if (spacing.size() == spec.axes.size() && spacing[i] > 0) spec.axes[i].spacing = spacing[i];
  }
  spec.attributes.unit = join(dataset.texts("units"));
  spec.attributes.geometry = join(dataset.texts("geometry"));
  if (const auto center = dataset.numbers("center"); center.size() == 1)
    spec.attributes.center = center[0];
}

/// Nothing if the name is not that of a dataset of numbers.
std::optional<StoredArray> open_dataset(const Path& file, const Object& root,
                                        const std::string& name) {
  const hid_t id = H5Dopen2(root.id(), name.c_str(), H5P_DEFAULT);
  if (id < 0) return std::nullopt;
  const Object dataset(id, "opening " + name);
  const Object space(H5Dget_space(id), "reading the shape of " + name);
  const auto dtype = hdf5::dtype_of(dataset);
  if (!dtype || H5Sget_simple_extent_type(space.id()) == H5S_NULL) return std::nullopt;

  StoredArray array{.name = name, .spec = {*dtype, unnamed_axes(hdf5::shape_of(dataset)), {}}};
  read_attributes(dataset, array);
  array.read = [file, name, spec = array.spec](const Box& box, const Monitor& monitor) {
    const Object again = open_for_reading(file);
    const Array part(crop(spec, box));
    hdf5::transfer({H5Dopen2(again.id(), name.c_str(), H5P_DEFAULT), "opening " + name}, box, part,
                   false, monitor);
    return part;
  };
  return array;
}

void find_parts(FileContents& contents) {
  if (Path(contents.main).filename() != "data") return;
  const Path group = Path(contents.main).parent_path();
  for (const auto& [part, name] :
       {std::pair("flats", "data_white"), {"darks", "data_dark"}, {"angles", "theta"}}) {
    if (find_named(contents.arrays, (group / name).string())) contents.parts[part] = group / name;
  }
  StoredArray& scan = *find_named(contents.arrays, contents.main);
  if (group.string().starts_with("exchange")) {
    contents.format = "HDF5, Data Exchange";
    if (scan.named_axes || scan.spec.rank() != 3) return;
    name_axes(scan, tomography::scan_axes(3));  // The standard's default order.
  }
}

FileContents open_hdf5(const Path& file, const std::string& dataset) {
  const Object root = open_for_reading(file);
  const std::string wanted = Path(dataset).relative_path();
  Names names = root.links();
  // A listing does not follow links to groups, but a name may lead through one.
  if (!wanted.empty() && std::ranges::count(names, wanted) == 0) names.push_back(wanted);

  FileContents contents{.format = "HDF5", .main = wanted};
  for (const std::string& name : names) {
    if (auto array = open_dataset(file, root, name)) contents.arrays.push_back(std::move(*array));
  }
  if (contents.arrays.empty()) throw InputError("it holds no array of numbers");
  if (!wanted.empty() && !find_named(contents.arrays, wanted)) {
    throw InputError(unknown_name("array", wanted, names_of(contents.arrays)));
  }
  for (const char* usual : {"exchange/data", "data"}) {
    if (contents.main.empty() && find_named(contents.arrays, usual)) contents.main = usual;
  }
  if (contents.main.empty() && contents.arrays.size() == 1) contents.main = contents.arrays[0].name;
  find_parts(contents);
  return contents;
}

Array array_of(const std::vector<double>& values, const Shape& shape) {
  Array array({DType::float64, unnamed_axes(shape), {}});
  std::ranges::copy(values, array.writable<double>().begin());
  return array;
}

void write_hdf5(const Path& file, const Array& array, const Monitor& monitor) {
  hdf5::prepare();
  Object root(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "creating it");
  root.set("creator", "Lockstep " + version());
  const ArraySpec& spec = array.spec();
  const Attributes& attributes = spec.attributes;

  Object data = write_dataset(root, "data", array, monitor);
  if (spec.rank() > 0) data.set("axes", join(names_of(spec.axes), ":"));
  if (!attributes.unit.empty()) data.set("units", attributes.unit);
  if (!attributes.geometry.empty()) data.set("geometry", attributes.geometry);
  if (attributes.center) data.set("center", array_of({*attributes.center}, {}));
  if (const auto& grid = attributes.grid)
    data.set("grid", array_of({grid->first, grid->step}, {2}));
  std::vector<double> spacing(spec.axes.size());
  std::ranges::transform(spec.axes, spacing.begin(), &Axis::spacing);
  if (std::ranges::count(spacing, 0) < spec.rank())
    data.set("spacing_mm", array_of(spacing, {spec.rank()}));
  data.close();

  if (!attributes.angles.empty()) {
    Object theta = write_dataset(root, "theta",
                                 array_of(attributes.angles, {std::ssize(attributes.angles)}), {});
    theta.set("units", "radians");
    theta.close();
  }
  root.close();
}

}  // namespace

Format hdf5_format() {
  return {"HDF5", {".h5", ".hdf5", ".hdf", ".nxs"}, open_hdf5, write_hdf5, true};
}

}  // namespace lockstep::io
