#include "core/api/batch/locations.hpp"

#include <algorithm>
#include <cstring>

#include <glob.h>

#include "core/api/batch/item_rows.hpp"
#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/formats/table_dialect.hpp"
#include "core/io/series.hpp"

namespace lockstep::batch {
namespace {

bool is_present(const Path& path) {
  std::error_code absent;
  return std::filesystem::exists(path, absent);
}

Names glob_matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  Names paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths, [](const std::string& one, const std::string& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return paths;
}

/// The lengths that the path in a location may have, the longest first.
std::vector<std::size_t> path_lengths(const std::string& location) {
  std::vector<std::size_t> lengths;
  for (auto end = location.size(); end != std::string::npos && end > 0;
       end = location.rfind(':', end - 1))
    lengths.push_back(end);
  return lengths;
}

/// A name without its format's ending, which may have two parts, as .nii.gz and .ome.tif do. A
/// folder such as scan_0.5mm keeps all of its name.
std::string without_ending(const Path& file) {
  std::error_code absent;
  if (!io::format_for(file) && std::filesystem::is_directory(file, absent)) return file.filename();
  Path name = file.filename();
  if (lower_case(name.extension()) == ".gz") name = name.stem();
  name = name.stem();
  return lower_case(name.extension()) == ".ome" ? name.stem() : name;
}

}  // namespace

Path file_at(const std::string& location) {
  if (is_present(location)) return location;
  if (is_present(location + ".cfl")) return location + ".cfl";
  if (location.starts_with("sample:")) return {};
  for (const std::size_t length : path_lengths(location)) {
    const Path path = location.substr(0, length);
    if (length < location.size() && (is_present(path) || io::is_glob(path))) return path;
  }
  return location;
}

bool is_there(const std::string& location) {
  const Path file = file_at(location);
  return file.empty() || is_present(io::is_glob(file) ? file.parent_path() / "." : file);
}

Names matches_of(const std::string& location) {
  for (const std::size_t length : path_lengths(location)) {
    const std::string path = location.substr(0, length);
    if (is_present(path)) return {location};
    Names matches = glob_matches(path);
    for (std::string& match : matches) match += location.substr(length);
    if (!matches.empty()) return matches;
  }
  if (location.find_first_of("*?[") != std::string::npos)
    throw InputError(location + ": nothing matches it");
  return {location};
}

Names read_list(const Path& file) {
  return io::naming(file, [&] {
    Names locations;
    io::LineReader lines(file);
    while (const auto line = lines.next()) {
      const std::string location = location_in(file, io::table::text_in(*line));
      if (!io::table::is_comment(*line) || is_present(location)) locations.push_back(location);
    }
    return locations;
  });
}

Fields fields_of(const std::string& location) {
  Path file = file_at(location);
  if (file.empty()) return {{"name", split(location, ':').back()}, {"folder", "."}, {"parent", ""}};
  if (!is_present(file) && io::is_glob(file)) file = file.parent_path() / ".";
  if (!file.has_filename()) file = file.parent_path();
  if (file.filename() == "." || file.filename() == "..") file = resolved(file);
  const Path folder = file.has_parent_path() ? file.parent_path() : ".";
  const bool dots = folder.filename() == "." || folder.filename() == "..";
  return {{"name", without_ending(file)},
          {"folder", folder},
          {"parent", (dots ? resolved(folder) : folder).filename()}};
}

}  // namespace lockstep::batch
