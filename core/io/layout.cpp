#include "core/io/layout.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/parallel.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10U) & 31;
  const auto fraction = static_cast<float>(bits & 1023U);
  float value =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -value : value;
}

Index stored_width(const StorageLayout& layout) {
  return size_of(layout.spec.dtype) / (layout.half ? 2 : 1);
}

/// Serves short reads from a buffer, as a system call for each would be slow.
class ReadBuffer {
 public:
  explicit ReadBuffer(const Bytes& bytes) : bytes_(bytes) {}

  void read(Index offset, std::span<std::byte> out) {
    constexpr Index shortest = 256;
    if (bytes_.packed || std::ssize(out) >= shortest) return bytes_.read(offset, out);
    if (offset + std::ssize(out) > start_ + std::ssize(held_))
      held_ = bytes_.text(start_ = offset, 16 * shortest);
    if (offset + std::ssize(out) > start_ + std::ssize(held_)) throw InputError("it is cut short");
    std::memcpy(out.data(), &held_[offset - start_], out.size());
  }

 private:
  const Bytes& bytes_;
  std::string held_;
  Index start_ = 0;
};

void read_runs(const Bytes& bytes, const StorageLayout& layout, const Box& box, const Array& into,
               const Monitor& monitor) {
  const ArraySpec& stored = layout.spec;
  const Index width = stored_width(layout);
  const Index size = size_of(stored.dtype);
  const auto read_range = [&](Range range) {
    ReadBuffer buffer(bytes);
    const auto out = into.memory().slice(range.from * size, range.size() * size);
    out.prepare_for_writing();
    for_each_run(stored, box, range, [&](Index in_whole, Range run) {
      buffer.read(layout.offset + in_whole * width,
                  out.bytes().subspan((run.from - range.from) * width, run.size() * width));
    });
    decode(layout, out.bytes());
  };
  const Index grain = (Index{1} << 21) / size;
  if (!bytes.packed) return parallel_ranges(into.size(), grain, monitor, read_range);
  for (Index from = 0; from < into.size(); from += grain) {
    monitor.report(static_cast<double>(from) / static_cast<double>(into.size()));
    read_range({from, std::min(into.size(), from + grain)});
  }
}

/// The range of bytes from a box's first element to the end of its last.
Range bytes_of(const StorageLayout& layout, const Box& box) {
  Range elements{0, 1};
  for (int axis = 0; axis < layout.spec.rank(); ++axis) {
    elements.from += box[axis].from * layout.spec.stride(axis);
    elements.to += (box[axis].to - 1) * layout.spec.stride(axis);
  }
  const Index width = stored_width(layout);
  return {layout.offset + elements.from * width, layout.offset + elements.to * width};
}

/// Reads on to the end of a compressed stream, where its checksum is.
void check_rest(const Bytes& bytes, Index offset, const Monitor& monitor) {
  constexpr Index at_once = 1 << 16;
  while (const Index count = std::ssize(bytes.text(offset, at_once))) {
    monitor.check();
    offset += count;
  }
  if (offset == bytes.size) throw InputError("its data is damaged: it goes on past its end");
}

/// Keeps compressed streams open where reads ended, so that the next slab need not decompress
/// everything before it.
class Bookmarks {
 public:
  /// Takes the stream that is furthest on without being past the offset.
  std::optional<Bytes> take(Index offset) {
    const std::scoped_lock lock(mutex_);
    const auto past = streams_.upper_bound(offset);
    if (past == streams_.begin()) return {};
    return streams_.extract(std::prev(past)).mapped();
  }

  /// Keeps a stream unless it is near its start, since a series may have more files than can be
  /// open at once.
  void leave(Index offset, const Bytes& bytes) {
    constexpr Index shortest = 1 << 24;
    constexpr std::size_t most = 8;
    const std::scoped_lock lock(mutex_);
    if (offset >= shortest) streams_.emplace(offset, bytes);
    if (streams_.size() > most) streams_.erase(streams_.begin());
  }

 private:
  std::mutex mutex_;
  std::map<Index, Bytes> streams_;
};

