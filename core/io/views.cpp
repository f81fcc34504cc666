#include "core/io/views.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::io {
namespace {

StoredArray described_as(StoredArray view, const StoredArray& original) {
  view.name = original.name;
  view.warnings = original.warnings;
  view.read_unit = original.read_unit;
  view.buffer = original.buffer;
  view.separable_axes = original.separable_axes;
  return view;
}

}  // namespace

void read_into(const StoredArray& array, const Box& box, const Memory& memory,
               const Monitor& monitor) {
  const Array into(crop(array.spec, box), memory);
  if (array.fill) return array.fill(box, into, monitor);
  copy_elements(array.read(box, monitor), into);
}

StoredArray in_memory(const Array& array) {
  return {.spec = array.spec(), .read = source_of(array).read_box};
}

StoredArray filled_by(const ArraySpec& spec, const decltype(StoredArray::fill)& fill) {
  const auto read = [spec, fill](const Box& box, const Monitor& monitor) {
    const Array array(crop(spec, box));
    if (array.size() > 0) fill(box, array, monitor);
    return array;
  };
  return {.spec = spec, .read = read, .fill = fill};
}

StoredArray read_whole(const ArraySpec& spec, const std::function<Array(const Monitor&)>& read) {
  const auto read_box = [spec, read](const Box& box, const Monitor& monitor) {
    const Array array = read(monitor);
    if (array.spec().dtype != spec.dtype || array.size() != spec.size())
      throw InputError("it changed while it was read");
    return crop(Array(spec, array.memory()), box);
  };
  return {.spec = spec, .read = read_box, .read_unit = ReadUnit::whole, .buffer = spec.bytes()};
}

StoredArray from_entries(const ArraySpec& spec, const decltype(StoredArray::read_sparse)& read) {
  const auto dense = [spec, read](const Box& box, const Monitor& monitor) {
    const SparseMatrix matrix = read(monitor);
    if (matrix.spec != spec) throw InputError("it changed while it was read");
    return densify(matrix, box);
  };
  return {.spec = spec, .read = dense, .read_sparse = read, .read_unit = ReadUnit::whole};
}

void name_errors(StoredArray& array, const Path& file) {
  const auto wrap = [&file](auto& function) {
    if (!function) return;
    function = [file, function](const auto&... arguments) {
      return naming(file, [&] { return function(arguments...); });
    };
  };
  wrap(array.read);
  wrap(array.fill);
  wrap(array.read_sparse);
}

void require_alike(const std::vector<StoredArray>& frames, const std::vector<Path>& files) {
  std::map<std::string, Index> counts;
  for (const StoredArray& frame : frames) ++counts[describe(frame.spec)];
  const std::string first = describe(frames.front().spec);
  const auto most = *std::ranges::max_element(
      counts, {}, [&](const auto& count) { return std::pair(count.second, count.first == first); });
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (describe(frames[i].spec) == most.first) continue;
    throw InputError(fmt::format("{}: it is {}, unlike the {} of {}", files[i].string(),
                                 describe(frames[i].spec), counted(most.second, "frame"),
                                 most.first));
  }
}

ArraySpec as_matrix(const ArraySpec& spec, const std::string& format) {
  Shape shape = spec.shape();
  if (shape.size() > 2) std::erase(shape, 1);
  if (shape.size() > 2 || (spec.size() == 0 && !spec.attributes.has("columns")))
    throw InputError(fmt::format("{} holds rows and columns, not {}; --select takes a slice",
                                 format, describe(spec)));
  shape.resize(2, 1);
  return image_spec(shape, spec.dtype);
}

StoredArray transposed(const StoredArray& array, const std::vector<int>& order) {
  if (std::ranges::is_sorted(order)) return array;
  const auto read = [order, read_stored = array.read](const Box& box, const Monitor& monitor) {
    Box stored(box.size());
    for (std::size_t axis = 0; axis < box.size(); ++axis) stored[order[axis]] = box[axis];
    return transpose(read_stored(stored, monitor), order);
  };
  StoredArray view = described_as({.spec = transpose(array.spec, order), .read = read}, array);
  view.separable_axes = 0;
  while (view.separable_axes < array.separable_axes &&
         order[view.separable_axes] == view.separable_axes)
    ++view.separable_axes;
  return view;
}

