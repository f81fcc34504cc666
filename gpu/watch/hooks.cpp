#include "gpu/watch/hooks.hpp"

#include <algorithm>

#include <cupti.h>

namespace lockstep::watch {
namespace {

using Hooks = std::map<std::string, Hook>;

/// Adds a hook whose body sees the `watcher`, the `call` and its parameters `p`.
#define HOOK(name, ...)                                                   \
  hooks[#name] = [](Watcher& watcher, const DriverCall& call) -> Sequel { \
    const auto& p = call.as<name##_params>();                             \
    __VA_ARGS__;                                                          \
  }
/// The same for a body that runs once the call has succeeded.
#define AFTER(name, ...)                            \
  HOOK(                                             \
      name, return [&watcher, p](CUresult status) { \
        if (status == CUDA_SUCCESS) {               \
          __VA_ARGS__;                              \
        }                                           \
      })
/// The same for a copy or a memset on a stream.
#define TRANSFER(name, on, ...) HOOK(name, return watcher.transfer(__VA_ARGS__, call.stream(on)))

template <class Parameters>
LaunchCall launch_call(const DriverCall& call, CUfunction function, const Parameters& shape,
                       void** pointers, void** extra) {
  return {function,
          call.symbol ? call.symbol : "",
          call.stream(shape.hStream),
          {.shape = {shape.gridDimX, shape.gridDimY, shape.gridDimZ, shape.blockDimX,
                     shape.blockDimY, shape.blockDimZ},
           .shared = shape.sharedMemBytes},
          pointers,
          extra};
}

void add_launches(Hooks& hooks) {
  HOOK(cuLaunchKernel, return watcher.launch(launch_call(call, p.f, p, p.kernelParams, p.extra)));
  HOOK(cuLaunchKernelEx, {
    if (!p.config) return {};
    LaunchCall made = launch_call(call, p.f, *p.config, p.kernelParams, p.extra);
    for (unsigned i = 0; i < p.config->numAttrs; ++i)
      made.launch.take_attribute(p.config->attrs[i]);
    return watcher.launch(made);
  });
  HOOK(cuLaunchCooperativeKernel, {
    LaunchCall made = launch_call(call, p.f, p, p.kernelParams, nullptr);
    CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    cooperative.value.cooperative = 1;
    made.launch.take_attribute(cooperative);
    return watcher.launch(made);
  });
  HOOK(cuLaunchHostFunc, return watcher.other_work(call.stream(p.hStream), false, true));
  HOOK(cuStreamAddCallback, return watcher.other_work(call.stream(p.hStream), false, true));
  HOOK(cuWaitExternalSemaphoresAsync, return watcher.other_work(call.stream(p.stream), true, true));
  HOOK(cuStreamWaitValue32_v2, return watcher.other_work(call.stream(p.stream), true, true));
  HOOK(cuStreamWaitValue64_v2, return watcher.other_work(call.stream(p.stream), true, true));
  HOOK(cuStreamBatchMemOp_v2, return watcher.other_work(call.stream(p.stream), true, true));
}

void add_transfers(Hooks& hooks) {
  static constexpr auto host = CU_MEMORYTYPE_HOST;
  static constexpr auto device = CU_MEMORYTYPE_DEVICE;
  static constexpr auto array = CU_MEMORYTYPE_ARRAY;
  static constexpr auto any = CU_MEMORYTYPE_UNIFIED;
  using T = Transfer;
  TRANSFER(cuMemcpy, , T::of(any, p.dst, any, p.src, p.ByteCount));
  TRANSFER(cuMemcpyAsync, p.hStream, T::of(any, p.dst, any, p.src, p.ByteCount));
  TRANSFER(cuMemcpyHtoD_v2, , T::of(device, p.dstDevice, host, 0, p.ByteCount));
  TRANSFER(cuMemcpyHtoDAsync_v2, p.hStream, T::of(device, p.dstDevice, host, 0, p.ByteCount));
  TRANSFER(cuMemcpyDtoH_v2, , T::of(host, 0, device, p.srcDevice, p.ByteCount));
  TRANSFER(cuMemcpyDtoHAsync_v2, p.hStream, T::of(host, 0, device, p.srcDevice, p.ByteCount));
  TRANSFER(cuMemcpyDtoD_v2, , T::of(any, p.dstDevice, any, p.srcDevice, p.ByteCount));
  TRANSFER(cuMemcpyDtoDAsync_v2, p.hStream, T::of(any, p.dstDevice, any, p.srcDevice, p.ByteCount));
  TRANSFER(cuMemcpyDtoA_v2, , T::of(array, 0, device, p.srcDevice, p.ByteCount));
  TRANSFER(cuMemcpyAtoD_v2, , T::of(device, p.dstDevice, array, 0, p.ByteCount));
  TRANSFER(cuMemcpy2D_v2, , T::of(*p.pCopy));
  TRANSFER(cuMemcpy2DUnaligned_v2, , T::of(*p.pCopy));
  TRANSFER(cuMemcpy2DAsync_v2, p.hStream, T::of(*p.pCopy));
  TRANSFER(cuMemcpy3D_v2, , T::of(*p.pCopy));
  TRANSFER(cuMemcpy3DAsync_v2, p.hStream, T::of(*p.pCopy));
  TRANSFER(cuMemsetD8_v2, , T::fill(p.dstDevice, p.N));
  TRANSFER(cuMemsetD16_v2, , T::fill(p.dstDevice, 2 * p.N));
  TRANSFER(cuMemsetD32_v2, , T::fill(p.dstDevice, 4 * p.N));
  TRANSFER(cuMemsetD8Async, p.hStream, T::fill(p.dstDevice, p.N));
  TRANSFER(cuMemsetD16Async, p.hStream, T::fill(p.dstDevice, 2 * p.N));
  TRANSFER(cuMemsetD32Async, p.hStream, T::fill(p.dstDevice, 4 * p.N));
  TRANSFER(cuMemsetD2D8_v2, , T::fill(p.dstDevice, p.Width, p.Height, p.dstPitch));
  TRANSFER(cuMemsetD2D16_v2, , T::fill(p.dstDevice, 2 * p.Width, p.Height, p.dstPitch));
  TRANSFER(cuMemsetD2D32_v2, , T::fill(p.dstDevice, 4 * p.Width, p.Height, p.dstPitch));
  TRANSFER(cuMemsetD2D8Async, p.hStream, T::fill(p.dstDevice, p.Width, p.Height, p.dstPitch));
  TRANSFER(cuMemsetD2D16Async, p.hStream, T::fill(p.dstDevice, 2 * p.Width, p.Height, p.dstPitch));
  TRANSFER(cuMemsetD2D32Async, p.hStream, T::fill(p.dstDevice, 4 * p.Width, p.Height, p.dstPitch));
}

/// The request is made larger by the guard. CUPTI does not promise that the driver sees such a
/// change, so the guard is only as large as the allocation turns out to allow.
template <class Parameters>
Sequel allocate(Watcher& watcher, const Parameters& p, Block::Kind kind,
                std::optional<CUstream> stream = {}) {
  const Bytes bytes = p.bytesize;
  const Bytes guard = watcher.make_room(bytes);
  const_cast<Parameters&>(p).bytesize += guard;
  return [&watcher, &p, bytes, guard, kind, stream](CUresult status) {
    const_cast<Parameters&>(p).bytesize = bytes;
    if (status != CUDA_SUCCESS || bytes == 0) return;
    CUdeviceptr base = 0;
    std::size_t size = 0;
    const bool guarded = CU_TRY(cuMemGetAddressRange, &base, &size, *p.dptr) == CUDA_SUCCESS &&
                         base == *p.dptr && size == bytes + guard;
    watcher.allocate(
        {.range = {*p.dptr, *p.dptr + bytes}, .kind = kind, .guard = guarded ? guard : 0}, stream);
  };
}

Bytes size_of(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  return 4 * array.Width * (array.Height + 1) * (array.Depth + 1) * array.NumChannels;
}

void pin(Watcher& watcher, const void* start, Bytes bytes) {
  CUdeviceptr address = 0;
  if (bytes > 0 &&
      CU_TRY(cuMemHostGetDevicePointer, &address, const_cast<void*>(start), 0) == CUDA_SUCCESS)
    watcher.allocate({.range = {address, address + bytes}, .kind = Block::Kind::pinned});
}

/// Marks the allocation that holds an address.
void share(Watcher& watcher, Address address) {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  CU(cuMemGetAddressRange, &base, &bytes, address);
  watcher.allocate({.range = {base, base + bytes}, .kind = Block::Kind::foreign});
}

Sequel release(Watcher& watcher, Address address) {
  watcher.memory.remove(address);
  return {};
}

void add_memory(Hooks& hooks) {
  using enum Block::Kind;
  HOOK(cuMemAlloc_v2, return allocate(watcher, p, device));
  HOOK(cuMemAllocManaged, return allocate(watcher, p, managed));
  HOOK(cuMemAllocAsync, return allocate(watcher, p, device, call.stream(p.hStream)));
  HOOK(cuMemAllocFromPoolAsync, return allocate(watcher, p, device, call.stream(p.hStream)));
  HOOK(cuMemAllocPitch_v2, {
    watcher.make_room(p.WidthInBytes * p.Height);
    return [&watcher, p](CUresult status) {
      if (status == CUDA_SUCCESS && *p.pPitch * p.Height > 0)
        watcher.allocate({.range = {*p.dptr, *p.dptr + *p.pPitch * p.Height}});
    };
  });
  HOOK(cuMemCreate, watcher.make_room(p.size); return {});
  HOOK(cuArrayCreate_v2,
       watcher.make_room(16 * p.pAllocateArray->Width * (p.pAllocateArray->Height + 1));
       return {});
  HOOK(cuArray3DCreate_v2, watcher.make_room(size_of(*p.pAllocateArray)); return {});
  HOOK(cuMipmappedArrayCreate, watcher.make_room(2 * size_of(*p.pMipmappedArrayDesc)); return {});
  AFTER(cuMemSetAccess, watcher.memory.map({p.ptr, p.ptr + p.size}, current_context()));
  AFTER(cuMemUnmap, watcher.memory.unmap({p.ptr, p.ptr + p.size}));
  AFTER(cuMemHostAlloc, pin(watcher, *p.pp, p.bytesize));
  AFTER(cuMemAllocHost_v2, pin(watcher, *p.pp, p.bytesize));
  AFTER(cuMemHostRegister_v2, pin(watcher, p.p, p.bytesize));
  AFTER(cuIpcGetMemHandle, share(watcher, p.dptr));
  AFTER(cuIpcOpenMemHandle_v2, share(watcher, *p.pdptr));
  AFTER(cuGraphicsResourceGetMappedPointer_v2, if (p.pDevPtr) share(watcher, *p.pDevPtr));
  AFTER(cuExternalMemoryGetMappedBuffer, share(watcher, *p.devPtr));
  HOOK(cuIpcCloseMemHandle, return release(watcher, p.dptr));
  HOOK(cuMemFree_v2, return release(watcher, p.dptr));
  HOOK(cuMemFreeAsync, return release(watcher, p.dptr));
  HOOK(cuMemFreeHost, return release(watcher, reinterpret_cast<Address>(p.p)));
  HOOK(cuMemHostUnregister, {
    CUdeviceptr address = 0;
    CU_TRY(cuMemHostGetDevicePointer, &address, p.p, 0);
    return release(watcher, address);
  });
  // A program that sizes its work by the free memory must find what it would alone.
  AFTER(cuMemGetInfo_v2, if (p.free)* p.free += watcher.memory_held());

  AFTER(cuTexObjectCreate, watcher.textures.textures[*p.pTexObject] = {*p.pResDesc, *p.pTexDesc});
  HOOK(cuTexObjectDestroy, watcher.textures.textures.erase(p.texObject); return {});
  AFTER(cuSurfObjectCreate, watcher.textures.surfaces.insert(*p.pSurfObject));
  HOOK(cuSurfObjectDestroy, watcher.textures.surfaces.erase(p.surfObject); return {});
}

void add_code(Hooks& hooks) {
  AFTER(cuModuleLoad, watcher.catalog.load(*p.module, read_file(p.fname).c_str()));
  AFTER(cuModuleLoadData, watcher.catalog.load(*p.module, p.image));
  AFTER(cuModuleLoadDataEx, watcher.catalog.load(*p.module, p.image));
  AFTER(cuModuleLoadFatBinary, watcher.catalog.load(*p.module, p.fatCubin));
  AFTER(cuLibraryLoadData, watcher.catalog.load(*p.library, p.code));
  AFTER(cuLibraryLoadFromFile, watcher.catalog.load(*p.library, read_file(p.fileName).c_str()));
  AFTER(cuLibraryGetKernel, watcher.catalog.name_kernel(*p.pKernel, p.library, p.name));
  AFTER(cuLibraryGetModule, watcher.catalog.derive(*p.pMod, p.library));
  AFTER(cuKernelGetFunction, watcher.catalog.derive(*p.pFunc, p.kernel));
  HOOK(cuModuleUnload, watcher.catalog.unload(p.hmod); return {});
  HOOK(cuLibraryUnload, watcher.catalog.unload(p.library); return {});
}

void add_graphs(Hooks& hooks) {
  for (const char* name : {"cuStreamBeginCapture_v2", "cuStreamBeginCaptureToGraph"}) {
    hooks[name] = [](Watcher& watcher, const DriverCall&) -> Sequel {
      return [&watcher](CUresult status) { watcher.captures += status == CUDA_SUCCESS; };
    };
  }
  HOOK(cuStreamEndCapture, {
    const bool capturing = watcher.is_captured(call.stream(p.hStream));
    return [&watcher, capturing, stream = call.stream(p.hStream)](CUresult) {
      if (capturing && !watcher.is_captured(stream)) --watcher.captures;
    };
  });
  AFTER(cuGraphInstantiateWithFlags, watcher.read_graph(*p.phGraphExec, p.hGraph));
  AFTER(cuGraphInstantiateWithParams, watcher.read_graph(*p.phGraphExec, p.hGraph));
  AFTER(cuGraphExecUpdate_v2, watcher.read_graph(p.hGraphExec, p.hGraph));
  AFTER(cuGraphExecKernelNodeSetParams_v2, {
    if (const auto graph = watcher.graphs.find(p.hGraphExec); graph != watcher.graphs.end())
      graph->second.update(p.hNode, *p.nodeParams, watcher.kernel_finder());
  });
  AFTER(cuGraphNodeSetEnabled, {
    if (const auto graph = watcher.graphs.find(p.hGraphExec); graph != watcher.graphs.end())
      graph->second.enable(p.hNode, p.isEnabled != 0);
  });
  HOOK(cuGraphExecDestroy, watcher.graphs.erase(p.hGraphExec); return {});
  HOOK(cuGraphLaunch, return watcher.launch_graph(p.hGraph, call.stream(p.hStream)));
}

}  // namespace

CUstream DriverCall::stream(CUstream given) const {
  return given || !per_thread ? given : CU_STREAM_PER_THREAD;  // NOLINT(performance-no-int-to-ptr)
}

Hook hook_for(const std::string& name) {
  static const Hooks all = [] {
    Hooks hooks;
    for (const auto add : {add_launches, add_transfers, add_memory, add_code, add_graphs})
      add(hooks);
    return hooks;
  }();
  if (all.contains(name)) return all.at(name);
  const auto starts = [&name](const char* start) { return name.starts_with(start); };
  // Each of these takes the executable graph first.
  if ((starts("cuGraphExec") && name.find("Set") != std::string::npos) ||
      starts("cuGraphExecUpdate")) {
    return [](Watcher& watcher, const DriverCall& call) -> Sequel {
      if (const auto graph = watcher.graphs.find(call.as<CUgraphExec>());
          graph != watcher.graphs.end())
        graph->second.separable = 0;
      return {};
    };
  }
  const bool arrays_only =
      starts("cuMemcpyHtoA") || starts("cuMemcpyAtoH") || starts("cuMemcpyAtoA");
  if (arrays_only || !std::ranges::any_of(std::array{"cuMemcpy", "cuMemset", "cuStreamWriteValue",
                                                     "cuLaunchGrid", "cuLaunchCooperative"},
                                          starts))
    return {};
  return [](Watcher& watcher, const DriverCall& call) {
    return watcher.other_work(call.stream(), true, false);
  };
}

}  // namespace lockstep::watch
