// This file sorts frames by position and time into one array, and gives it their place in space.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/base/parallel.hpp"
#include "core/io/formats/dicom.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::dicom {
namespace {

using DicomFrames = std::vector<DicomFrame>;

/// DICOM's x and y point left and back (LPS), and Lockstep's point right and forward (RAS).
Vec from_patient(Vec v) { return {-v.x, -v.y, v.z}; }

ImagePlane plane_of(const DicomFrame& frame) { return frame.plane.value_or(ImagePlane{}); }

/// Sorts the frames into the order (t, z), and returns the number of distinct positions.
Index sort_by_place(DicomFrames& frames) {
  constexpr double same_place = 0.005;  // In millimetres.
  const auto height = [normal = plane_of(frames[0]).normal()](const DicomFrame& frame) {
    return plane_of(frame).corner.dot(normal);
  };
  std::ranges::stable_sort(frames, {}, height);
  std::vector<DicomFrames> places;
  for (const DicomFrame& frame : frames) {
    if (places.empty() || height(frame) - height(places.back()[0]) > same_place)
      places.emplace_back();
    places.back().push_back(frame);
  }
  const Index depth = std::ssize(places);
  for (Index z = 0; z < depth; ++z) {
    DicomFrames& here = places[z];
    if (std::ssize(here) * depth != std::ssize(frames)) {
      throw InputError(
          fmt::format("{}: its position has {}, but the series has {} at {}; is a file missing, or "
                      "there twice?",
                      here[0].file->file().string(), counted(std::ssize(here), "image"),
                      frames.size(), counted(depth, "position")));
    }
    std::ranges::stable_sort(here, {}, &DicomFrame::order);
    for (Index t = 0; t < std::ssize(here); ++t) frames[t * depth + z] = here[t];
  }
  return depth;
}

/// Sets the array's origin, directions and slice spacing. The slices' corners need not follow their
/// normal, because a tilted gantry shears the stack.
void place(StoredArray& array, const DicomFrames& frames, Index depth) {
  ArraySpec& spec = array.spec;
  const ImagePlane first = plane_of(frames[0]);
  Numbers offsets(depth);
  for (Index z = 0; z < depth; ++z)
    offsets[z] = (plane_of(frames[z]).corner - first.corner).dot(first.normal());
  const Vec direction =
      depth > 1 ? (plane_of(frames[depth - 1]).corner - first.corner) * (1 / offsets.back())
                : Vec{};
  if (const auto axis = spec.find_axis("z")) {
    set_offsets(spec, *axis, offsets);
    if (spec.axes[*axis].spacing == 0)
      array.warnings.emplace_back("its slices are not evenly spaced; is one missing?");
  }
  const double pixel = std::min(frames[0].spec.axes[0].spacing, frames[0].spec.axes[1].spacing);
  if (pixel == 0) return;
  for (Index i = 0; i < std::ssize(frames); ++i) {
    const Vec aside = plane_of(frames[i]).corner - first.corner - direction * offsets[i % depth];
    if (std::sqrt(aside.dot(aside)) > 0.5 * pixel)
      throw InputError(fmt::format(
          "{}: it lies {:.3g} mm out of line with the other slices, so they make no volume",
          frames[i].file->file().string(), std::sqrt(aside.dot(aside))));
  }
  set_origin(spec, from_patient(first.corner));
  spec.attributes.set(attribute::space, "scanner");
  set_direction(spec, "x", from_patient(first.across));
  set_direction(spec, "y", from_patient(first.down));
  if (depth > 1) set_direction(spec, "z", from_patient(direction));
  if (depth == 1 && frames[0].thickness > 0)
    spec.attributes.set(attribute::thickness, frames[0].thickness);
}

/// Takes the times from the first clock that advances, or from the stated period if none does.
void read_time_axis(Attributes& known, const DicomFrames& frames, Index depth) {
  const Index count = std::ssize(frames) / depth;
  const double period = frames[0].period;
  double step = period;
  for (std::size_t clock = 0; clock < frames[0].times.size(); ++clock) {
    Numbers times(count);
    for (Index t = 0; t < count; ++t)
      times[t] = frames[t * depth].times.at(clock) - frames[0].times.at(clock);
    const double mean = times.back() / static_cast<double>(count - 1);
    if (!(mean > 0) || std::ranges::any_of(times, [](double time) { return std::isnan(time); }))
      continue;
    // The clocks' times are rounded.
    step = std::abs(mean - period) < 0.02 * period ? period : mean;
    for (Index t = 1; t < count; ++t) {
      if (std::abs(times[t] - static_cast<double>(t) * mean) >= 0.1 * mean) step = 0;
    }
    if (step == 0) known.set(attribute::time_points, times);
    break;
  }
  if (step > 0) known.set(attribute::time_step, step);
  if (known.has("time")) known.set(attribute::time_unit, "s");
}

StoredArray mapped(const StoredArray& image, const ValueMap& map) {
  const StoredArray line = scaled(image, map.slope, map.intercept);
  return map.table ? looked_up(image, map.first, *map.table, line.spec.dtype) : line;
}

/// Reads a box of the stack. Each file is parsed once, however many of its frames are needed.
void read_frames(const DicomFrames& frames, const ArraySpec& grid, bool rescaled, const Box& box,
                 const Array& into, const Monitor& monitor) {
  const Box inner(box.begin() + grid.rank(), box.end());
  const ArraySpec wanted = crop(grid, {box.begin(), box.begin() + grid.rank()});
  std::map<const FileStamp*, std::map<Index, std::pair<const DicomFrame*, Index>>> by_file;
  for (Index slot = 0; slot < wanted.size(); ++slot) {
    const Shape position = wanted.position(slot);
    Index number = 0;
    for (int axis = 0; axis < grid.rank(); ++axis)
      number += (box[axis].from + position[axis]) * grid.stride(axis);
    by_file[frames[number].file.get()][frames[number].index] = {&frames[number], slot};
  }
  std::vector<std::pair<std::vector<const DicomFrame*>, Shape>> files;
  for (const auto& [file, members] : by_file) {
    auto& [own, slots] = files.emplace_back();
    for (const auto& [index, member] : members) {
      own.push_back(member.first);
      slots.push_back(member.second);
    }
  }
  const Index bytes = std::ssize(into.memory().bytes()) / wanted.size();
  parallel_for(std::ssize(files), monitor, [&](Index file) {
    const std::vector<const DicomFrame*>& own = files[file].first;
    const auto take = [&](std::size_t i, const Array& image) {
      read_into(rescaled ? mapped(in_memory(image), own[i]->values) : in_memory(image), inner,
                into.memory().slice(files[file].second[i] * bytes, bytes), {monitor.stop});
      monitor.check();
    };
    naming(own[0]->file->file(), [&] { decode_frames(own, take); });
  });
}

/// Throws InputError unless the frames match. Returns whether any frame's values need rescaling.
bool require_alike_frames(const DicomFrames& frames) {
  std::vector<StoredArray> images;
  std::vector<Path> files;
  for (const DicomFrame& frame : frames) {
    images.push_back({.spec = frame.spec});
    files.push_back(frame.file->file());
  }
  require_alike(images, files);
  for (const DicomFrame& frame : frames) {
    if (const std::string how = misplacement(frame.spec, frames[0].spec);
        !how.empty() && frame.plane)
      throw InputError(
          fmt::format("{}: {} in the series' first slice", frame.file->file().string(), how));
  }
  return !std::ranges::all_of(frames, &ValueMap::is_identity, &DicomFrame::values);
}

}  // namespace

