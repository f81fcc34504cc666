// Finds the scanner's file in a folder.

#include <algorithm>

#include <fmt/format.h>

#include "core/io/scanners/scanners.hpp"
#include "core/io/scanners/view_files.hpp"
#include "core/io/series.hpp"

namespace lockstep::io {
namespace {

std::optional<NamedViews> views_named_by(const Path& file, const std::vector<Path>& beside) try {
  const std::string name = lower_case(file.filename());
  if (name.ends_with(".xtekct")) return nikon_views(file);
  // NRecon's log lies beside its slices, and Zeiss's drift file beside the scan that it corrects.
  if (name.ends_with(".log") && !name.ends_with("_rec.log")) return bruker_views(file);
  if (name.ends_with(".txrm") && !name.ends_with("_drift.txrm")) {
    // More than a few pictures beside it are exported slices, and the folder is their stack.
    constexpr Index most_pictures = 8;
    const auto is_image = [](const Path& other) {
      return format_for(other) && format_for(other)->is_image;
    };
    return NamedViews{name, std::ranges::count_if(beside, is_image) <= most_pictures};
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

Path scanner_file_in(const Path& folder) {
  std::vector<std::pair<Path, NamedViews>> found;
  const std::vector<Path> files = folder.empty() ? std::vector<Path>() : files_in(folder);
  for (const Path& file : files) {
    if (const auto views = views_named_by(file, files)) found.emplace_back(file, *views);
  }
  if (!found.empty() && holds_images(folder))
    std::erase_if(found, [](const auto& one) { return !one.second.found; });

  // Each reconstruction leaves a copy of the scan's own file, under a longer name.
  std::ranges::stable_sort(found, {}, [](const auto& one) {
    return std::pair(one.first.stem() != one.second.prefix, one.first.string().size());
  });
  std::map<std::string, Path> scans;
  for (const auto& [file, views] : found) scans.emplace(views.prefix, file);
  if (scans.size() <= 1) return scans.empty() ? Path() : scans.begin()->second;
  Names listed;
  for (const auto& [prefix, file] : scans) listed.push_back(shell_word(file));
  throw InputError(
      fmt::format("{}: it holds several scans; name one, from {}", folder.string(), join(listed)));
}

}  // namespace lockstep::io
