#include "core/io/scanners/compound_file.hpp"

#include <algorithm>

#include "core/io/layout.hpp"

namespace lockstep::io {
namespace {

using SectorNumbers = std::vector<std::uint32_t>;

constexpr std::uint32_t end_of_chain = 0xFFFFFFFE;
constexpr std::uint32_t no_entry = 0xFFFFFFFF;
constexpr Index compound_header_bytes = 512;
constexpr Index entry_bytes = 128;
constexpr Index mini_sector_bytes = 64;
constexpr Index mini_stream_cutoff = 4096;

[[noreturn]] void refuse_tables() {
  throw InputError("it is cut short, or the tables of its streams are damaged");
}

void append_numbers(SectorNumbers& numbers, std::string_view bytes) {
  for (std::size_t at = 0; at + 4 <= bytes.size(); at += 4)
    numbers.push_back(number_at<std::uint32_t>(bytes, at));
}

/// A table that gives each sector's successor in its stream.
class AllocationTable {
 public:
  /// Only the first `present` sectors exist.
  AllocationTable(SectorNumbers next, Index present)
      : next_(std::move(next)), taken_(std::min(std::ssize(next_), present)) {}

  /// Follows a chain for `count` sectors, or else to its end. No sector may be taken twice, which
  /// rules out cycles and bounds the work by the file's size.
  SectorNumbers take(std::uint32_t sector, std::optional<Index> count = {}) {
    SectorNumbers chain;
    for (; count ? std::ssize(chain) < *count : sector < end_of_chain; sector = next_[sector]) {
      if (sector >= taken_.size() || taken_[sector]) refuse_tables();
      taken_[sector] = true;
      chain.push_back(sector);
    }
    return chain;
  }

 private:
  SectorNumbers next_;
  std::vector<bool> taken_;
};

/// The sectors of a file, the first of which holds its header.
struct Sectors {
  const Bytes& bytes;
  Index size;

  [[nodiscard]] Index present() const { return (bytes.size - 1) / size; }
  [[nodiscard]] Index offset(std::uint32_t sector) const { return (Index{sector} + 1) * size; }
  [[nodiscard]] std::string read(const SectorNumbers& chain) const {
    std::string all;
    for (const std::uint32_t sector : chain) {
      const std::string one = bytes.text(offset(sector), size);
      if (std::ssize(one) < size) refuse_tables();
      all += one;
    }
    return all;
  }
};

/// The header lists the first 109 sectors of the FAT. Each further sector of that list ends in the
/// number of the next.
AllocationTable read_fat(const Sectors& sectors, std::string_view header) {
  const Index count = number_at<std::uint32_t>(header, 44);
  if (count > sectors.present()) refuse_tables();
  SectorNumbers places;
  append_numbers(places, header.substr(76));
  for (auto next = number_at<std::uint32_t>(header, 68); std::ssize(places) < count;) {
    append_numbers(places, sectors.read({next}));
    next = places.back();
    places.pop_back();
  }
  SectorNumbers fat;
  for (Index i = 0; i < count && std::ssize(fat) < sectors.present(); ++i)
    append_numbers(fat, sectors.read({places[i]}));
  return {std::move(fat), sectors.present()};
}

struct DirectoryEntry {
  enum class Type : std::uint8_t { storage = 1, stream = 2 };

  DirectoryEntry(std::string_view bytes, Index sector_size)
      : type(number_at<Type>(bytes, 66)),
        left(number_at<std::uint32_t>(bytes, 68)),
        right(number_at<std::uint32_t>(bytes, 72)),
        child(number_at<std::uint32_t>(bytes, 76)),
        start(number_at<std::uint32_t>(bytes, 116)),
        // With small sectors, the upper half of the size may be uninitialised.
        size(sector_size == 512 ? number_at<std::uint32_t>(bytes, 120)
                                : number_at<std::int64_t>(bytes, 120)) {
    // Names are UTF-16, and those that are looked for are ASCII.
    for (std::size_t at = 0; at < 64 && number_at<char16_t>(bytes, at) != 0; at += 2)
      name += number_at<char16_t>(bytes, at) < 128 ? bytes[at] : '?';
  }

  [[nodiscard]] Index count_of(Index unit) const {
    if (size < 0) refuse_tables();
    return size / unit + (size % unit > 0 ? 1 : 0);
  }

