#include "core/io/formats/zarr/chunk_reader.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include <fmt/format.h>
#include <sys/stat.h>

#include "core/base/parallel.hpp"
#include "core/io/formats/zarr/chunk_layout.hpp"
#include "core/io/formats/zarr/grid.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::zarr {
namespace {

using Clock = std::chrono::system_clock;

constexpr Index entry_bytes = 16;  // An entry of a shard's index is an offset and a length.

struct ChunkedArray : ChunkLayout {
  Path store;
  Path folder;
  bool complete;
  Clock::time_point opened = Clock::now();

  [[nodiscard]] Index chunk_bytes() const {
    return product_of(chunk) * size_of(elements.spec.dtype);
  }
  /// The most that a chunk takes at any step, as a codec may make it a little longer.
  [[nodiscard]] Index room() const { return chunk_bytes() + chunk_bytes() / 8 + 4096; }
  [[nodiscard]] Index bytes_per_reader() const {
    return 2 * room() + (index ? 2 * entry_bytes * product_of(per_file) : 0);
  }

  /// Large chunks get fewer threads, so that their buffers stay small beside the array.
  [[nodiscard]] Index most_readers() const {
    const Index bytes = std::clamp(elements.spec.bytes() / 8, Index{1} << 24, Index{1} << 29);
    const Index chunks = Cells(whole_box(elements.spec), chunk).count();
    return std::max<Index>(1, std::min({bytes / bytes_per_reader(), thread_count(), chunks}));
  }

  /// A store may have millions of files, so they have no stamps, and their times are compared with
  /// that of the opening. Removing a file changes the time of its folder. A time in the future
  /// comes from another clock, and says nothing.
  void require_unchanged(Path file) const {
    struct stat status{};
    while (stat(file.c_str(), &status) != 0 && file.has_relative_path()) file = file.parent_path();
    const Clock::time_point changed(std::chrono::seconds(status.st_ctim.tv_sec) +
                                    std::chrono::nanoseconds(status.st_ctim.tv_nsec));
    if (changed > opened && changed <= Clock::now()) refuse_changed(store);
  }
};

/// One thread's buffers, and the chunk or shard that it has open.
class ChunkReader {
 public:
  explicit ChunkReader(const ChunkedArray& array) : array_(array) {}

  /// The elements of the chunk at that place in the grid, until the next call; null if it is
  /// absent.
  const std::byte* read(const Shape& position) {
    Shape of_file = position;
    Index entry = 0;
    for (std::size_t axis = 0; array_.index && axis < position.size(); ++axis) {
      of_file[axis] /= array_.per_file[axis];
      entry += position[axis] % array_.per_file[axis] * array_.index->strides[axis];
    }
    const Path file = array_.folder / array_.keys.key(of_file);
    const std::byte* elements = nullptr;
    try {
      if (file != file_) open(file);
      if (const auto range = bytes_ ? range_of(entry, bytes_->size) : std::nullopt)
        elements = decoded(*bytes_, *range);
    } catch (const InputError& error) {
      array_.require_unchanged(file);
      throw InputError(fmt::format("its {} cannot be read: {}", name_of_file(), error.what()));
    }
    array_.require_unchanged(file);
    if (!elements && array_.complete)
      throw InputError(fmt::format(
          "its {} is missing, and Lockstep wrote every chunk; if another program removed it as "
          "empty, {}:{},fill reads it as zeros",
          name_of_file(), array_.store.string(),
          array_.folder.lexically_relative(array_.store).string()));
    return elements;
  }

 private:
  [[nodiscard]] std::string name_of_file() const {
    return (array_.index ? "shard " : "chunk ") + file_.lexically_relative(array_.store).string();
  }

  /// A link that leads nowhere, as git-annex leaves for data that it has not fetched, is not
  /// absent.
  void open(const Path& file) {
    file_ = file;
    bytes_.reset();
    std::error_code unknown;
    if (std::filesystem::symlink_status(file, unknown).type() ==
        std::filesystem::file_type::not_found)
      return;
    const Bytes& bytes = bytes_.emplace(plain_bytes(file));
    if (!array_.index) return;
    const Index size = entry_bytes * product_of(array_.per_file);
    const Index stored = size + (array_.index->has_checksum ? 4 : 0);
    if (bytes.size < stored) throw InputError("it is cut short");
    index_ = bytes.text(array_.index->at_start ? 0 : bytes.size - stored, stored);
    if (!array_.index->has_checksum) return;
    std::vector<std::byte> checked(size);
    find_decoder("crc32c")(std::as_bytes(std::span(index_)), checked);
  }

