#include "core/io/folder/frame_stack.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/io/format.hpp"
#include "core/io/slices.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// Joins arrays along the frames. `starts` has the first frame of each, and then the total.
StoredArray concatenated(const std::vector<StoredArray>& arrays, const ArraySpec& frame,
                         const Shape& starts) {
  ArraySpec spec = frame;
  spec.axes.insert(spec.axes.begin(), {"z", starts.back()});
  const auto shared = std::make_shared<std::vector<StoredArray>>(arrays);
  StoredArray all =
      filled_by(spec, [shared, starts](const Box& box, const Array& into, const Monitor& monitor) {
        const Index bytes = std::ssize(into.memory().bytes()) / box[0].size();
        for (std::size_t i = 0; i < shared->size(); ++i) {
          const Range own{std::max(box[0].from, starts[i]), std::min(box[0].to, starts[i + 1])};
          if (own.size() <= 0) continue;
          monitor.report(static_cast<double>(own.from - box[0].from) /
                         static_cast<double>(box[0].size()));
          Box part{box[1], box[2]};
          if ((*shared)[i].spec.rank() == 3)
            part.insert(part.begin(), {own.from - starts[i], own.to - starts[i]});
          read_into((*shared)[i], part,
                    into.memory().slice((own.from - box[0].from) * bytes, own.size() * bytes),
                    {monitor.stop});
        }
      });
  all.separable_axes = 3;
  for (const StoredArray& array : arrays) {
    all.read_unit = std::max(all.read_unit, array.read_unit);
    all.buffer = std::max(all.buffer, array.buffer);
    all.separable_axes = std::min(all.separable_axes, array.separable_axes + 3 - array.spec.rank());
  }
  return all;
}

}  // namespace

OpenedFiles open_each(const std::vector<Path>& files, const std::string& dataset) {
  OpenedFiles opened{files, std::vector<StoredArray>(files.size())};
  std::vector<std::vector<Path>> sources(files.size());
  parallel_for(std::ssize(files), {}, [&](Index i) {
    const FileContents one = open_file(files[i], dataset);
    opened.arrays[i] = one.main_array();
    sources[i] = one.other_files;
  });
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::ranges::move(sources[i], std::back_inserter(opened.other_files));
    for (const std::string& warning : opened.arrays[i].warnings) {
      if (opened.warnings.size() < 8)
        opened.warnings.push_back(files[i].filename().string() + ": " + warning);
    }
  }
  return opened;
}

bool is_one_set(const FileContents& first, const std::vector<Path>& files) {
  const std::set<Path> others(first.other_files.begin(), first.other_files.end());
  return first.format == "OME-TIFF" && files.size() > 1 &&
         std::all_of(files.begin() + 1, files.end(),
                     [&](const Path& file) { return others.contains(file); });
}

FrameStack stack_frames(const std::vector<NumberedFile>& members, const std::string& dataset,
                        const std::string& axis) {
  FrameStack stack{.files = std::vector<Path>(members.size())};
  std::ranges::transform(members, stack.files.begin(), &NumberedFile::file);
  const bool one_set = is_one_set(open_file(stack.files[0], dataset), stack.files);
  const OpenedFiles opened =
      open_each(one_set ? std::vector{stack.files[0]} : stack.files, dataset);
  std::vector<StoredArray> frames;
  Shape starts{0};
  for (const StoredArray& array : opened.arrays) {
    const ArraySpec& spec = array.spec;
    if (spec.rank() < 2 || spec.rank() > 3 || spec.size() == 0 || spec.find_axis(colour_axis))
      throw InputError(
          fmt::format("{}: it is {}, and a scan's files hold grey frames; a glob of one series "
                      "reads them as a plain stack",
                      opened.files[frames.size()].string(), describe(spec)));
    starts.push_back(starts.back() + (spec.rank() == 3 ? spec.extent(0) : 1));
    stack.members.resize(starts.back(), frames.size());
    frames.push_back({.spec = {spec.dtype, {spec.axes.end() - 2, spec.axes.end()}, {}}});
    rename_axes(frames.back().spec, {"y", "x"});
  }
  require_alike(frames, opened.files);
  if (std::ranges::all_of(opened.arrays,
                          [](const StoredArray& array) { return array.spec.rank() == 2; })) {
    stack.array = stacked(opened.arrays, {{"z", starts.back()}});
    describe_stack(stack.array.spec, opened.arrays);
  } else {
    stack.array =
        frames.size() == 1 ? opened.arrays[0] : concatenated(opened.arrays, frames[0].spec, starts);
  }
  if (!stack.array.spec.find_axis("column")) name_axes(stack.array, {axis, "row", "column"});
  stack.array.warnings = opened.warnings;
  stack.files.insert(stack.files.end(), opened.other_files.begin(), opened.other_files.end());
  return stack;
}

}  // namespace lockstep::io