StoredArray from_stream(const std::function<Bytes()>& open, const StorageLayout& layout) {
  const auto checked = std::make_shared<std::atomic<bool>>();
  const auto bookmarks = std::make_shared<Bookmarks>();
  StoredArray array =
      filled_by(layout.spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
        const Range wanted = bytes_of(layout, box);
        const std::optional<Bytes> marked = bookmarks->take(wanted.from);
        const Bytes bytes = marked ? *marked : open();
        read_runs(bytes, layout, box, into, monitor);
        if (*checked && wanted.to < bytes_of(layout, whole_box(layout.spec)).to)
          return bookmarks->leave(wanted.to, bytes);
        check_rest(bytes, wanted.to, monitor);
        *checked = true;
      });
  array.read_unit = ReadUnit::whole;
  return array;
}

}  // namespace

void for_each_run(const ArraySpec& whole, const Box& box, Range range,
                  const std::function<void(Index, Range)>& take) {
  Index run = whole.size();
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (box[axis].size() < whole.extent(axis)) run = box[axis].size() * whole.stride(axis);
  }
  for (Index done = range.from; done < range.to;) {
    Index offset = 0;
    for (Index axis = whole.rank() - 1, rest = done, stride = 1; axis >= 0; --axis) {
      offset += (box[axis].from + rest % box[axis].size()) * stride;
      rest /= box[axis].size();
      stride *= whole.axes[axis].size;
    }
    const Index count = std::min(range.to - done, run - done % run);
    take(offset, {done, done + count});
    done += count;
  }
}

void decode(const StorageLayout& layout, std::span<std::byte> bytes) {
  const Index part = size_of(part_of(layout.spec.dtype)) / (layout.half ? 2 : 1);
  const Index stored = std::ssize(bytes) / (layout.half ? 2 : 1);
  for (Index i = 0; layout.swapped && i < stored; i += part)
    std::reverse(&bytes[i], &bytes[i] + part);
  for (Index i = stored / 2 - 1; layout.half && i >= 0; --i) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &bytes[2 * i], sizeof bits);
    const float value = from_half(bits);
    std::memcpy(&bytes[4 * i], &value, sizeof value);
  }
}

void require_room(const ArraySpec& spec, Index bytes, Index stored, Index ratio) {
  if (bytes / ratio <= stored) return;
  throw InputError(fmt::format("it is cut short, or its header is wrong: {} takes {}, and {}",
                               describe(spec), counted(bytes, "byte"),
                               ratio > 1
                                   ? "its compressed data cannot hold that"
                                   : fmt::format("{} are there", std::max<Index>(0, stored))));
}

ArraySpec claimed_spec(DType dtype, const Shape& shape) {
  constexpr std::size_t most_axes = 32;
  constexpr double most_bytes = 0x1p56;
  if (shape.size() > most_axes)
    throw InputError(
        fmt::format("it claims {} axes, and the limit is {}", shape.size(), most_axes));
  auto bytes = static_cast<double>(size_of(dtype));
  for (const Index extent : shape)
    bytes *= extent < 0 ? INFINITY : static_cast<double>(std::max<Index>(1, extent));
  if (bytes > most_bytes)
    throw InputError(fmt::format("it claims the impossible shape ({})", fmt::join(shape, ", ")));
  return {dtype, unnamed_axes(shape), {}};
}

StoredArray laid_out(const std::function<Bytes()>& open, const StorageLayout& layout) {
  const Bytes bytes = open();
  if (layout.offset < 0 || layout.offset > bytes.size)
    throw InputError("it is cut short: its data would begin past its end");
  const Index needed = layout.spec.size() * stored_width(layout);
  if (bytes.packed) {
    require_room(layout.spec, needed, bytes.size / deflate_ratio, deflate_ratio);
    return from_stream(open, layout);
  }
  require_room(layout.spec, needed, bytes.size - layout.offset);
  StoredArray array =
      filled_by(layout.spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
        read_runs(open(), layout, box, into, monitor);
      });
  array.separable_axes = layout.spec.rank();
  return array;
}

}  // namespace lockstep::io