  [[nodiscard]] std::optional<Range> range_of(Index entry, Index file_size) const {
    if (!array_.index) return Range{0, file_size};
    const auto offset = number_at<Index>(index_, entry * entry_bytes, array_.index->swapped);
    const auto length = number_at<Index>(index_, entry * entry_bytes + 8, array_.index->swapped);
    if (offset == -1 && length == -1) return std::nullopt;
    if (offset < 0 || length < 0 || length > file_size - offset)
      throw InputError("its index points beyond its end");
    return Range{offset, offset + length};
  }

  const std::byte* decoded(const Bytes& bytes, Range range) {
    const Index room = array_.room();
    if (range.size() > room) throw InputError("it is far longer than a chunk of that shape");
    // The pages that a short stream never reaches are not touched.
    if (!buffer_) buffer_ = std::make_unique_for_overwrite<std::byte[]>(2 * room);
    std::span<std::byte> held(buffer_.get(), room);
    std::span<std::byte> spare(buffer_.get() + room, room);
    Index size = range.size();
    bytes.read(range.from, held.first(size));
    for (const Decoder decoder : array_.decoders) {
      size = decoder(held.first(size), spare);
      std::swap(held, spare);
    }
    const Index expected = array_.chunk_bytes() / (array_.elements.half ? 2 : 1);
    if (size != expected)
      throw InputError(
          fmt::format("it holds {}, and should hold {}", counted(size, "byte"), expected));
    decode(array_.elements, held.first(array_.chunk_bytes()));
    return held.data();
  }

  const ChunkedArray& array_;
  Path file_;
  std::optional<Bytes> bytes_;
  std::string index_;
  std::unique_ptr<std::byte[]> buffer_;
};

void read_chunks(const ChunkedArray& array, const Box& box, const Array& into,
                 const Monitor& monitor) {
  const Cells chunks(box, array.chunk);
  const Index count = chunks.count();
  const Index width = size_of(array.elements.spec.dtype);
  const Shape in_chunk = strides_of(array.chunk, array.order);
  const Shape in_box = strides_of(shape_of(box));
  const Shape in_place(box.size(), 0);
  const auto caller = std::this_thread::get_id();
  std::atomic<Index> next = 0;
  parallel_for(std::min(array.most_readers(), count), {monitor.stop}, [&](Index /*thread*/) {
    ChunkReader reader(array);
    try {
      for (Index i = next++; i < count; i = next++) {
        monitor.check();
        if (std::this_thread::get_id() == caller)
          monitor.report(static_cast<double>(i) / static_cast<double>(count));
        const Box part = chunks.part(i);
        const std::byte* elements = reader.read(chunks.position(i));
        copy_block(elements ? elements + width * offset_of(part, chunks.whole(i), in_chunk)
                            : array.fill.data(),
                   elements ? in_chunk : in_place,
                   &into.memory().bytes()[width * offset_of(part, box, in_box)], in_box,
                   shape_of(part), width);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

/// Whether each chunk is much of a frame or of a few, so that slabs across the frames would each
/// decompress far more than they hold.
bool is_stack_of_frames(const ArraySpec& spec, const Shape& chunk) {
  const int rank = spec.rank();
  return rank >= 3 && spec.size() > 0 && spec.stride(rank - 3) * spec.extent(-3) == spec.size() &&
         chunk[rank - 3] <= std::min<Index>(4, spec.extent(-3) - 1) &&
         chunk[rank - 2] > std::min<Index>(128, spec.extent(-2) / 4);
}

bool has_chunks(const Path& folder) {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "zarr.json") return true;
  }
  return static_cast<bool>(unreadable);
}

}  // namespace

StoredArray open_chunks(const Path& store, const Node& array, bool complete) {
  const auto chunked = std::make_shared<const ChunkedArray>(
      ChunkedArray{ChunkLayout(array), store, array.folder, complete});
  const ArraySpec& spec = chunked->elements.spec;
  StoredArray stored =
      filled_by(spec, [chunked](const Box& box, const Array& into, const Monitor& monitor) {
        if (into.size() > 0) read_chunks(*chunked, box, into, monitor);
      });
  stored.buffer = chunked->most_readers() * chunked->bytes_per_reader();
  if (is_stack_of_frames(spec, chunked->chunk)) stored.read_unit = ReadUnit::frames;
  if (spec.size() > 0 && !complete && !has_chunks(array.folder))
    stored.warnings.emplace_back("it has no chunks, so every element is its fill value");
  return stored;
}

}  // namespace lockstep::io::zarr