StoredArray stack_frames(DicomFrames frames) {
  const bool rescaled = require_alike_frames(frames);
  const Index count = std::ssize(frames);
  const bool placed = frames[0].plane.has_value();
  std::ranges::stable_sort(frames, {}, &DicomFrame::order);
  // Frames with no position are slices, unless they are the frames of a cine loop.
  const bool cine = frames[0].period > 0 && count > 1 && frames[0].file == frames[1].file;
  Index depth = cine ? 1 : count;
  if (placed) depth = sort_by_place(frames);

  ArraySpec grid{.axes = {{"t", count / depth}, {"z", depth}}};
  std::erase_if(grid.axes, [](const Axis& axis) { return axis.size == 1; });
  ArraySpec spec = rescaled ? mapped({.spec = frames[0].spec}, {}).spec : frames[0].spec;
  spec.axes.insert(spec.axes.begin(), grid.axes.begin(), grid.axes.end());
  StoredArray array =
      filled_by(spec, [grid, rescaled, all = std::make_shared<DicomFrames>(frames)](
                          const Box& box, const Array& into, const Monitor& monitor) {
        read_frames(*all, grid, rescaled, box, into, monitor);
      });
  array.read_unit = grid.rank() > 0 ? ReadUnit::frames : ReadUnit::whole;
  array.buffer = 4 * frames[0].spec.bytes() * frames[0].tiles * frames[0].tiles *
                 std::min(count, thread_count());
  if (frames[0].inflated > frames[0].spec.bytes()) {
    array.read_unit = ReadUnit::whole;
    array.buffer += 2 * frames[0].inflated;
  }
  if (placed) place(array, frames, depth);
  if (count > depth) read_time_axis(array.spec.attributes, frames, depth);
  return array;
}

}  // namespace lockstep::io::dicom
