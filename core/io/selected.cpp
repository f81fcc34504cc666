#include "core/io/selected.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

using SteppedBox = std::vector<SteppedRange>;

/// The stored box that reaches from the first to the last element of a box of the picked array.
Box span_of(const SteppedBox& ranges, Box box) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const Index from = ranges[axis].at(box[axis].from);
    box[axis] = {from, box[axis].size() > 0 ? ranges[axis].at(box[axis].to - 1) + 1 : from};
  }
  return box;
}

Index elements_in(const Box& box) {
  Index count = 1;
  for (const Range& range : box) count *= range.size();
  return count;
}

/// Whether an axis's indices are read one by one. A read costs about as much as 16 kB more do.
bool is_skipped_along(const StoredArray& array, const SteppedBox& ranges, int axis) {
  constexpr double least_gap = 1 << 14;
  return axis < array.separable_axes &&
         static_cast<double>(ranges[axis].step - 1) *
                 static_cast<double>(array.spec.stride(axis) * size_of(array.spec.dtype)) >=
             least_gap;
}

/// Cuts a box into pieces whose spans have about `most` elements or fewer, and no gap to skip.
std::vector<Box> pieces_of(const StoredArray& array, const SteppedBox& ranges, const Box& box,
                           Index most) {
  std::vector<Box> pieces{box};
  const auto cut = [&](int axis, Index length) {
    std::vector<Box> shorter;
    for (const Box& piece : pieces) {
      for (Index from = box[axis].from; from < box[axis].to; from += length)
        shorter.emplace_back(piece)[axis] = {from, std::min(from + length, box[axis].to)};
    }
    pieces = std::move(shorter);
  };
  const int rank = array.spec.rank();
  for (int axis = 0; axis < rank; ++axis) {
    if (is_skipped_along(array, ranges, axis)) cut(axis, 1);
  }
  for (int axis = 0; axis < rank; ++axis) {
    const Index span = elements_in(span_of(ranges, pieces[0]));
    if (span > most && !is_skipped_along(array, ranges, axis))
      cut(axis, std::max<Index>(1, box[axis].size() / ((span + most - 1) / most)));
  }
  return pieces;
}

/// Copies a piece's elements from its span to their places in `into`, which holds the box.
void copy_picked(const Array& span, const SteppedBox& ranges, const Box& piece, const Box& box,
                 const Array& into) {
  const Index width = size_of(span.spec().dtype);
  const Index length = piece.back().size();
  const Index step = ranges.back().step;
  for (Index line = 0, lines = elements_in(piece) / length; line < lines; ++line) {
    Index from = 0;
    Index to = piece.back().from - box.back().from;
    Index rest = line;
    for (int axis = span.spec().rank() - 2; axis >= 0; --axis) {
      const Index i = rest % piece[axis].size();
      rest /= piece[axis].size();
      from += i * ranges[axis].step * span.spec().stride(axis);
      to += (piece[axis].from - box[axis].from + i) * into.spec().stride(axis);
    }
    const std::byte* in = &span.memory().bytes()[from * width];
    std::byte* out = &into.memory().bytes()[to * width];
    const Index run = step == 1 ? length * width : width;
    for (Index i = 0; i * run < length * width; ++i)
      std::memcpy(out + i * run, in + i * step * run, run);
  }
}

}  // namespace

std::vector<SteppedRange> ranges_of(const ArraySpec& spec,
                                    const std::vector<Selection>& selections) {
  SteppedBox ranges;
  for (const Range& range : whole_box(spec)) ranges.push_back({range});
  for (const Selection& selection : selections) {
    const auto axis = spec.find_axis(selection.axis);
    if (!axis) continue;
    const Index size = spec.extent(*axis);
    const Range range{selection.from, selection.to.value_or(size)};
    if (selection.to && range.size() <= 0) {
      throw InputError(selection.origin + " selects nothing, as the end is excluded");
    }
    if (range.size() <= 0 || range.to > size) {
      throw InputError(fmt::format("{} asks for {}:{}, but {} runs 0:{} (the end is excluded)",
                                   selection.origin, range.from, range.to, selection.axis, size));
    }
    ranges[*axis] = {range, selection.step};
  }
  return ranges;
}

StoredArray picked(const StoredArray& array, const std::vector<SteppedRange>& ranges) {
  StoredArray part = array;
  part.spec = picked(array.spec, ranges);
  if (part.spec.shape() == array.spec.shape()) return part;
  part.read_sparse = nullptr;
  part.on_device = nullptr;
  if (std::ranges::all_of(ranges, [](const SteppedRange& one) { return one.step == 1; })) {
    part.read = [=](const Box& box, const Monitor& monitor) {
      return array.read(span_of(ranges, box), monitor);
    };
    if (array.fill) {
      part.fill = [=](const Box& box, const Array& into, const Monitor& monitor) {
        read_into(array, span_of(ranges, box), into.memory(), monitor);
      };
    }
    return part;
  }
  // A piece holds whole chunks if it can, since each piece decompresses the chunks that it touches.
  constexpr Index least_piece = Index{1} << 22;
  const Index piece_bytes = std::max(least_piece, array.buffer);
  const bool separable = array.separable_axes > 0;
  part.fill = [=](const Box& box, const Array& into, const Monitor& monitor) {
    const Index most = piece_bytes / size_of(array.spec.dtype);
    const std::vector<Box> pieces =
        pieces_of(array, ranges, box, separable ? most : std::max(most, into.size()));
    const auto read_piece = [&](Index i) {
      copy_picked(array.read(span_of(ranges, pieces[i]), {monitor.stop}), ranges, pieces[i], box,
                  into);
    };
    if (separable) return parallel_for(std::ssize(pieces), monitor, read_piece);
    for (Index i = 0; i < std::ssize(pieces); ++i) {
      monitor.report(static_cast<double>(i) / static_cast<double>(pieces.size()));
      read_piece(i);
    }
  };
  part.read = filled_by(part.spec, part.fill).read;
  part.buffer += std::min(array.spec.bytes(), piece_bytes * (separable ? thread_count() : 1));
  return part;
}

}  // namespace lockstep::io
