#include "gpu/watch/image.hpp"

#include <algorithm>
#include <cstring>

#include <elf.h>
#include <fatbinary_section.h>
#include <lz4.h>
#include <zstd.h>

#include "gpu/watch/ptx.hpp"

namespace lockstep::watch {
namespace {

constexpr std::uint32_t fatbin_magic = 0xba55ed50;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t length;
  std::uint64_t following;
};

struct FatbinEntry {
  std::uint16_t kind;  ///< 1 is PTX, and 2 is machine code.
  std::uint16_t version;
  std::uint32_t length;
  std::uint64_t following;
  std::uint32_t packed_size;
  std::uint32_t unused[2];
  std::uint32_t architecture;
  std::uint32_t name[2];
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t size;
};

constexpr std::uint64_t packed_by_lz4 = 0x2000;
constexpr std::uint64_t packed_by_zstd = 0x8000;

/// Gives zeros beyond the end.
template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// The size of an image that the driver has accepted.
std::size_t image_size(const char* start) {
  if (std::strncmp(start, "\x50\xed\x55\xba", 4) == 0) {
    const auto header = read_at<FatbinHeader>({start, sizeof(FatbinHeader)}, 0);
    return header.length + header.following;
  }
  if (std::strncmp(start, ELFMAG, SELFMAG) != 0) return std::strlen(start);
  const auto header = read_at<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)}, 0);
  return std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                  header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
}

class Cubin {
 public:
  explicit Cubin(std::string_view bytes) : bytes_(bytes), header_(read_at<Elf64_Ehdr>(bytes, 0)) {
    for (std::size_t i = 0; i < header_.e_shnum; ++i) {
      if (section(i).sh_type == SHT_SYMTAB) symbols_ = section(i);
    }
  }

  [[nodiscard]] std::optional<CodeFacts> facts(const std::string& kernel) const {
    CodeFacts found{.native = true};
    bool defined = false;
    for (std::size_t i = 0; i < symbols_.sh_size / sizeof(Elf64_Sym); ++i) {
      const Elf64_Sym entry = symbol(i);
      const std::string_view name = text(symbols_.sh_link, entry.st_name);
      defined = defined || name == kernel;
      found.has_effects = found.has_effects || starts_kernels(name);
      if (entry.st_size == 0 || is_literal(name)) continue;
      const std::string_view home = section_name(entry.st_shndx);
      if (home.starts_with(".nv.global") || home == ".nv.constant3")
        found.variables.push_back({std::string(name), home == ".nv.constant3"});
    }
    if (!defined) return std::nullopt;
    const std::vector<std::string_view> called = externals(kernel);
    found.has_effects = found.has_effects || std::ranges::any_of(called, has_effects);
    found.allocates = std::ranges::any_of(called, allocates);
    return found;
  }

 private:
  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    if (index >= header_.e_shnum) return {};
    return read_at<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  [[nodiscard]] Elf64_Sym symbol(std::size_t index) const {
    return read_at<Elf64_Sym>(bytes_, symbols_.sh_offset + index * sizeof(Elf64_Sym));
  }
  [[nodiscard]] std::string_view text(std::size_t table, std::size_t offset) const {
    const std::string_view rest =
        bytes_.substr(std::min(bytes_.size(), section(table).sh_offset + offset));
    return rest.substr(0, rest.find('\0'));
  }
  [[nodiscard]] std::string_view section_name(std::size_t index) const {
    return text(header_.e_shstrndx, section(index).sh_name);
  }

  /// The driver's functions that a kernel calls. Its .nv.info section is a list of attributes: a
  /// byte for the form, a byte for the kind, and 16 bits that in form 4 give the size of what
  /// follows.
  [[nodiscard]] std::vector<std::string_view> externals(const std::string& kernel) const {
    constexpr std::uint8_t sized = 4;
    constexpr std::uint8_t externs = 0x0f;
    std::vector<std::string_view> names;
    const std::string wanted = ".nv.info." + kernel;
    for (std::size_t i = 0; i < header_.e_shnum; ++i) {
      if (section_name(i) != wanted) continue;
      const Elf64_Shdr info = section(i);
      for (std::size_t at = info.sh_offset; at < info.sh_offset + info.sh_size;) {
        const std::size_t size =
            read_at<std::uint8_t>(bytes_, at) == sized ? read_at<std::uint16_t>(bytes_, at + 2) : 0;
        for (std::size_t k = 0; read_at<std::uint8_t>(bytes_, at + 1) == externs && k < size;
             k += 4)
          names.push_back(
              text(symbols_.sh_link, symbol(read_at<std::uint32_t>(bytes_, at + 4 + k)).st_name));
        at += 4 + size;
      }
    }
    return names;
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
  Elf64_Shdr symbols_{};
};

}  // namespace

