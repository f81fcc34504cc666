#include "gpu/watch/work.hpp"

#include <cstring>

namespace lockstep::watch {
namespace {

Rows::Place place_of(CUmemorytype kind, Address address) {
  if (kind == CU_MEMORYTYPE_UNIFIED) {
    unsigned type = CU_MEMORYTYPE_HOST;
    CU_TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    kind = static_cast<CUmemorytype>(type);
  }
  if (kind == CU_MEMORYTYPE_ARRAY) return Rows::Place::array;
  return kind == CU_MEMORYTYPE_DEVICE ? Rows::Place::device : Rows::Place::host;
}

}  // namespace

void Launch::take_arguments(void** pointers, void** extra) {
  const std::vector<Parameter>& parameters = kernel->parameters;
  arguments.assign(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size,
                   '\0');
  for (std::size_t i = 0; pointers && i < parameters.size(); ++i)
    std::memcpy(&arguments[parameters[i].offset], pointers[i], parameters[i].size);
  const void* packed = nullptr;
  std::size_t size = 0;
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver's keys are numbers cast to pointers.
  for (; !pointers && extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = extra[1];
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<std::size_t*>(extra[1]);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  if (packed) std::memcpy(arguments.data(), packed, std::min(size, arguments.size()));
}

void Launch::take_attribute(const CUlaunchAttribute& attribute) {
  if ((attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && attribute.value.clusterDim.x > 0) ||
      (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0))
    attributes.push_back(attribute);
}

CUresult Launch::start(CUstream stream, CUfunction function) const {
  std::string values = arguments;
  std::vector<CUlaunchAttribute> wanted = attributes;
  std::vector<void*> pointers;
  pointers.reserve(kernel->parameters.size());
  for (const Parameter& parameter : kernel->parameters)
    pointers.push_back(&values[parameter.offset]);
  const CUlaunchConfig config{
      shape[0], shape[1], shape[2], shape[3],      shape[4],
      shape[5], shared,   stream,   wanted.data(), static_cast<unsigned>(wanted.size())};
  return CU_TRY(cuLaunchKernelEx, &config, function ? function : kernel->function, pointers.data(),
                nullptr);
}

Rows Rows::of(Place place, Address start, Bytes width, Bytes height, Bytes pitch, Bytes slices,
              Bytes slice_height) {
  if (width == 0 || height == 0 || slices == 0) return {place, {start, start}};
  const Bytes rows = (slices - 1) * slice_height + height;
  const Range range{start, start + (rows - 1) * pitch + width};
  return rows == 1 || pitch <= width ? Rows{place, range} : Rows{place, range, pitch, width};
}

Transfer Transfer::of(const CUDA_MEMCPY3D& copy) {
  const auto end = [&](CUmemorytype kind, Address base, Bytes x, Bytes y, Bytes z, Bytes pitch,
                       Bytes height) {
    return Rows::of(place_of(kind, base), base + (z * height + y) * pitch + x, copy.WidthInBytes,
                    copy.Height, pitch, copy.Depth, height);
  };
  return {end(copy.srcMemoryType, copy.srcDevice, copy.srcXInBytes, copy.srcY, copy.srcZ,
              copy.srcPitch, copy.srcHeight),
          end(copy.dstMemoryType, copy.dstDevice, copy.dstXInBytes, copy.dstY, copy.dstZ,
              copy.dstPitch, copy.dstHeight),
          copy.WidthInBytes * copy.Height * copy.Depth};
}

Transfer Transfer::of(const CUDA_MEMCPY2D& copy) {
  return of(CUDA_MEMCPY3D{.srcXInBytes = copy.srcXInBytes,
                          .srcY = copy.srcY,
                          .srcMemoryType = copy.srcMemoryType,
                          .srcDevice = copy.srcDevice,
                          .srcPitch = copy.srcPitch,
                          .dstXInBytes = copy.dstXInBytes,
                          .dstY = copy.dstY,
                          .dstMemoryType = copy.dstMemoryType,
                          .dstDevice = copy.dstDevice,
                          .dstPitch = copy.dstPitch,
                          .WidthInBytes = copy.WidthInBytes,
                          .Height = copy.Height,
                          .Depth = 1});
}

Transfer Transfer::of(CUmemorytype to_kind, Address to, CUmemorytype from_kind, Address from,
                      Bytes bytes) {
  return {Rows::of(place_of(from_kind, from), from, bytes),
          Rows::of(place_of(to_kind, to), to, bytes), bytes};
}

Transfer Transfer::fill(Address to, Bytes width, Bytes height, Bytes pitch) {
  return {std::nullopt, Rows::of(Rows::Place::device, to, width, height, pitch), width * height};
}

const char* Transfer::kind() const {
  if (!from) return "fill";
  if (from->place == Rows::Place::host) return "upload";
  return to.place == Rows::Place::host ? "download" : "copy";
}

}  // namespace lockstep::watch
