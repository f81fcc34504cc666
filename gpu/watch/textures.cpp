#include "gpu/watch/textures.hpp"

#include <algorithm>
#include <array>

namespace lockstep::watch {

Address Texture::memory() const {
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) return resource.res.linear.devPtr;
  return resource.resType == CU_RESOURCE_TYPE_PITCH2D ? resource.res.pitch2D.devPtr : 0;
}

Json Texture::describe() const {
  CUDA_ARRAY3D_DESCRIPTOR layout{};
  const auto& linear = resource.res.linear;
  const auto& pitched = resource.res.pitch2D;
  const bool flat = resource.resType == CU_RESOURCE_TYPE_LINEAR;
  if (flat) layout = {0, 0, 0, linear.format, linear.numChannels, 0};
  if (resource.resType == CU_RESOURCE_TYPE_PITCH2D)
    layout = {pitched.width, pitched.height, 0, pitched.format, pitched.numChannels, 0};
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
    CU(cuArray3DGetDescriptor, &layout, resource.res.array.hArray);

  static const std::map<CUarray_format, std::pair<const char*, Bytes>> types{
      {CU_AD_FORMAT_FLOAT, {"float32", 4}},         {CU_AD_FORMAT_UNSIGNED_INT8, {"uint8", 1}},
      {CU_AD_FORMAT_UNSIGNED_INT16, {"uint16", 2}}, {CU_AD_FORMAT_UNSIGNED_INT32, {"uint32", 4}},
      {CU_AD_FORMAT_SIGNED_INT8, {"int8", 1}},      {CU_AD_FORMAT_SIGNED_INT16, {"int16", 2}},
      {CU_AD_FORMAT_SIGNED_INT32, {"int32", 4}}};
  const bool real = layout.Format == CU_AD_FORMAT_FLOAT;
  if (!types.contains(layout.Format) || layout.NumChannels > (real ? 2 : 1) ||
      (layout.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0 ||
      (!real && (reading.flags & CU_TRSF_READ_AS_INTEGER) == 0))
    return nullptr;
  const auto [type, size] = types.at(layout.Format);
  Bytes bytes = size * layout.NumChannels;
  if (flat) layout.Width = linear.sizeInBytes / bytes;
  std::vector<Bytes> shape{layout.Depth, layout.Height, layout.Width};
  std::erase(shape, 0);
  const bool normalized = (reading.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  // Without normalised coordinates, wrap and mirror clamp.
  const std::array modes{normalized ? "wrap" : "clamp", "clamp", normalized ? "mirror" : "clamp",
                         "border"};
  const std::string mode = modes.at(reading.addressMode[0]);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    bytes *= shape[axis];
    if (modes.at(reading.addressMode[axis]) != mode) return nullptr;
  }
  if (std::ranges::any_of(reading.borderColor, [](float value) { return value != 0; }))
    return nullptr;
  return {{"type", layout.NumChannels == 2 ? "complex64" : type},
          {"shape", shape},
          {"bytes", bytes},
          {"interpolated", !flat && reading.filterMode == CU_TR_FILTER_MODE_LINEAR},
          {"address", mode},
          {"normalized", normalized},
          {"flat", flat}};
}

std::string Texture::download(const Json& description, CUstream stream) const {
  std::string values(description.at("bytes").get<Bytes>(), '\0');
  std::vector<Bytes> shape = description.at("shape");
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  const Bytes row = values.size() / (shape[0] * shape[1]);
  CUDA_MEMCPY3D copy{.srcMemoryType = memory() != 0 ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY,
                     .srcDevice = memory(),
                     .srcPitch = row,
                     .srcHeight = shape[1],
                     .dstMemoryType = CU_MEMORYTYPE_HOST,
                     .dstHost = values.data(),
                     .dstPitch = row,
                     .dstHeight = shape[1],
                     .WidthInBytes = row,
                     .Height = shape[1],
                     .Depth = shape[0]};
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) copy.srcArray = resource.res.array.hArray;
  if (resource.resType == CU_RESOURCE_TYPE_PITCH2D)
    copy.srcPitch = resource.res.pitch2D.pitchInBytes;
  CU(cuMemcpy3DAsync, &copy, stream);
  CU(cuStreamSynchronize, stream);
  return values;
}

}  // namespace lockstep::watch
