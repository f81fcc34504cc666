#pragma once

#include <memory>

#include "core/stage/program.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// A texture object over a buffer's present contents.
class Texture {
 public:
  Texture(void* memory, const ArraySpec& spec, const Sampling& sampling);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture() { cudaDestroyTextureObject(object_); }

  [[nodiscard]] cudaTextureObject_t object() const { return object_; }

 private:
  std::shared_ptr<cudaArray> array_;
  cudaTextureObject_t object_ = 0;
};

}  // namespace lockstep::gpu
