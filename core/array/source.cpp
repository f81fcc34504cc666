#include "core/array/source.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/array/placement.hpp"

namespace lockstep {

std::string folder_stamp(const std::filesystem::path& folder) {
  std::error_code absent;
  std::size_t stamps = 0;
  for (std::filesystem::recursive_directory_iterator entry(folder, absent), end; entry != end;
       entry.increment(absent)) {
    if (!entry->is_directory(absent)) stamps += std::hash<std::string>()(file_stamp(entry->path()));
  }
  return fmt::format("{}, with the fingerprint {:x} of its files\n", folder.string(), stamps);
}

std::string file_stamp(const std::filesystem::path& file) {
  std::error_code absent;
  return fmt::format("{}, {} bytes, modified {}\n", file.string(),
                     std::filesystem::file_size(file, absent),
                     std::filesystem::last_write_time(file, absent).time_since_epoch().count());
}

std::string file_stamps(const Source& source) {
  std::string stamps = file_stamp(source.file);
  for (const auto& file : source.other_files) {
    std::error_code absent;
    stamps += std::filesystem::is_directory(file, absent) ? folder_stamp(file) : file_stamp(file);
  }
  return stamps;
}

Source source_of(const Array& array) {
  return {array.spec(), [array](const Box& box, const Monitor&) { return crop(array, box); }, {}};
}

Source crop(const Source& source, const Box& box) {
  const auto read = [source, box](Box part, const Monitor& monitor) {
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      part[axis] = {box[axis].from + part[axis].from, box[axis].from + part[axis].to};
    return source.read_box(part, monitor);
  };
  return {crop(source.spec, box), read,         source.file, source.other_files,
          source.read_unit,       source.buffer};
}

std::optional<Source> with_axes(const Source& source, const std::vector<Axis>& axes) {
  ArraySpec spec{source.spec.dtype, axes, source.spec.attributes};
  const auto squeezed = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (squeezed(spec.shape()) != squeezed(source.spec.shape())) return std::nullopt;
  for (const char* group : {"direction", "offsets"}) spec.attributes.erase(group);
  auto renamed = spec.axes.begin();
  for (const Axis& own : source.spec.axes) {
    if (own.size == 1) continue;
    while (renamed->size == 1) ++renamed;
    renamed->spacing = own.spacing;
    if (const auto direction = direction_of(source.spec, own.name))
      set_direction(spec, renamed->name, *direction);
    spec.attributes.set("offsets." + renamed++->name, offsets_of(source.spec, own.name));
  }
  const auto read = [source, spec](const Box& part, const Monitor& monitor) {
    Box box = whole_box(source.spec);
    int axis = 0;
    for (Range& range : box) {
      if (range.size() == 1) continue;
      while (spec.extent(axis) == 1) ++axis;
      range = part[axis++];
    }
    return Array(crop(spec, part), source.read_box(box, monitor).memory());
  };
  return Source{spec, read, source.file, source.other_files, source.read_unit, source.buffer};
}

std::vector<Box> blocks_of(const Box& whole) {
  constexpr Index least_lines = 64;  // A halo of a few lines then adds little to a block.
  Index room = Index{1} << 20;
  std::vector<Box> blocks{whole};
  for (Index axis = std::ssize(whole) - 1; axis >= 0; --axis) {
    const bool along_lines = axis > 0 && axis + 1 == std::ssize(whole);
    const Index lines = along_lines ? std::clamp<Index>(whole[axis - 1].size(), 1, least_lines) : 1;
    const Index length = std::max<Index>(1, std::min(whole[axis].size(), room / lines));
    room /= length;
    std::vector<Box> cut;
    for (Index from = whole[axis].from; from < whole[axis].to; from += length) {
      for (const Box& block : blocks)
        cut.emplace_back(block)[axis] = {from, std::min(from + length, whole[axis].to)};
    }
    blocks = std::move(cut);
  }
  return blocks;
}

std::vector<Box> consecutive_boxes(const ArraySpec& spec, Index bytes) {
  std::vector<Box> boxes{whole_box(spec)};
  const Index most = std::max<Index>(1, bytes / size_of(spec.dtype));
  for (int axis = 0; axis < spec.rank() && spec.extent(axis) * spec.stride(axis) > most; ++axis) {
    const Index step = std::max<Index>(1, most / spec.stride(axis));
    std::vector<Box> cut;
    for (const Box& box : boxes) {
      for (Index from = 0; from < spec.extent(axis); from += step)
        cut.emplace_back(box)[axis] = {from, std::min(from + step, spec.extent(axis))};
    }
    boxes = std::move(cut);
  }
  return boxes;
}

}  // namespace lockstep
