#include "core/io/file.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "core/io/baseline_file.hpp"
#include "core/primitives/sample.hpp"
#include "core/tomography/sample.hpp"

namespace lockstep::io {
namespace {

const std::vector<Format>& formats() {
  static const std::vector<Format> all{npy_format(), tiff_format(), hdf5_format()};
  return all;
}

StoredArray stored(const std::string& name, const Array& array) {
  return {name, array.spec(), true, source_of(array).read_box};
}

tomography::ScanSize scan_size_in(const std::string& name) {
  if (name == "ct-parallel") return {};
  constexpr std::string_view sized = "ct-parallel-";
  if (!name.starts_with(sized))
    throw InputError(unknown_name("sample", name, {"ct-parallel", "noise-SHAPE", "waves-SHAPE"}));
  Shape shape;
  for (const std::string& digits : split(name.substr(sized.size()), 'x'))
    shape.push_back(parse_integer(digits).value_or(0));
  if (shape.size() != 3 || std::ranges::min(shape) < 1)
    throw InputError(fmt::format(
        "sample:{} should give its views, rows and columns, as in sample:ct-parallel-90x3x96",
        name));
  return {shape[0], shape[1], shape[2]};
}

FileContents open_sample(const std::string& name) {
  if (const auto pattern = primitives::find_pattern(name)) {
    const auto read = [make = pattern->make](const Box& box, const Monitor&) {
      return crop(make(), box);
    };
    return {.format = "simulated data", .arrays = {{.spec = pattern->spec, .read = read}}};
  }
  const auto [scan, flats, darks] = tomography::simulate_parallel_scan(scan_size_in(name));
  return {.format = "simulated data",
          .arrays = {stored("scan", scan), stored("flats", flats), stored("darks", darks)},
          .main = "scan",
          .parts = {{"flats", "flats"}, {"darks", "darks"}}};
}

template <class Work>
auto naming(const Path& file, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

FileContents open_file(const Path& file, const std::string& dataset) {
  if (access(file.c_str(), R_OK) != 0) throw InputError(system_message());
  if (!std::filesystem::is_regular_file(file)) throw InputError("it is not a plain file");
  if (std::filesystem::file_size(file) == 0) throw InputError("the file is empty");
  const Format* format = format_for(file);
  if (!format) throw InputError("Lockstep reads files that end in " + known_endings());

  FileContents contents = format->open(file, dataset);
  contents.file = file;
  if (!dataset.empty() && contents.arrays.size() == 1 && contents.arrays[0].name.empty()) {
    throw InputError(fmt::format("it holds one array with no name, so no '{}'", dataset));
  }
  for (StoredArray& array : contents.arrays) {
    array.read = [file, read = array.read](const Box& box, const Monitor& monitor) {
      return naming(file, [&] { return read(box, monitor); });
    };
  }
  return contents;
}

}  // namespace

const Format* format_for(const Path& file) {
  const std::string ending = lower_case(file.extension());
  for (const Format& format : formats()) {
    if (std::ranges::count(format.endings, ending) > 0) return &format;
  }
  return nullptr;
}

std::string known_endings() {
  Names all;
  for (const Format& format : formats()) all.push_back(join(format.endings));
  return join(all);
}

const StoredArray& FileContents::main_array() const {
  if (const StoredArray* array = find_named(arrays, main)) return *array;
  throw InputError(fmt::format("{0} holds several arrays; name one as {0}:NAME, from {1}",
                               file.string(), join(names_of(arrays))));
}

Source open_array(const std::string& location) {
  const FileContents contents = open_data(location);
  const StoredArray& array = contents.main_array();
  return {array.spec, array.read, contents.file};
}

FileContents open_data(const std::string& location, const Path& folder,
                       const std::string& dataset) {
  const auto exists = [&](const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::exists(folder / path, unreadable);
  };
  const auto open = [&](const std::string& path, const std::string& name) {
    const Path file = folder / path;
    const std::string& wanted = dataset.empty() ? name : dataset;
    if (is_baseline(file)) return baseline_contents(file, wanted);
    return naming(file, [&] { return open_file(file, wanted); });
  };
  if (exists(location)) return open(location, "");
  constexpr std::string_view sample = "sample:";
  if (location.starts_with(sample)) return open_sample(location.substr(sample.size()));
  for (auto colon = location.rfind(':'); colon != std::string::npos && colon > 0;
       colon = location.rfind(':', colon - 1)) {
    const std::string path = location.substr(0, colon);
    if (exists(path)) return open(path, location.substr(colon + 1));
  }
  return open(location, "");
}

}  // namespace lockstep::io