Image::Image(const void* start) {
  const char* bytes = static_cast<const char*>(start);
  if (std::strncmp(bytes, "\xb1\x43\x62\x46", 4) == 0) {
    bytes = reinterpret_cast<const char*>(static_cast<const __fatBinC_Wrapper_t*>(start)->data);
    borrowed_ = {bytes, image_size(bytes)};
  } else {
    own_.assign(bytes, image_size(bytes));
  }
}

const char* Image::form() const {
  if (read_at<std::uint32_t>(bytes(), 0) == fatbin_magic) return "fatbin";
  return bytes().starts_with(ELFMAG) ? "cubin" : "ptx";
}

std::string_view Image::Part::contents() {
  if ((flags & (packed_by_lz4 | packed_by_zstd)) == 0) return stored;
  if (!unpacked.empty()) return unpacked;
  unpacked.resize(size);
  const bool whole =
      (flags & packed_by_zstd) != 0
          ? ZSTD_decompress(unpacked.data(), size, stored.data(), stored.size()) == size
          : LZ4_decompress_safe(stored.data(), unpacked.data(), static_cast<int>(stored.size()),
                                static_cast<int>(size)) > 0;
  if (!whole) unpacked = " ";
  return unpacked;
}

std::vector<Image::Part>& Image::parts() {
  if (!parts_.empty()) return parts_;
  const std::string_view all = bytes();
  if (form() != std::string_view("fatbin"))
    return parts_ = {{.is_ptx = form() == std::string_view("ptx"), .stored = all}};
  for (std::size_t at = read_at<FatbinHeader>(all, 0).length; at < all.size();) {
    const auto entry = read_at<FatbinEntry>(all, at);
    if (entry.length < sizeof entry || entry.length + entry.following > all.size() - at) break;
    const bool packed = (entry.flags & (packed_by_lz4 | packed_by_zstd)) != 0;
    if (entry.kind == 1 || entry.kind == 2) {
      parts_.push_back({entry.kind == 1, static_cast<int>(entry.architecture),
                        all.substr(at + entry.length, packed ? entry.packed_size : entry.following),
                        entry.flags, entry.size});
    }
    at += entry.length + entry.following;
  }
  std::ranges::stable_sort(parts_, std::greater(), &Part::architecture);
  return parts_;
}

std::optional<CodeFacts> Image::facts(const std::string& symbol, int architecture) {
  const char* forced = std::getenv("CUDA_FORCE_PTX_JIT");
  const bool forces_jit = forced && forced == std::string_view("1");
  std::optional<CodeFacts> native;
  std::optional<CodeFacts> portable;
  for (Part& part : parts()) {
    if (part.architecture > architecture) continue;
    // Machine code runs on the later GPUs of its own generation.
    const bool runs =
        part.architecture == 0 || (part.architecture / 10 == architecture / 10 && !forces_jit);
    if (part.is_ptx && !portable) portable = ptx_facts(part.contents(), symbol);
    if (!part.is_ptx && runs && !native) native = Cubin(part.contents()).facts(symbol);
  }
  if (!native || !portable) return native ? native : portable;
  portable->variables = native->variables;
  portable->native = true;
  portable->has_effects = native->has_effects;
  portable->allocates = native->allocates;
  return portable;
}

std::string_view Image::ptx(const std::string& symbol, int virtual_architecture) {
  for (Part& part : parts()) {
    if (part.is_ptx && part.architecture == virtual_architecture &&
        !kernel_body(part.contents(), symbol).empty())
      return part.contents();
  }
  return {};
}

}  // namespace lockstep::watch
