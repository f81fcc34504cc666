#pragma once

#include "core/io/formats/zarr/codecs.hpp"
#include "core/io/formats/zarr/node.hpp"
#include "core/io/layout.hpp"

namespace lockstep::io::zarr {

/// How the position of a chunk, or of a shard, becomes the path of its file.
struct KeyEncoding {
  bool prefixed = false;  ///< Zarr 3's default keys begin with "c".
  std::string separator = ".";

  [[nodiscard]] std::string key(const Shape& position) const;
};

/// The table in a shard that has the offset and the length of each of its chunks.
struct ShardIndex {
  Shape strides;  ///< The entries between neighbouring chunks along each axis.
  bool swapped = false;
  bool has_checksum = false;
  bool at_start = false;
};

/// How an array of Zarr 2 or 3 is stored.
struct ChunkLayout {
  /// Throws InputError if the metadata is damaged, or asks for what Lockstep cannot read.
  explicit ChunkLayout(const Node& array);

  StorageLayout elements;
  Shape chunk;                      ///< The shape of what is compressed as one.
  Shape per_file;                   ///< The chunks in one file, along each axis.
  std::vector<int> order;           ///< A chunk's axes, from the slowest to the fastest.
  std::vector<Decoder> decoders;    ///< They are in the order in which they are applied.
  std::optional<ShardIndex> index;  ///< This is set if the files are shards.
  KeyEncoding keys;
  std::array<std::byte, 16> fill{};  ///< The element that stands for those of an absent chunk.
};

}  // namespace lockstep::io::zarr