StoredArray column_major(const StoredArray& array) {
  std::vector<int> order(array.spec.axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  StoredArray turned = transposed(array, order);
  turned.spec.axes = unnamed_axes(turned.spec.shape());
  return turned;
}

StoredArray scaled(const StoredArray& array, double slope, double intercept) {
  const DType own = part_of(array.spec.dtype);
  const DType real = own == DType::float32 || size_of(own) < 4 ? DType::float32 : DType::float64;
  const ArraySpec spec = array.spec.as(in_precision(array.spec.dtype, real));
  const auto read = [=, read_stored = array.read](const Box& box, const Monitor& monitor) {
    const Array stored = parts_of(read_stored(box, monitor));
    Array result(crop(spec, box));
    with_type(own, [&]<class From>(From) {
      with_real_type(real, [&]<class To>(To) {
        std::ranges::transform(
            stored.values<From>(), result.writable<To>().begin(), [=](From value) {
              return static_cast<To>(slope * static_cast<double>(value) + intercept);
            });
      });
    });
    return result;
  };
  return described_as({.spec = spec, .read = read}, array);
}

StoredArray looked_up(const StoredArray& array, Index first, const Numbers& table, DType type) {
  const ArraySpec spec = array.spec.as(type);
  const auto read = [=, read_stored = array.read](const Box& box, const Monitor& monitor) {
    const Array stored = read_stored(box, monitor);
    return array_from(crop(spec, box), [&](Index i) {
      return table[std::clamp<Index>(std::llround(stored.at(i)) - first, 0, std::ssize(table) - 1)];
    });
  };
  return described_as({.spec = spec, .read = read}, array);
}

StoredArray flipped(const StoredArray& array, int axis) {
  const Index length = array.spec.extent(axis);
  const auto fill = [=](const Box& box, const Array& into, const Monitor& monitor) {
    Box mirrored = box;
    mirrored[axis] = {length - box[axis].to, length - box[axis].from};
    read_into(array, mirrored, into.memory(), monitor);
    const Index count = box[axis].size();
    const Index run = into.spec().stride(axis) * size_of(array.spec.dtype);
    parallel_ranges(std::ssize(into.memory().bytes()) / (count * run), 64, {monitor.stop},
                    [&](Range lines) {
                      for (Index line = lines.from; line < lines.to; ++line) {
                        std::byte* start = &into.memory().bytes()[line * count * run];
                        for (Index i = 0; i < count / 2; ++i)
                          std::swap_ranges(start + i * run, start + (i + 1) * run,
                                           start + (count - 1 - i) * run);
                      }
                    });
  };
  return described_as(
      filled_by(resampled(array.spec, axis, {static_cast<double>(length - 1), -1, length}), fill),
      array);
}

StoredArray stacked(const std::vector<StoredArray>& arrays, const std::vector<Axis>& leading) {
  ArraySpec spec = arrays.front().spec;
  spec.axes.insert(spec.axes.begin(), leading.begin(), leading.end());
  const ArraySpec grid{.axes = leading};
  StoredArray all = filled_by(spec, [grid,
                                     members = std::make_shared<std::vector<StoredArray>>(arrays)](
                                        const Box& box, const Array& into, const Monitor& monitor) {
    const Box outer(box.begin(), box.begin() + grid.rank());
    const Box inner(box.begin() + grid.rank(), box.end());
    const ArraySpec wanted = crop(grid, outer);
    const Index bytes = std::ssize(into.memory().bytes()) / wanted.size();
    parallel_for(wanted.size(), monitor, [&](Index i) {
      const Shape position = wanted.position(i);
      Index member = 0;
      for (int axis = 0; axis < grid.rank(); ++axis)
        member += (outer[axis].from + position[axis]) * grid.stride(axis);
      read_into((*members)[member], inner, into.memory().slice(i * bytes, bytes), {monitor.stop});
    });
  });
  if (!arrays.front().fill || arrays.front().read_unit == ReadUnit::whole)
    all.read_unit = ReadUnit::frames;
  all.buffer = arrays.front().buffer * std::min(thread_count(), std::ssize(arrays));
  all.separable_axes = grid.rank() + arrays.front().separable_axes;
  return all;
}

StoredArray frames_of(const StoredArray& array, const std::vector<Index>& indices) {
  ArraySpec spec = array.spec;
  spec.axes.at(0).size = std::ssize(indices);
  return described_as(
      filled_by(
          spec,
          [=](const Box& box, const Array& into, const Monitor& monitor) {
            const Index bytes = std::ssize(into.memory().bytes()) / box[0].size();
            for (Index first = box[0].from, end = first + 1; first < box[0].to; first = end++) {
              while (end < box[0].to && indices[end] == indices[end - 1] + 1) ++end;
              Box run = box;
              run[0] = {indices[first], indices[end - 1] + 1};
              const auto share = static_cast<double>(run[0].size());
              read_into(array, run,
                        into.memory().slice((first - box[0].from) * bytes, run[0].size() * bytes),
                        monitor.part(static_cast<double>(first - box[0].from) / share,
                                     static_cast<double>(box[0].size()) / share));
            }
          }),
      array);
}

std::vector<Index> indices_of(const std::vector<bool>& chosen) {
  std::vector<Index> indices;
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    if (chosen[i]) indices.push_back(i);
  }
  return indices;
}

std::vector<int> colour_order(const ArraySpec& spec, bool last) {
  std::vector<int> order(spec.axes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto colour = spec.find_axis(colour_axis);
  if (colour && spec.rank() >= 3 && *colour == spec.rank() - 1 && !last)
    std::rotate(order.end() - 3, order.end() - 1, order.end());
  if (colour && *colour <= spec.rank() - 3 && last)
    std::rotate(order.begin() + *colour, order.begin() + *colour + 1, order.end());
  const auto name = [&](int back) { return spec.axes[order.end()[-back]].name; };
  if (!last && spec.rank() >= 4 && name(4) == "z" && (name(3) == "c" || name(3) == colour_axis))
    std::swap(order.end()[-4], order.end()[-3]);
  return order;
}

void name_as_image(ArraySpec& spec, bool colour) {
  Shape shape = spec.shape();
  if (colour) shape.pop_back();
  const std::vector<Axis> plain = unnamed_axes(shape);
  Names names = names_of(plain);
  if (colour) names.emplace_back(colour_axis);
  rename_axes(spec, names);
}

}  // namespace lockstep::io
