#include "core/io/formats/zarr/codecs.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <map>

#include <blosc.h>
#include <fmt/format.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/error.hpp"

namespace lockstep::io::zarr {
namespace {

using In = std::span<const std::byte>;
using Out = std::span<std::byte>;

[[noreturn]] void refuse_stream(const char* library) {
  throw InputError(fmt::format("{} cannot decompress it", library));
}

std::uint32_t little_endian_word(In bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

Index from_blosc(In in, Out out) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(in.data(), in.size(), &size) != 0 || size > out.size() ||
      std::cmp_not_equal(blosc_decompress_ctx(in.data(), out.data(), size, 1), size))
    refuse_stream("Blosc");
  return static_cast<Index>(size);
}

Index from_zstd(In in, Out out) {
  const std::size_t size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(size) != 0) refuse_stream("Zstandard");
  return static_cast<Index>(size);
}

Index from_deflate(In in, Out out) {
  constexpr int either_header = MAX_WBITS + 32;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(in.data())),
                  .avail_in = static_cast<uInt>(in.size()),
                  .next_out = reinterpret_cast<Bytef*>(out.data()),
                  .avail_out = static_cast<uInt>(out.size())};
  if (inflateInit2(&stream, either_header) != Z_OK) throw std::bad_alloc();
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status != Z_STREAM_END) refuse_stream("zlib");
  return static_cast<Index>(stream.total_out);
}

/// numcodecs puts the decompressed size before an LZ4 block.
Index from_lz4(In in, Out out) {
  if (in.size() < 4 || in.size() > INT_MAX) refuse_stream("LZ4");
  const int size =
      LZ4_decompress_safe(reinterpret_cast<const char*>(in.subspan(4).data()),
                          reinterpret_cast<char*>(out.data()), static_cast<int>(in.size() - 4),
                          static_cast<int>(std::min<std::size_t>(out.size(), INT_MAX)));
  if (std::cmp_not_equal(size, little_endian_word(in))) refuse_stream("LZ4");
  return size;
}

/// The CRC with Castagnoli's polynomial, of RFC 3720. zlib's has another polynomial.
std::uint32_t crc32c(In bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) * 0x82f63b78U);
      remainders[byte] = rest;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const std::byte byte : bytes)
    crc = table[(crc ^ std::to_integer<std::uint32_t>(byte)) & 255U] ^ (crc >> 8U);
  return ~crc;
}

Index from_crc32c(In in, Out out) {
  if (in.size() < 4 || in.size() - 4 > out.size() ||
      crc32c(in.first(in.size() - 4)) != little_endian_word(in.last(4)))
    throw InputError("its checksum is wrong");
  std::ranges::copy(in.first(in.size() - 4), out.begin());
  return std::ssize(in) - 4;
}

}  // namespace

Decoder find_decoder(const std::string& name) {
  const std::map<std::string, Decoder> known{{"blosc", from_blosc},  {"zstd", from_zstd},
                                             {"gzip", from_deflate}, {"zlib", from_deflate},
                                             {"lz4", from_lz4},      {"crc32c", from_crc32c}};
  constexpr std::string_view prefix = "numcodecs.";
  const auto found = known.find(name.substr(name.starts_with(prefix) ? prefix.size() : 0));
  if (found == known.end()) refuse_codec(name);
  return found->second;
}

void refuse_codec(const std::string& name) {
  throw InputError(fmt::format(
      "it needs the codec '{}'; Lockstep reads blosc, zstd, gzip, zlib, lz4, crc32c, transpose and "
      "one level of shards",
      name));
}

std::string compress(std::span<const std::byte> bytes, Index element_size) {
  std::string packed(bytes.size() + BLOSC_MAX_OVERHEAD, '\0');
  const int size =
      blosc_compress_ctx(blosc_level, BLOSC_SHUFFLE, element_size, bytes.size(), bytes.data(),
                         packed.data(), packed.size(), blosc_compressor, 0, 1);
  if (size <= 0) throw InputError(fmt::format("Blosc cannot compress by {}", blosc_compressor));
  packed.resize(size);
  return packed;
}

}  // namespace lockstep::io::zarr
