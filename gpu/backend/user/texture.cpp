#include "gpu/backend/user/texture.hpp"

#include <map>

namespace lockstep::gpu {
namespace {

constexpr const char* doing = "making a texture";

cudaChannelFormatDesc format_of(DType type) {
  const auto bits = static_cast<int>(8 * size_of(part_of(type)));
  cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  if (is_integer(type))
    kind = kind_of(type) == 'u' ? cudaChannelFormatKindUnsigned : cudaChannelFormatKindSigned;
  return {bits, is_complex(type) ? bits : 0, 0, 0, kind};
}

std::shared_ptr<cudaArray> copy_to_array(void* memory, const ArraySpec& spec) {
  const auto extent = [&](int back, std::size_t absent) -> std::size_t {
    return back <= spec.rank() ? spec.extent(-back) : absent;
  };
  const cudaChannelFormatDesc format = format_of(spec.dtype);
  cudaArray_t made = nullptr;
  check(cudaMalloc3DArray(&made, &format, {extent(1, 0), extent(2, 0), extent(3, 0)}), doing);
  std::shared_ptr<cudaArray> array(made, cudaFreeArray);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {memory, extent(1, 1) * size_of(spec.dtype), extent(1, 1), extent(2, 1)};
  copy.dstArray = made;
  copy.extent = {extent(1, 1), extent(2, 1), extent(3, 1)};
  copy.kind = cudaMemcpyDeviceToDevice;
  check(cudaMemcpy3DAsync(&copy, stream()), doing);
  return array;
}

}  // namespace

Texture::Texture(void* memory, const ArraySpec& spec, const Sampling& sampling) {
  cudaResourceDesc resource{};
  if (sampling.flat) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, format_of(spec.dtype), static_cast<std::size_t>(spec.bytes())};
  } else {
    array_ = copy_to_array(memory, spec);
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_.get();
  }
  const std::map<std::string, cudaTextureAddressMode> modes{{"clamp", cudaAddressModeClamp},
                                                            {"border", cudaAddressModeBorder},
                                                            {"wrap", cudaAddressModeWrap},
                                                            {"mirror", cudaAddressModeMirror}};
  cudaTextureDesc reading{};
  for (cudaTextureAddressMode& mode : reading.addressMode) mode = modes.at(sampling.address);
  reading.filterMode = sampling.interpolated ? cudaFilterModeLinear : cudaFilterModePoint;
  reading.readMode = cudaReadModeElementType;
  reading.normalizedCoords = sampling.normalized ? 1 : 0;
  check(cudaCreateTextureObject(&object_, &resource, &reading, nullptr), doing);
}

}  // namespace lockstep::gpu
