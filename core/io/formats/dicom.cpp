// Which frames of which files make an array.

#include "core/io/formats/dicom.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep::io {
namespace dicom {
namespace {

bool are_parallel(const Frame& a, const Frame& b) {
  if (!a.plane || !b.plane) return !a.plane && !b.plane;
  const Vec across = a.plane->across - b.plane->across;
  const Vec down = a.plane->down - b.plane->down;
  return across.dot(across) + down.dot(down) < 1e-6;
}

/// A series' frames by orientation, with localizers apart and last, and otherwise the most first.
std::vector<std::vector<Frame>> stacks_in(const std::vector<Frame>& frames) {
  std::vector<std::vector<Frame>> stacks;
  for (const Frame& frame : frames) {
    const auto own = std::ranges::find_if(stacks, [&](const std::vector<Frame>& stack) {
      return stack[0].localizer == frame.localizer && are_parallel(stack[0], frame);
    });
    (own == stacks.end() ? stacks.emplace_back() : *own).push_back(frame);
  }
  // Views that turn, as a projection's do, are a stack of pictures with no place.
  const auto is_a_view = [&](const Frame& frame) {
    return !frame.localizer && frame.spec == frames[0].spec;
  };
  if (stacks.size() == frames.size() && frames.size() > 3 &&
      std::ranges::all_of(frames, is_a_view)) {
    stacks = {frames};
    for (Frame& frame : stacks[0]) frame.plane.reset();
  }
  std::ranges::stable_sort(stacks, {}, [](const std::vector<Frame>& stack) {
    return std::pair(stack[0].localizer, -std::ssize(stack));
  });
  return stacks;
}

/// Adds a series' stacks, or why they cannot be read. `meant` gets the names of those that a user
/// might mean: no localizer, and no lone picture that crosses a volume.
void add_series(FileContents& contents, const Instance& series, const std::string& name,
                Names& meant) {
  if (!series.problem.empty()) {
    contents.problems[name] = series.problem;
    return meant.push_back(name);
  }
  const std::vector<std::vector<Frame>> stacks = stacks_in(series.frames);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const std::string own = i == 0 ? name : fmt::format("{}_{}", name, i + 1);
    if (!stacks[i][0].localizer && (stacks[i].size() > 1 || stacks[0].size() == 1))
      meant.push_back(own);
    try {
      StoredArray& array = contents.arrays.emplace_back(stack_frames(stacks[i]));
      array.name = own;
      if (i == 0 && stacks.size() > 1)
        array.warnings.push_back(
            fmt::format("localizers and frames in other planes are left out ({}); they are the "
                        "arrays {}_2 and on",
                        series.frames.size() - stacks[0].size(), name));
    } catch (const InputError& error) {
      contents.problems[own] = error.what();
    }
  }
}

}  // namespace
}  // namespace dicom

FileContents open_dicom_series(const std::vector<Path>& files, const std::string& dataset) {
  std::map<std::string, dicom::Instance> all;
  for (const Path& file : files) {
    dicom::Instance instance = naming(file, [&] { return dicom::open_instance(file); });
    if (instance.frames.empty() && instance.problem.empty()) continue;
    dicom::Instance& series = all[instance.series];
    series.series_name = instance.series_name;
    if (!instance.problem.empty()) series.problem = file.string() + ": " + instance.problem;
    std::ranges::move(instance.frames, std::back_inserter(series.frames));
  }
  if (all.empty()) {
    throw InputError(files[0].string() +
                     (files.size() > 1 ? ": it holds no image, and nor do the files beside it"
                                       : ": it holds no image, or is cut short"));
  }

  FileContents contents{.format = "DICOM"};
  Names meant;
  for (const auto& [id, series] : all) {
    const bool taken = find_named(contents.arrays, series.series_name) ||
                       contents.problems.contains(series.series_name);
    dicom::add_series(contents, series, taken ? id : series.series_name, meant);
  }
  if (contents.arrays.empty() && dataset.empty())
    throw InputError(contents.problems.begin()->second);
  if (!dataset.empty()) return contents;
  if (contents.arrays.size() == 1 && contents.problems.empty()) {
    contents.arrays[0].name.clear();
  } else if (meant.size() == 1) {
    contents.choose(meant[0]);
  }
  return contents;
}

Format dicom_format() {
  return {.name = "DICOM",
          .endings = {".dcm", ".dicom", ".ima"},
          .magic = {{128, "DICM"}},
          .open = [](const Path& file,
                     const std::string& dataset) { return open_dicom_series({file}, dataset); },
          .is_image = true};
}

}  // namespace lockstep::io
