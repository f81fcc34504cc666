// One dataset: its attributes, its elements, and what can be wrong with it.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/io/formats/hdf5.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"
#include "core/parallel.hpp"

namespace lockstep::io::hdf5 {
namespace {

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

void read_attributes(const Object& dataset, ArraySpec& spec) {
  const Names names = axis_names(dataset);
  const bool named = std::set(names.begin(), names.end()).size() == names.size() &&
                     names.size() == spec.axes.size() && std::ranges::count(names, "") == 0;
  const std::vector<double> spacing = dataset.numbers("spacing_mm");
  for (std::size_t i = 0; i < spec.axes.size(); ++i) {
    if (named) spec.axes[i].name = names[i];
    if (spacing.size() == spec.axes.size() && spacing[i] > 0) spec.axes[i].spacing = spacing[i];
  }
  spec.attributes.unit = join(dataset.texts("units"));
  if (spec.attributes.unit.empty()) spec.attributes.unit = join(dataset.texts("unit"));
  spec.attributes.geometry = join(dataset.texts("geometry"));
  if (const auto center = dataset.numbers("center"); center.size() == 1)
    spec.attributes.center = center[0];
  for (const std::string fact : beam_facts) {
    if (const auto value = dataset.numbers(("beam_" + fact).c_str());
        value.size() == 1 && std::isfinite(value[0]))
      spec.attributes.beam[fact] = value[0];
  }
  if (const auto grid = dataset.numbers("grid"); grid.size() == 2)
    spec.attributes.grid = Grid{grid[0], grid[1]};
}

Object layout_of(const Object& dataset) {
  return {H5Dget_create_plist(dataset.id()), "reading a layout"};
}

void read_dataset(const Path& file, const std::string& name, const ArraySpec& spec, const Box& box,
                  const Array& into, const Monitor& monitor) {
  const Object root = open_for_reading(file);
  const Object access(H5Pcreate(H5P_DATASET_ACCESS), "opening " + name);
  {
    const Object dataset = root.open(name);
    const Object type(H5Dget_type(dataset.id()), "reading a type");
    const haddr_t offset = H5Dget_offset(dataset.id());
    // In one piece, all cores can read it, which the library's lock would prevent.
    if (offset != HADDR_UNDEF && H5Dget_storage_size(dataset.id()) > 0 &&
        H5Tequal(type.id(), native_type(spec.dtype).id()) > 0)
      return laid_out([own = dataset.file()] { return plain_bytes(own); },
                      {spec, static_cast<Index>(offset)})
          .fill(box, into, monitor);
    // With no cache, only the wanted part of an uncompressed chunk is read.
    if (H5Pget_nfilters(layout_of(dataset).id()) == 0) H5Pset_chunk_cache(access.id(), 0, 0, 0);
  }
  parallel_ranges(
      std::ssize(into.memory().bytes()), Index{1} << 22, {monitor.stop},
      [&](Range bytes) { into.memory().slice(bytes.from, bytes.size()).prepare_for_writing(); });
  transfer({H5Dopen2(root.id(), name.c_str(), access.id()), "opening " + name}, box, into, false,
           monitor);
}

void require_filters(const Object& layout) {
  for (int i = 0; i < H5Pget_nfilters(layout.id()); ++i) {
    std::array<char, 80> title{};
    const H5Z_filter_t filter = H5Pget_filter2(layout.id(), i, nullptr, nullptr, nullptr,
                                               title.size() - 1, title.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    const std::map<int, std::string> known{
        {307, "bzip2"}, {32001, "Blosc"},     {32004, "LZ4"},   {32008, "bitshuffle"},
        {32013, "ZFP"}, {32015, "Zstandard"}, {32026, "Blosc2"}};
    throw InputError(fmt::format(
        "it needs the HDF5 filter {} ({}); name the folder of that plugin in HDF5_PLUGIN_PATH",
        filter, known.contains(filter) ? known.at(filter) : title.data()));
  }
}

void require_sources(const Object& dataset, const Object& layout, std::vector<Path>& files,
                     StoredArray& whole) {
  std::size_t count = 0;
  H5Pget_virtual_count(layout.id(), &count);
  std::set<std::pair<std::string, std::string>> sources;
  for (std::size_t i = 0; i < count; ++i) {
    const auto text = [&](const auto get) {
      std::string name(std::max<ssize_t>(0, get(layout.id(), i, nullptr, 0)), '\0');
      get(layout.id(), i, name.data(), name.size() + 1);
      return name;
    };
    sources.emplace(text(H5Pget_virtual_filename), text(H5Pget_virtual_dsetname));
  }
  for (const auto& [name, path] : sources) {
    if ((name + path).find("%b") != std::string::npos) continue;  // It takes as many as there are.
    Path file = name == "." ? dataset.file() : dataset.file().parent_path() / name;
    std::error_code absent;
    if (!std::filesystem::exists(file, absent))
      file = dataset.file().parent_path() / file.filename();
    if (!std::filesystem::exists(file, absent))
      throw InputError(fmt::format("it is a virtual dataset whose source {} is missing", name));
    naming(file, [&, &own = path] {
      const Object source = open_for_reading(file).open(own);
      auto array = open_dataset(file, source, own);
      if (!array || H5Pget_layout(layout_of(source).id()) == H5D_VIRTUAL) return;
      inspect(source, *array, files);
      whole.grain = array->grain;
      for (const std::string& warning : array->warnings)
        whole.warnings.push_back(
            fmt::format("its source {}: {}", file.filename().string(), warning));
    });
    files.push_back(file);
  }
}

void count_chunks(const Object& dataset, const Object& layout, StoredArray& array) {
  std::vector<hsize_t> chunk(array.spec.axes.size());
  H5Pget_chunk(layout.id(), array.spec.rank(), chunk.data());
  double all = 1;
  for (int axis = 0; axis < array.spec.rank(); ++axis)
    all *=
        std::ceil(static_cast<double>(array.spec.extent(axis)) / static_cast<double>(chunk[axis]));
  if (H5Pget_nfilters(layout.id()) > 0 && array.spec.rank() > 2 &&
      4 * static_cast<Index>(chunk[1]) > array.spec.extent(1))
    array.grain = Grain::frames;
  hsize_t written = 0;
  check(H5Dget_num_chunks(dataset.id(), Object(H5Dget_space(dataset.id()), "reading a shape").id(),
                          &written),
        "counting chunks");
  if (static_cast<double>(written) >= all) return;
  const std::string fact =
      fmt::format("only {} of its {:.0f} chunks were ever written", written, all);
  if (static_cast<double>(written) < all / 1000) throw InputError(fact);
  array.warnings.push_back(fact + "; the others read as its fill value");
}

}  // namespace

std::optional<StoredArray> open_dataset(const Path& file, const Object& dataset,
                                        const std::string& name) {
  if (H5Iget_type(dataset.id()) != H5I_DATASET) return std::nullopt;
  const Object space(H5Dget_space(dataset.id()), "reading the shape of " + name);
  const auto dtype = dtype_of(dataset);
  if (!dtype || H5Sget_simple_extent_type(space.id()) == H5S_NULL) return std::nullopt;
  ArraySpec spec = claimed_spec(*dtype, shape_of(dataset));
  read_attributes(dataset, spec);
  StoredArray array =
      filled_by(spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
        read_dataset(file, name, spec, box, into, monitor);
      });
  array.name = name;
  return array;
}

void inspect(const Object& dataset, StoredArray& array, std::vector<Path>& files) {
  files.push_back(dataset.file());
  if (array.spec.size() == 0) return;
  const Object layout = layout_of(dataset);
  require_filters(layout);
  const H5D_layout_t kind = H5Pget_layout(layout.id());
  if (kind == H5D_VIRTUAL) return require_sources(dataset, layout, files, array);
  if (H5Pget_external_count(layout.id()) > 0) return;
  const auto stored = static_cast<Index>(H5Dget_storage_size(dataset.id()));
  if (stored == 0)
    throw InputError(fmt::format("it has the shape of {}, but no data was ever written to it",
                                 describe(array.spec)));
  if (kind == H5D_CHUNKED) return count_chunks(dataset, layout, array);
  const auto width =
      static_cast<Index>(H5Tget_size(Object(H5Dget_type(dataset.id()), "reading a type").id()));
  require_room(array.spec, array.spec.size() * width,
               std::min(stored, plain_bytes(dataset.file()).size));
}

}  // namespace lockstep::io::hdf5
