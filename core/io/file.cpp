#include "core/io/file.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/beams/sample.hpp"
#include "core/io/baseline_file.hpp"
#include "core/io/format.hpp"
#include "core/io/series.hpp"
#include "core/primitives/sample.hpp"
#include "core/simulation/sample.hpp"

namespace lockstep::io {
namespace {

StoredArray stored(const std::string& name, const Array& array) {
  return {name, array.spec(), source_of(array).read_box};
}

/// Formats name axes and add pixel sizes after they have made an array's reader.
FileContents as_described(FileContents contents) {
  for (StoredArray& array : contents.arrays) {
    array.read = [spec = array.spec, read = array.read](const Box& box, const Monitor& monitor) {
      return Array(crop(spec, box), read(box, monitor).memory());
    };
  }
  return contents;
}

/// NAME, or NAME-VIEWSxROWSxCOLUMNS
tomography::SimulatedScan simulated_scan(const std::string& name) {
  Names kinds = beams::simulated_scans();
  kinds.emplace_back("ct-parallel");
  const auto kind = std::ranges::find_if(
      kinds, [&](const std::string& one) { return name == one || name.starts_with(one + "-"); });
  if (kind == kinds.end()) {
    std::ranges::copy(names_of(simulation::samples()), std::back_inserter(kinds));
    kinds.insert(kinds.end(), {"noise-SHAPE", "waves-SHAPE"});
    throw InputError(unknown_name("sample", name, kinds));
  }
  std::optional<tomography::ScanSize> size;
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
  return *kind == "ct-parallel"
             ? tomography::simulate_parallel_scan(size.value_or(tomography::ScanSize()))
             : beams::simulate_scan(*kind, size);
}

FileContents open_sample(const std::string& name) {
  if (const auto pattern = primitives::find_pattern(name)) {
    const auto read = [make = pattern->make](const Box& box, const Monitor&) {
      return crop(make(), box);
    };
    return {.format = "simulated data", .arrays = {{.spec = pattern->spec, .read = read}}};
  }
  const Names names = split(name, ':');
  if (const simulation::Sample* sample = find_named(simulation::samples(), names.front())) {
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

void FileContents::choose(const std::string& name) {
  if (problems.contains(name) && !parts.contains(name)) throw InputError(problems.at(name));
  if (!main.empty()) return;
  main = name.empty() && arrays.size() == 1 && problems.empty() ? arrays[0].name : name;
  if (name.empty() || find_named(arrays, name)) return;
  if (arrays.size() == 1 && arrays[0].name.empty())
    throw InputError(fmt::format("it holds one array with no name, so no '{}'", name));
  throw InputError(unknown_name("array", name, names_of(arrays)));
}

const StoredArray& FileContents::main_array() const {
  if (const StoredArray* array = find_named(arrays, main)) return *array;
  constexpr std::size_t most_listed = 20;
  std::vector<const StoredArray*> largest;
  largest.reserve(arrays.size());
  for (const StoredArray& array : arrays) largest.push_back(&array);
  std::ranges::stable_sort(largest, std::greater(),
                           [](const StoredArray* array) { return array->spec.size(); });
  Names listed;
  for (const StoredArray* array : std::span(largest).first(std::min(most_listed, largest.size())))
    listed.push_back(
        fmt::format("{} ({})", array->name,
                    fmt::join(array->spec.rank() > 0 ? array->spec.shape() : Shape{1}, "x")));
  for (const auto& [name, cause] : problems) listed.push_back(name + " (which cannot be read)");
  if (arrays.size() > most_listed) listed.emplace_back("and smaller ones that lockstep info lists");
  throw InputError(fmt::format("{0} holds several arrays; name one as {0}:NAME, from {1}",
                               file.string(), join(listed)));
}

const StoredArray* FileContents::part(const std::string& role) const {
  if (problems.contains(role))
    throw InputError(fmt::format("{}: {}", file.string(), problems.at(role)));
  const StoredArray* array = parts.contains(role) ? find_named(arrays, parts.at(role)) : nullptr;
  return array && array->spec.size() > 0 ? array : nullptr;
}

Source open_array(const std::string& location) {
  const FileContents contents = open_data(location);
  const StoredArray& array = contents.main_array();
  return {array.spec, array.read, contents.file, contents.other_files, array.grain, array.buffer};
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
    if (exists(path) ? std::filesystem::is_directory(file, unreadable) : is_glob(file))
      return as_described(open_series(file, wanted));
    return is_baseline(file) ? baseline_contents(file, wanted)
                             : as_described(open_file(file, wanted));
  };
  if (exists(location)) return open(location, "");
  if (exists(location + ".cfl")) return open(location + ".cfl", "");  // As BART names its pairs.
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