  std::string name;
  Type type;
  std::uint32_t left;
  std::uint32_t right;
  std::uint32_t child;
  std::uint32_t start;
  Index size;
};

/// Calls `take` with the path of each stream. The entries of a storage form a binary tree.
void for_each_stream(std::string_view directory, Index sector_size,
                     const std::function<void(const std::string&, const DirectoryEntry&)>& take) {
  constexpr std::size_t longest_path = 512;
  std::vector<bool> seen(directory.size() / entry_bytes);
  std::vector<std::pair<std::uint32_t, std::string>> waiting{
      {DirectoryEntry(directory, sector_size).child, ""}};
  while (!waiting.empty()) {
    const auto [number, storage] = waiting.back();
    waiting.pop_back();
    if (number == no_entry) continue;
    if (number >= seen.size() || seen[number] || storage.size() > longest_path) refuse_tables();
    seen[number] = true;
    const DirectoryEntry entry(directory.substr(number * entry_bytes), sector_size);
    waiting.emplace_back(entry.left, storage);
    waiting.emplace_back(entry.right, storage);
    if (entry.type == DirectoryEntry::Type::storage)
      waiting.emplace_back(entry.child, storage + entry.name + "/");
    if (entry.type == DirectoryEntry::Type::stream) take(storage + entry.name, entry);
  }
}

}  // namespace

CompoundFile::CompoundFile(const Path& file) : bytes_(plain_bytes(file)) {
  const std::string header = bytes_.text(0, compound_header_bytes);
  if (!header.starts_with("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"))
    throw InputError("it is not an OLE compound file, as Zeiss's are");
  if (std::ssize(header) < compound_header_bytes) refuse_tables();
  const auto shift = number_at<std::uint16_t>(header, 30);
  if (shift != 9 && shift != 12) refuse_tables();
  const Sectors sectors{bytes_, Index{1} << shift};
  AllocationTable fat = read_fat(sectors, header);
  const std::string directory = sectors.read(fat.take(number_at<std::uint32_t>(header, 48)));

  // Short streams lie in the small sectors of the root entry's stream, which has its own table.
  const DirectoryEntry root(directory, sectors.size);
  const SectorNumbers mini_stream = fat.take(root.start, root.count_of(sectors.size));
  SectorNumbers mini_next;
  append_numbers(mini_next, sectors.read(fat.take(number_at<std::uint32_t>(header, 60))));
  AllocationTable mini_fat(std::move(mini_next), root.count_of(mini_sector_bytes));

  for_each_stream(
      directory, sectors.size, [&](const std::string& path, const DirectoryEntry& entry) {
        const bool mini = entry.size < mini_stream_cutoff;
        const Index unit = mini ? mini_sector_bytes : sectors.size;
        std::vector<Range> runs;
        Index left = entry.size;
        for (const std::uint32_t sector :
             (mini ? mini_fat : fat).take(entry.start, entry.count_of(unit))) {
          const Index from = mini ? sectors.offset(mini_stream[sector * unit / sectors.size]) +
                                        sector * unit % sectors.size
                                  : sectors.offset(sector);
          if (runs.empty() || runs.back().to != from) runs.push_back({from, from});
          runs.back().to += std::min(unit, left);
          left -= unit;
          if (runs.back().to > bytes_.size) refuse_tables();
        }
        streams_[lower_case(path)] = std::move(runs);
      });
}

std::optional<Bytes> CompoundFile::stream(const std::string& path) const {
  const auto found = streams_.find(lower_case(path));
  if (found == streams_.end()) return std::nullopt;
  // Each run is keyed by the offset in the stream at which it ends.
  const auto runs = std::make_shared<std::map<Index, Range>>();
  Index size = 0;
  for (const Range run : found->second) runs->emplace(size += run.size(), run);
  const auto read = [runs, bytes = bytes_](Index offset, std::span<std::byte> out) {
    Index done = 0;
    for (auto run = runs->upper_bound(offset); run != runs->end() && done < std::ssize(out);
         ++run) {
      const Index ahead = run->first - offset - done;
      const Index count = std::min(ahead, std::ssize(out) - done);
      bytes.read(run->second.to - ahead, out.subspan(done, count));
      done += count;
    }
    return done;
  };
  return Bytes{read, size};
}

}  // namespace lockstep::io
