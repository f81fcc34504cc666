#include "core/io/scanners/view_files.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

std::map<Index, Path> numbered_tiffs(const std::vector<Path>& files, const std::string& prefix) {
  std::map<Index, Path> found;
  for (const Path& file : files) {
    const std::string stem = lower_case(file.stem());
    if (format_for(file) != format_for(".tif") || !stem.starts_with(lower_case(prefix)) ||
        stem.find_first_not_of("0123456789", prefix.size()) != std::string::npos)
      continue;
    const auto number = parse_integer(stem.substr(prefix.size()));
    if (!number || *number > 1'000'000'000) continue;
    // The views of "scan10" also begin with "scan1", but have longer names.
    Path& held = found[*number];
    if (held.empty() || stem.size() < held.stem().string().size()) held = file;
  }
  return found;
}

StoredArray stack_of_views(const std::vector<Path>& files, const Shape& shape) {
  std::vector<StoredArray> frames(files.size());
  parallel_for(std::ssize(files), {},
               [&](Index i) { frames[i] = open_file(files[i], "").main_array(); });
  require_alike(frames, files);
  const ArraySpec& frame = frames[0].spec;
  if (frame.shape() != Shape{shape[1], shape[2]} || is_complex(frame.dtype)) {
    throw InputError(fmt::format("it describes projections of {} rows and {} columns, but {} is {}",
                                 shape[1], shape[2], files[0].string(), describe(frame)));
  }
  return stacked(frames, {{"", std::ssize(frames)}});
}

}  // namespace

std::map<Index, Path> ViewNames::find() const {
  for (const Path& folder : folders) {
    const std::vector<Path> files = files_in(folder);
    for (const std::string& prefix : prefixes) {
      if (auto found = numbered_tiffs(files, prefix); !found.empty()) return found;
    }
  }
  return {};
}

ViewFiles open_views(const ViewNames& names, const Shape& shape, Index optional) {
  const std::map<Index, Path> found = names.find();
  ViewFiles opened;
  // Files that another program wrote may start at another number.
  const Index first =
      std::ssize(found) == shape[0] && found.rbegin()->first - found.begin()->first < shape[0]
          ? found.begin()->first
          : names.first;
  while (std::ssize(opened.files) < shape[0] && found.contains(first + std::ssize(opened.files)))
    opened.files.push_back(found.at(first + std::ssize(opened.files)));
  const Index absent = first + std::ssize(opened.files);
  const std::string pattern = (names.folders.front() / (names.prefixes.front() + "NUMBER.tif"));
  if (found.empty()) {
    opened.problem = fmt::format("its {} projections are missing: there is no file such as {}",
                                 shape[0], pattern);
  } else if (std::ssize(opened.files) < std::max<Index>(1, shape[0] - optional)) {
    opened.problem =
        fmt::format("some of its {} projections are missing, first number {}, beside {}", shape[0],
                    absent, found.begin()->second.string());
  }
  opened.views =
      opened.problem.empty()
          ? stack_of_views(opened.files, shape)
          : filled_by(claimed_spec(DType::uint16, shape),
                      [problem = opened.problem](const Box&, const Array&, const Monitor&) {
                        throw InputError(problem);
                      });
  return opened;
}

Path first_file_named(const Path& folder, const Names& names) {
  const std::vector<Path> files = files_in(folder);
  for (const std::string& name : names) {
    for (const Path& file : files) {
      if (lower_case(file.filename()) == lower_case(name)) return file;
    }
  }
  return {};
}

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> files;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const Path name = entry.path().filename();
    if (!name.string().starts_with('.') && entry.is_regular_file(unreadable))
      files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace lockstep::io
