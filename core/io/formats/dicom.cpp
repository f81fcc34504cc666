// This file groups the frames of DICOM files into arrays.

#include "core/io/formats/dicom.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/layout.hpp"

namespace lockstep::io {
namespace dicom {
namespace {

bool are_parallel(const DicomFrame& a, const DicomFrame& b) {
  if (!a.plane || !b.plane) return !a.plane && !b.plane;
  const Vec across = a.plane->across - b.plane->across;
  const Vec down = a.plane->down - b.plane->down;
  return across.dot(across) + down.dot(down) < 1e-6;
}

/// Groups a series' frames by orientation and contrast. The largest stacks come first, and
/// localizers come last, in stacks of their own.
std::vector<std::vector<DicomFrame>> stacks_in(const std::vector<DicomFrame>& frames) {
  std::vector<std::vector<DicomFrame>> stacks;
  for (const DicomFrame& frame : frames) {
    const auto own = std::ranges::find_if(stacks, [&](const std::vector<DicomFrame>& stack) {
      return stack[0].localizer == frame.localizer && stack[0].contrast == frame.contrast &&
             are_parallel(stack[0], frame);
    });
    (own == stacks.end() ? stacks.emplace_back() : *own).push_back(frame);
  }
  // Frames that each have another orientation, such as a rotating projection, are one stack with no
  // position.
  const auto is_a_view = [&](const DicomFrame& frame) {
    return !frame.localizer && frame.spec == frames[0].spec && frame.contrast == frames[0].contrast;
  };
  if (stacks.size() == frames.size() && frames.size() > 3 &&
      std::ranges::all_of(frames, is_a_view)) {
    stacks = {frames};
    for (DicomFrame& frame : stacks[0]) frame.plane.reset();
  }
  std::ranges::stable_sort(stacks, {}, [](const std::vector<DicomFrame>& stack) {
    return std::tuple(stack[0].localizer, -std::ssize(stack), stack[0].contrast);
  });
  return stacks;
}

/// Adds a series' stacks, or the reason why they cannot be read. `meant` gets the names of the
/// stacks that a user might want, which excludes localizers and single images that cross a volume.
void add_series(FileContents& contents, const Instance& series, const std::string& name,
                Names& meant) {
  if (!series.problem.empty()) {
    contents.problems[name] = series.problem;
    return meant.push_back(name);
  }
  const std::vector<std::vector<DicomFrame>> stacks = stacks_in(series.frames);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const std::string own = i == 0 ? name : fmt::format("{}_{}", name, i + 1);
    if (!stacks[i][0].localizer && (stacks[i].size() > 1 || stacks[0].size() == 1))
      meant.push_back(own);
    try {
      StoredArray& array = contents.arrays.emplace_back(stack_frames(stacks[i]));
      array.name = own;
      if (i == 0 && stacks.size() > 1)
        array.warnings.push_back(
            fmt::format("localizers, and frames of other planes, echoes or complex parts, are left "
                        "out ({}); they are the "
                        "arrays {}_2 and on",
                        series.frames.size() - stacks[0].size(), name));
    } catch (const InputError& error) {
      contents.problems[own] = error.what();
    }
  }
}

/// Detects files that were copied into a folder twice.
class DuplicateFinder {
 public:
  bool has_seen(const Instance& instance) {
    if (instance.frames.empty()) return false;
    const DicomFrame& first = instance.frames[0];
    const Vec corner = first.plane ? first.plane->corner : Vec{};
    const auto [earlier, is_new] = files_.try_emplace(
        {instance.uid, first.order, corner.x, corner.y, corner.z}, first.file->file());
    if (is_new) return false;
    const Bytes ours = plain_bytes(first.file->file());
    const Bytes theirs = plain_bytes(earlier->second);
    constexpr Index block = 1 << 20;
    bool same = ours.size == theirs.size;
    for (Index at = 0; same && at < ours.size; at += block)
      same = ours.text(at, std::min(block, ours.size - at)) ==
             theirs.text(at, std::min(block, ours.size - at));
    return same;
  }

 private:
  std::map<std::tuple<std::string, decltype(DicomFrame::order), double, double, double>, Path>
      files_;
};

/// Groups the files by series. `damage` gets the error of a file whose series cannot be read.
std::map<std::string, Instance> series_in(const std::vector<Path>& files, std::string& damage) {
  std::map<std::string, Instance> all;
  DuplicateFinder duplicates;
  for (const Path& file : files) {
    Instance instance;
    try {
      instance = naming(file, [&] { return open_instance(file); });
    } catch (const InputError& error) {
      damage = error.what();
    }
    if ((instance.frames.empty() && instance.problem.empty()) || duplicates.has_seen(instance))
      continue;
    Instance& series = all[instance.series];
    series.series_name = instance.series_name;
    if (!instance.problem.empty()) series.problem = file.string() + ": " + instance.problem;
    std::ranges::move(instance.frames, std::back_inserter(series.frames));
  }
  return all;
}

}  // namespace
}  // namespace dicom

FileContents open_dicom_series(const std::vector<Path>& files, const std::string& dataset) {
  std::string damage;
  const std::map<std::string, dicom::Instance> all = dicom::series_in(files, damage);
  if (all.empty() && !damage.empty()) throw InputError(damage);
  if (all.empty()) {
    throw InputError(files[0].string() + (files.size() > 1
                                              ? ": it holds no image, and nor do the files beside "
                                                "it; if its images are in subfolders, name one"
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
  if (!damage.empty() && dataset.empty())
    throw InputError(
        fmt::format("{}; if it is no part of your series, name that as FOLDER:NAME, from {}",
                    damage, join(names_of(contents.arrays))));
  for (StoredArray& array : contents.arrays) {
    if (!damage.empty()) array.warnings.push_back(damage + "; it is left out");
  }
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
