// This file writes a store from blocks of whole chunks. A block of a coarse level is made from the
// blocks below it, depth first, so only one block of each level is in memory, each element is read
// once and each chunk is compressed once.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/array/spec_json.hpp"
#include "core/base/parallel.hpp"
#include "core/io/formats/zarr/chunk_layout.hpp"
#include "core/io/formats/zarr/grid.hpp"
#include "core/io/formats/zarr/metadata_writer.hpp"
#include "core/io/formats/zarr/store.hpp"
#include "core/io/outputs.hpp"
#include "core/io/raw_array.hpp"

namespace lockstep::io::zarr {
namespace {

Shape clipped(Shape sides, const Shape& shape) {
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    sides[axis] = std::clamp<Index>(shape[axis], 1, sides[axis]);
  return sides;
}

/// Doubles sides, the last first, while the cell has at most half that many elements.
Shape grown(Shape sides, const Shape& shape, Index elements) {
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    while (sides[axis] < shape[axis] && 2 * product_of(clipped(sides, shape)) <= elements)
      sides[axis] *= 2;
  }
  return sides;
}

/// A volume's chunks are 32 x 128 x 128, so that a viewer loads little for a slice in any
/// direction. Those of thinner arrays are wider, up to 512 x 512, and tiny frames share a chunk.
/// Every side is a power of two.
Shape chunk_for(const Shape& shape, bool volume) {
  Shape chunk(shape.size(), 1);
  const auto plane = std::span(chunk).last(std::min<std::size_t>(2, chunk.size()));
  std::ranges::fill(plane, 128);
  if (volume) chunk.end()[-3] = 32;
  const auto is_small = [&] {
    return product_of(clipped(chunk, shape)) < (1 << 18) &&
           !std::equal(plane.rbegin(), plane.rend(), shape.rbegin(), std::greater_equal());
  };
  while (is_small()) {
    for (Index& side : plane) side *= 2;
  }
  return grown(chunk, shape, 1 << 12);
}

class LevelWriter {
 public:
  struct Setting {
    int version;
    Path shown;
    std::vector<Path> folders;  ///< There is one for each level.
    std::vector<PyramidLevel> levels;
    Shape chunk;
    bool labels = false;
  };

  /// `read` gives a box of the finest level, and `elements` is the most that it is asked for.
  LevelWriter(Setting setting, DType dtype, Index elements, std::function<Array(const Box&)> read,
              const Monitor& monitor)
      : setting_(std::move(setting)), dtype_(dtype), read_(std::move(read)), monitor_(monitor) {
    blocks_.push_back(grown(setting_.chunk, setting_.levels[0].shape, elements));
    for (std::size_t level = 1; level < setting_.levels.size(); ++level) {
      Shape block = blocks_.back();
      const Shape steps = steps_to(level);
      for (std::size_t axis = 0; axis < block.size(); ++axis)
        block[axis] = std::max(setting_.chunk[axis], block[axis] / steps[axis]);
      blocks_.push_back(block);
    }
  }

  void write(const Names& axes, const Json& attributes) {
    for (std::size_t level = 0; level < blocks_.size(); ++level) {
      ArraySpec spec = spec_of(setting_.levels[level].shape);
      rename_axes(spec, axes);
      writing(setting_.shown, [&] {
        make_folder(setting_.folders[level]);
        write_array_metadata(setting_.version, setting_.folders[level], spec,
                             clipped(setting_.chunk, spec.shape()), attributes);
      });
    }
    const Cells coarsest(whole_box(spec_of(setting_.levels.back().shape)), blocks_.back());
    for (Index i = 0; i < coarsest.count(); ++i) make(blocks_.size() - 1, coarsest.part(i));
  }

 private:
  static void make_folder(const Path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw InputError(error.message());
  }

  [[nodiscard]] ArraySpec spec_of(const Shape& shape) const {
    return {dtype_, unnamed_axes(shape)};
  }

  [[nodiscard]] Shape steps_to(std::size_t level) const {
    Shape steps = setting_.levels[level].factor;
    for (std::size_t axis = 0; axis < steps.size(); ++axis)
      steps[axis] /= setting_.levels[level - 1].factor[axis];
    return steps;
  }

  /// Writes a block and all that lies below it, and returns its values.
  Array make(std::size_t level, const Box& box) {
    if (level == 0) {
      monitor_.report(static_cast<double>(done_) /
                      static_cast<double>(product_of(setting_.levels[0].shape)));
      done_ += product_of(shape_of(box));
    }
    Array values = level == 0 ? read_(box) : from_finer(level, box);
    write_chunks(level, box, values);
    return values;
  }

  Array from_finer(std::size_t level, const Box& box) {
    const Shape steps = steps_to(level);
    Box finer = box;
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      finer[axis] = {box[axis].from * steps[axis],
                     std::min(box[axis].to * steps[axis], setting_.levels[level - 1].shape[axis])};
    Array values(spec_of(shape_of(box)));
    const Cells parts(finer, blocks_[level - 1]);
    for (Index i = 0; i < parts.count(); ++i) {
      Box place = parts.part(i);
      const Array part = make(level - 1, place);
      for (std::size_t axis = 0; axis < box.size(); ++axis) place[axis].from /= steps[axis];
      shrink(part, steps, setting_.labels, values, offset_of(place, box, strides_of(shape_of(box))),
             {monitor_.stop});
    }
    return values;
  }

