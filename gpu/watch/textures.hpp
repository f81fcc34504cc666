#pragma once

#include <map>
#include <set>
#include <string>

#include "gpu/watch/journal.hpp"

namespace lockstep::watch {

struct Texture {
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC reading{};

  /// The linear memory that it reads; 0 for a CUDA array.
  [[nodiscard]] Address memory() const;

  /// Its shape, type and way of reading, with the size of its values as "bytes". Gives null for one
  /// that no stage can have.
  [[nodiscard]] Json describe() const;
  [[nodiscard]] std::string download(const Json& description, CUstream stream) const;
};

/// The program's live texture and surface objects.
struct Textures {
  std::map<CUtexObject, Texture> textures;
  std::set<CUsurfObject> surfaces;
};

}  // namespace lockstep::watch
