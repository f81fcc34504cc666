// BART's pair of files: NAME.hdr lists the dimensions, and NAME.cfl holds complex64 values with the
// first index fastest.

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/stamp.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// The meanings that BART's mri.h gives its dimensions. The first three are spatial.
constexpr std::array<std::string_view, 16> dimension_names{
    "",          "",      "",  "coil", "map",   "echo",  "coefficient", "coefficient2",
    "iteration", "shift", "t", "t2",   "level", "slice", "average",     "batch"};
constexpr int space_dimensions = 3;

/// Names the axes. The spatial ones that are longer than one get the last names of z, y and x.
/// Stages get all other axes before the spatial ones, as with any other format.
void name_dimensions(StoredArray& array) {
  ArraySpec& spec = array.spec;
  const int space = std::min(space_dimensions, spec.rank());
  std::vector<int> order(spec.axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::reverse(order.end() - space, order.end());
  std::stable_partition(order.end() - space, order.end(),
                        [&](int axis) { return spec.extent(axis) == 1; });
  Numbers used;
  for (int back = space; back > 0; --back) {
    const int axis = order.end()[-back];
    spec.axes[axis].name = std::string(1, " xyz"[back]);
    if (spec.extent(axis) > 1) used.push_back(axis);
  }
  for (int axis = space; axis < std::min<Index>(spec.rank(), std::ssize(dimension_names)); ++axis)
    spec.axes[axis].name = dimension_names.at(axis);
  spec.attributes.set(attribute::bart_dimensions, used);
  if (spec.rank() > space_dimensions) array.stage_order = order;
}

/// The BART dimension that each axis is written to. An array with default axis names keeps its
/// index order.
std::vector<int> dimensions_for(const ArraySpec& spec) {
  std::vector<int> places(spec.axes.size(), -1);
  const Numbers& origins = spec.attributes[attribute::bart_dimensions];
  const bool named = !origins.empty() || spec.attributes.has("time") ||
                     names_of(spec.axes) != names_of(unnamed_axes(spec.shape()));
  std::vector<int> space;
  for (int axis = 0; named && axis < spec.rank(); ++axis) {
    const std::string& name = spec.axes[axis].name;
    const auto* known =
        std::ranges::find(dimension_names, name == "c" && !spec.find_axis("coil") ? "coil" : name);
    if (known != dimension_names.end() && !name.empty()) {
      places[axis] = static_cast<int>(known - dimension_names.begin());
    } else if (spec.extent(axis) > 1 || origins.empty()) {
      space.push_back(axis);
    }
  }
  const auto is_of_space = [](double place) { return place == 0 || place == 1 || place == 2; };
  const bool as_read = origins.size() == space.size() &&
                       std::ranges::all_of(origins, is_of_space) &&
                       std::ranges::adjacent_find(origins, std::greater_equal()) == origins.end();
  if (named && std::ssize(space) <= space_dimensions) {
    for (std::size_t i = 0; i < space.size(); ++i)
      places[space[i]] = as_read ? static_cast<int>(origins[i]) : static_cast<int>(i);
  } else if (std::ranges::count(places, -1) == spec.rank()) {
    std::iota(places.begin(), places.end(), 0);
  } else {
    throw InputError(
        fmt::format("BART has three dimensions of space, and no place for the other axes of {}",
                    describe(spec)));
  }
  return places;
}

FileContents open_bart(const Path& file, const std::string& dataset) {
  const Path header = Path(file).replace_extension(".hdr");
  const Path data = file == header ? Path(file).replace_extension(".cfl") : file;
  std::string text =
      naming(header.filename(), [&] { return plain_bytes(header).text(0, 1 << 16); });
  if (!text.starts_with('#') && file == header && text.size() >= 348)
    return nifti_formats().front().open(file, dataset);  // A NIfTI header can have this ending too.
  std::erase(text, '\r');
  const Names lines = split(text, '\n');
  const auto title = std::ranges::find(lines, "# Dimensions");
  if (lines.end() - title < 2)
    throw InputError(header.filename().string() + " lists no dimensions, as BART's header would");
  Shape shape;
  for (const std::string& digits : split(title[1], ' ')) {
    if (!digits.empty() && shape.emplace_back(parse_integer(digits).value_or(0)) < 1)
      throw InputError(
          fmt::format("{} has the dimension '{}'", header.filename().string(), digits));
  }
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  std::ranges::reverse(shape);
  const ArraySpec spec = claimed_spec(DType::complex64, shape);
  const auto open = [data] { return naming(data.filename(), [&] { return plain_bytes(data); }); };
  if (open().size > spec.bytes())
    throw InputError(
        fmt::format("its header says {} bytes, but the data is {}", spec.bytes(), open().size));
  StoredArray array = column_major(laid_out(open, {spec}));
  name_dimensions(array);
  watch(array, {FileStamp(header), FileStamp(data)});
  return {.format = "BART", .other_files = {header, data}, .arrays = {array}};
}

void write_bart(const Path& file, const Array& array, const Extras& /*extras*/,
                const Monitor& monitor) {
  std::vector<int> order(array.spec().axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [places = dimensions_for(array.spec())](int axis) { return places[axis]; });
  FileWriter writer(file);
  writer.write(transpose(array, order).memory().bytes(), monitor);
  writer.close();
}

DType bart_holds(const ArraySpec& spec) {
  if (spec.rank() > 16) throw InputError("BART has at most 16 dimensions");
  return DType::complex64;
}

Format::Sidecar bart_header(const Path& file, ArraySpec spec, const Path& /*written*/) {
  if (lower_case(file.extension()) != ".cfl") throw InputError("name BART's pair by its .cfl file");
  Shape sizes{1};
  for (int axis = 0; const int place : dimensions_for(spec)) {
    sizes.resize(std::max<Index>(std::ssize(sizes), place + 1), 1);
    if (place >= 0) sizes[place] = spec.extent(axis);
    ++axis;
  }
  return {Path(file).replace_extension(".hdr"),
          fmt::format("# Dimensions\n{}\n", fmt::join(sizes, " "))};
}

}  // namespace

Format bart_format() {
  return {.name = "BART",
          .endings = {".cfl", ".hdr"},
          .open = open_bart,
          .write = write_bart,
          .holds = bart_holds,
          .sidecar = bart_header};
}

}  // namespace lockstep::io
