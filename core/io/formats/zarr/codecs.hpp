#pragma once

#include <span>
#include <string>

#include "core/base/index.hpp"

// These codecs turn bytes into bytes: https://zarr-specs.readthedocs.io/en/latest/v3/codecs/
namespace lockstep::io::zarr {

/// Undoes a codec, and returns the number of bytes that it put in `out`. Throws InputError with
/// only the cause if the bytes are damaged, or if `out` is too short for them.
using Decoder = Index (*)(std::span<const std::byte> in, std::span<std::byte> out);

/// Throws InputError, naming the codec, if Lockstep does not have it.
Decoder find_decoder(const std::string& name);

[[noreturn]] void refuse_codec(const std::string& name);

/// How the chunks that Lockstep writes are compressed: by Blosc, with shuffled bytes.
constexpr const char* blosc_compressor = "zstd";
constexpr int blosc_level = 1;

std::string compress(std::span<const std::byte> bytes, Index element_size);

}  // namespace lockstep::io::zarr
