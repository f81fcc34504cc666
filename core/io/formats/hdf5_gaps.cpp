// A gap is a part of a dataset for which no values were stored. The library reads it as the fill
// value.

#include <algorithm>

#include <fmt/format.h>

#include "core/io/formats/hdf5.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

Index volume_of(const Box& box) {
  Index count = 1;
  for (const Range& range : box) count *= range.size();
  return count;
}

/// The first index along the box's first axis at which an element is missing. There must be one.
Index first_incomplete(Box box, const std::function<Index(const Box&)>& present) {
  while (box[0].size() > 1) {
    Box front = box;
    front[0].to = box[0].from + box[0].size() / 2;
    box[0] = present(front) < volume_of(front) ? front[0] : Range{front[0].to, box[0].to};
  }
  return box[0].from;
}

/// The first frame in `among` that is empty, or has fewer elements than another of them or than
/// frame 0.
std::optional<Index> first_absent(Box frame, Range among,
                                  const std::function<Index(const Box&)>& present) {
  const auto count_in = [&](Index i) {
    frame[0] = {i, i + 1};
    return present(frame);
  };
  Shape counts(among.size());
  for (Index i = 0; i < among.size(); ++i) counts[i] = count_in(among.from + i);
  const Index full = std::max({Index{1}, count_in(0), std::ranges::max(counts)});
  const auto lacking = std::ranges::find_if(counts, [&](Index count) { return count < full; });
  if (lacking == counts.end()) return std::nullopt;
  return among.from + (lacking - counts.begin());
}

/// Records which chunks of a dataset were written, and counts the elements of a box that exist.
class ChunkMap {
 public:
  ChunkMap(const Object& dataset, ArraySpec grid, Shape chunk)
      : grid_(std::move(grid)), chunk_(std::move(chunk)), written_(grid_.size()) {
    for (Index i = 0; i < grid_.size(); ++i) {
      const Shape position = grid_.position(i);
      std::vector<hsize_t> corner(position.size());
      std::ranges::transform(position, chunk_, corner.begin(), std::multiplies());
      hsize_t bytes = 0;
      written_[i] =
          H5Dget_chunk_storage_size(dataset.id(), corner.data(), &bytes) >= 0 && bytes > 0;
    }
  }

  Index operator()(const Box& box) const { return count_from(box, 0, 0); }

 private:
  [[nodiscard]] Index count_from(const Box& box, int axis, Index offset) const {
    if (axis == grid_.rank()) return written_[offset] ? 1 : 0;
    const Index side = chunk_[axis];
    Index count = 0;
    for (Index i = box[axis].from / side; i * side < box[axis].to; ++i) {
      const Index shared =
          std::min(box[axis].to, (i + 1) * side) - std::max(box[axis].from, i * side);
      count += shared * count_from(box, axis + 1, offset * grid_.extent(axis) + i);
    }
    return count;
  }

  ArraySpec grid_;
  Shape chunk_;
  std::vector<bool> written_;
};

}  // namespace

void guard_gaps(const Object& dataset, StoredArray& array, const std::string& cause,
                const std::function<Index(const Box&)>& present,
                const DatasetInspection& inspection) {
  const Object layout = layout_of(dataset);
  H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
  H5Pfill_value_defined(layout.id(), &kind);
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  H5Pget_fill_time(layout.id(), &time);
  const bool stated = kind == H5D_FILL_VALUE_USER_DEFINED &&
                      (time != H5D_FILL_TIME_NEVER || H5Pget_layout(layout.id()) == H5D_VIRTUAL);
  const Array value({array.spec.dtype, {}, {}});
  if (stated)
    H5Pget_fill_value(layout.id(), native_type(array.spec.dtype, dataset).id(),
                      value.memory().bytes().data());
  const bool allowed = inspection.fill_gaps || value.at(0) != 0 || array.spec.rank() == 0;
  const bool mapped_so = stated && H5Pget_layout(layout.id()) == H5D_VIRTUAL;
  array.warnings.push_back(
      allowed || mapped_so
          ? fmt::format("{}; the rest reads as its fill value, {:g}", cause, value.at(0))
          : cause);

  const auto fill = [=, whole = array](const Box& box, const Array& into, const Monitor& monitor) {
    const bool gaps = present(box) < into.size();
    if (gaps && !allowed) {
      // A virtual dataset may leave the gaps between a detector's modules to an explicit fill value
      // of 0. Such gaps are the same in every frame, and are accepted.
      const auto index = mapped_so && box.size() > 2
                             ? first_absent(whole_box(whole.spec), box[0], present)
                             : first_incomplete(box, present);
      if (index) {
        throw InputError(
            fmt::format("{}: {}, and index {} of {} lacks data; select the part that is there, or "
                        "read the gaps as zeros with FILE:{},fill",
                        whole.name, cause, *index, whole.spec.axes[0].name, whole.name));
      }
    }
    const auto element = value.memory().bytes();
    for (auto rest = into.memory().bytes(); gaps && !rest.empty();
         rest = rest.subspan(element.size()))
      std::ranges::copy(element, rest.begin());
    whole.fill(box, into, monitor);
  };
  array.read = filled_by(array.spec, fill).read;
  array.fill = fill;
}

void find_missing_chunks(const Object& dataset, StoredArray& array,
                         const DatasetInspection& inspection) {
  const Object layout = layout_of(dataset);
  std::vector<hsize_t> sides(array.spec.axes.size());
  H5Pget_chunk(layout.id(), array.spec.rank(), sides.data());
  const Shape chunk(sides.begin(), sides.end());
  ArraySpec grid{DType::uint8, array.spec.axes, {}};
  Index chunk_bytes = size_of(array.spec.dtype);
  for (int axis = 0; axis < grid.rank(); ++axis) {
    if (chunk[axis] < 1) throw InputError("it is damaged: its chunks are empty");
    grid.axes[axis].size = (grid.extent(axis) + chunk[axis] - 1) / chunk[axis];
    chunk_bytes *= chunk[axis];
  }
  if (H5Pget_nfilters(layout.id()) > 0) {
    array.separable_axes = static_cast<int>(
        std::ranges::find_if(chunk, [](Index side) { return side > 1; }) - chunk.begin());
    array.buffer = 3 * chunk_bytes;  // The stored chunk, and a buffer that grows by doubling.
    if (grid.rank() > 2 && 4 * chunk[1] > array.spec.extent(1)) array.read_unit = ReadUnit::frames;
  }
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset.id(), Object(H5Dget_space(dataset.id()), "reading a shape").id(),
                          &count),
        "counting chunks");
  const auto written = static_cast<Index>(count);
  if (written >= grid.size()) return;
  const std::string cause =
      fmt::format("only {} of its {} chunks were ever written", written, grid.size());
  if (written < grid.size() / 1000) throw InputError(cause);
  guard_gaps(dataset, array, cause, ChunkMap(dataset, grid, chunk), inspection);
}

}  // namespace lockstep::io::hdf5
