#include "core/api/tap_folder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/api/inputs/open.hpp"
#include "core/io/formats/zarr/store.hpp"
#include "core/io/series.hpp"

namespace lockstep::api {
namespace {

/// Lines of NAME = VALUE.
Environment read_environment(const Path& file) {
  Environment environment;
  std::string text = std::filesystem::exists(file) ? read_file(file) : "";
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  for (const std::string& line : split(text, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) continue;
    environment[split(line, '=').front()] = split(line.substr(equals + 1), '\n').front();
  }
  return environment;
}

}  // namespace

bool is_for_taps(const Path& path) {
  if (io::zarr::is_store(path)) return false;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(path, absent)) {
    if (lower_case(entry.path().extension()) == ".npy" &&
        std::isdigit(static_cast<unsigned char>(entry.path().filename().c_str()[0])) != 0)
      return true;
  }
  return std::filesystem::is_directory(path, absent) && !io::holds_images(path);
}

lockstep::diff::TapSeries open_taps(const Path& folder) try {
  std::vector<std::tuple<Index, std::string, Path>> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string stem = entry.path().stem();
    if (lower_case(entry.path().extension()) != ".npy" || stem.starts_with('.')) continue;
    const std::size_t bar = stem.find('_');
    const auto number = parse_integer(stem.substr(0, bar));
    if (!number || bar == std::string::npos || bar + 1 == stem.size()) {
      throw InputError(
          fmt::format("{} is not named as a tap is: a number, _ and a name, as in 003_blur.npy",
                      entry.path().string()));
    }
    files.emplace_back(*number, stem.substr(bar + 1), entry.path());
  }
  if (files.empty())
    throw InputError(
        fmt::format("{} holds no taps, which are files such as 003_blur.npy", folder.string()));
  std::ranges::sort(files);

  lockstep::diff::TapSeries series{
      .origin = {.name = folder, .environment = read_environment(folder / "environment.txt")}};
  series.replayed = series.origin.environment.contains("replay");
  for (const auto& [number, name, file] : files)
    series.taps.push_back({name, io::open_array(file)});
  return series;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
}

}  // namespace lockstep::api