  void write_chunks(std::size_t level, const Box& box, const Array& values) const {
    const Shape chunk = clipped(setting_.chunk, setting_.levels[level].shape);
    const Cells chunks(box, chunk);
    const Shape in_box = strides_of(shape_of(box));
    const Index width = size_of(dtype_);
    const KeyEncoding keys{setting_.version == 3, "/"};
    parallel_for(chunks.count(), {monitor_.stop}, [&](Index i) {
      const Box part = chunks.part(i);
      std::vector<std::byte> padded(width * product_of(chunk));
      copy_block(&values.memory().bytes()[width * offset_of(part, box, in_box)], in_box,
                 padded.data(), strides_of(chunk), shape_of(part), width);
      const Path file = setting_.folders[level] / keys.key(chunks.position(i));
      writing(setting_.shown, [&] {
        make_folder(file.parent_path());
        write_file(file, compress(padded, width));
      });
    });
  }

  Setting setting_;
  DType dtype_;
  std::function<Array(const Box&)> read_;
  const Monitor& monitor_;
  std::vector<Shape> blocks_;
  Index done_ = 0;
};

/// A block is held as it is read, reordered, padded and compressed, beside the coarser blocks.
Index block_bytes(const Extras& extras) {
  return std::clamp(extras.room / 8, Index{1} << 20, Index{1} << 26);
}

/// A source that decompresses whole frames for any part of them is unpacked once.
Source in_any_parts(const Source& array, const Path& scratch, const Path& shown, Index bytes,
                    const Monitor& monitor) {
  if (array.read_unit == ReadUnit::elements) return array;
  if (array.read_unit == ReadUnit::whole || array.spec.bytes() <= bytes)
    return source_of(array.read(monitor));
  const RawArray unpacked{scratch, array.spec};
  writing(shown, [&] { write_file(scratch, ""); });
  for (const Box& box : consecutive_boxes(array.spec, bytes))
    unpacked.write(box, portions_of(array.read_box(box, monitor)));
  return unpacked.source();
}

Json own_notes(const ArraySpec& spec, const Extras& extras) {
  Json notes{{"array", Json::parse(spec_json(spec))}};
  if (!extras.pipeline.empty()) notes["pipeline"] = extras.pipeline;
  if (!extras.environment.empty()) notes["environment"] = extras.environment;
  return notes;
}

/// The store's name without its endings.
std::string title_of(const Path& shown) {
  Path name = (shown.has_filename() ? shown : shown.parent_path()).stem();
  return lower_case(name.extension()) == ".ome" ? name.stem() : name;
}

}  // namespace

void write_store(int version, const Path& folder, const Path& shown, const Source& array,
                 const Extras& extras, const Monitor& monitor) {
  const ArraySpec& spec = array.spec;
  const Monitor reading{monitor.stop, {}, monitor.on_print};
  const Path scratch = folder / "unpacked";
  const Source source = in_any_parts(array, scratch, shown, block_bytes(extras), reading);
  const Index elements = block_bytes(extras) / size_of(spec.dtype);
  Json notes = own_notes(spec, extras);
  if (const std::optional<ImageAxes> image = image_axes(spec)) {
    const std::vector<int>& order = image->order;
    const ArraySpec stored = transpose(spec, order);
    const Names letters = names_of(image->finest.axes);
    const bool has_z = std::ranges::count(letters, "z") > 0;
    std::optional<int> channel;
    if (const auto c = std::ranges::find(letters, "c"); c != letters.end())
      channel = static_cast<int>(c - letters.begin());
    const auto channels = channel ? std::optional(stored.axes[*channel]) : std::nullopt;
    // The colours of a picture share one range, which keeps their balance.
    DisplayRanges ranges(stored.shape(),
                         channels && channels->name != colour_axis ? channel : std::nullopt);
    const auto read = [&](const Box& box) {
      Box own(box.size());
      for (std::size_t axis = 0; axis < box.size(); ++axis) own[order[axis]] = box[axis];
      Array values = transpose(source.read_box(own, reading), order);
      ranges.add(box, values, {monitor.stop});
      return values;
    };
    LevelWriter::Setting setting{version,
                                 shown,
                                 {},
                                 plan_pyramid(stored, image->shrinks),
                                 chunk_for(stored.shape(), has_z && image->shrinks.end()[-3]),
                                 may_be_labels(source, reading)};
    for (std::size_t level = 0; level < setting.levels.size(); ++level)
      setting.folders.push_back(folder / std::to_string(level));
    LevelWriter(setting, spec.dtype, elements, read, monitor)
        .write(letters, {{"lockstep", Json::object()}});
    const Json multiscale =
        multiscale_json(title_of(shown), image->finest, setting.levels, setting.labels);
    notes.update({{"order", order}, {"calibration", calibration_of(multiscale)}});
    writing(shown, [&] {
      write_image_metadata(
          version, folder, multiscale,
          omero_json(channels, has_z ? stored.extent(-3) : 1, ranges, setting.labels),
          {{"lockstep", notes}});
    });
  } else {
    monitor.warn(
        fmt::format("{}: OME-Zarr holds real images of two to five axes, so {} is written as a "
                    "plain Zarr array",
                    shown.string(), describe(spec)));
    LevelWriter(
        {version, shown, {folder}, {{spec.shape()}}, chunk_for(spec.shape(), false)}, spec.dtype,
        elements, [&](const Box& box) { return source.read_box(box, reading); }, monitor)
        .write(names_of(spec.axes), {{"lockstep", notes}});
  }
  std::error_code absent;
  std::filesystem::remove(scratch, absent);
}

}  // namespace lockstep::io::zarr
