#include "core/api/inputs/open.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/formats/zarr/store.hpp"
#include "core/io/scanners/scanners.hpp"
#include "core/io/series.hpp"
#include "core/stages/phantoms/patterns.hpp"
#include "core/stages/phantoms/samples.hpp"
#include "core/stages/phantoms/scans.hpp"
#include "core/verify/baseline/file.hpp"

namespace lockstep::io {
namespace {

StoredArray stored(const std::string& name, const Array& array) {
  return {name, array.spec(), source_of(array).read_box};
}

/// Makes each array's reads return its final spec, since formats name axes and add pixel sizes
/// after they have made the reader.
FileContents as_described(FileContents contents) {
  for (StoredArray& array : contents.arrays) {
    array.read = [spec = array.spec, read = array.read](const Box& box, const Monitor& monitor) {
      return Array(crop(spec, box), read(box, monitor).memory());
    };
  }
  return contents;
}

/// Simulates the scan named by NAME or NAME-VIEWSxROWSxCOLUMNS.
ct::SimulatedScan simulated_scan(const std::string& name) {
  Names kinds = ct::simulated_scans();
  kinds.emplace_back("ct-parallel");
  const auto kind = std::ranges::find_if(
      kinds, [&](const std::string& one) { return name == one || name.starts_with(one + "-"); });
  if (kind == kinds.end()) {
    std::ranges::copy(names_of(simulation::samples()), std::back_inserter(kinds));
    kinds.insert(kinds.end(), {"noise-SHAPE", "waves-SHAPE"});
    throw InputError(unknown_name("sample", name, kinds));
  }
  std::optional<ct::ScanSize> size;
  if (name != *kind) {
    Shape shape;
    for (const std::string& digits : split(name.substr(kind->size() + 1), 'x'))
      shape.push_back(parse_integer(digits).value_or(0));
    if (shape.size() != 3 || std::ranges::min(shape) < 1)
      throw InputError(
          fmt::format("sample:{} should give its views, rows and columns, as in sample:{}-90x3x96",
                      name, *kind));
    size = {shape[0], shape[1], shape[2]};
  }
  return *kind == "ct-parallel" ? ct::simulate_parallel_scan(size.value_or(ct::ScanSize()))
                                : ct::simulate_scan(*kind, size);
}

FileContents open_sample(const std::string& name) {
  if (const auto pattern = primitives::find_pattern(name)) {
    const auto read = [make = pattern->make](const Box& box, const Monitor&) {
      return crop(make(), box);
    };
    return {.format = "simulated data", .arrays = {{.spec = pattern->spec, .read = read}}};
  }
  const Names names = split(name, ':');
  if (const simulation::SimulatedDataset* sample =
          find_named(simulation::samples(), names.front())) {
    FileContents contents{.format = "simulated data"};
    for (const auto& [part, array] : sample->make()) {
      contents.arrays.push_back(stored(part, array));
      if (part != "data") contents.parts[part] = part;
    }
    contents.choose(names.size() > 1 ? names[1] : "data");
    return contents;
  }
  const auto [scan, flats, darks] = simulated_scan(name);
  return {.format = "simulated data",
          .arrays = {stored("scan", scan), stored("flats", flats), stored("darks", darks)},
          .main = "scan",
          .parts = {{"flats", "flats"}, {"darks", "darks"}}};
}

}  // namespace

Source open_array(const std::string& location) {
  const FileContents contents = open_data(location);
  const StoredArray& array = contents.main_array();
  return {array.spec,           array.read,      contents.file,
          contents.other_files, array.read_unit, array.buffer};
}

FileContents open_data(const std::string& location, const Path& folder,
                       const std::string& dataset) {
  std::error_code unreadable;
  const auto exists = [&](const std::string& path) {
    return std::filesystem::exists(folder / path, unreadable);
  };
  const auto open = [&](const std::string& path, const std::string& name) {
    const Path file = folder / path;
    const std::string& wanted = dataset.empty() ? name : dataset;
    if (zarr::is_store(file)) return as_described(open_file(file, wanted));
    if (const Path own = scanner_file_in(file); !own.empty())
      return as_described(open_file(own, wanted));
    if (exists(path) ? std::filesystem::is_directory(file, unreadable) : is_glob(file))
      return as_described(open_series(file, wanted));
    return is_baseline(file) ? baseline_contents(file, wanted)
                             : as_described(open_file(file, wanted));
  };
  if (exists(location)) return open(location, "");
  if (exists(location + ".cfl")) return open(location + ".cfl", "");  // BART omits the ending.
  constexpr std::string_view sample = "sample:";
  if (location.starts_with(sample)) return open_sample(location.substr(sample.size()));
  for (auto colon = location.rfind(':'); colon != std::string::npos && colon > 0;
       colon = location.rfind(':', colon - 1)) {
    const std::string path = location.substr(0, colon);
    if (exists(path) || is_glob(path)) return open(path, location.substr(colon + 1));
  }
  return open(location, "");
}

}  // namespace lockstep::io
