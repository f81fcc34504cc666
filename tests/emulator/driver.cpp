#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <sstream>

#pragma GCC visibility push(default)
#include <cupti.h>
#pragma GCC visibility pop
#include <utility>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/emulator/emulator.hpp"

#undef __device__
#undef __global__
#undef __shared__
#undef __launch_bounds__
#include "tests/emulator/watcher_kernels.hpp"

constexpr int shared_size = 1024;

namespace lockstep::watch {
extern "C" {
std::uint32_t shared_words[shared_size / 4];
}
}  // namespace lockstep::watch

struct CUmod_st {};

struct CUfunc_st {
  std::string symbol;
  std::vector<std::size_t> sizes;
  std::function<void(void**)> body;
  CUmodule module = nullptr;
};

struct CUgraphNode_st {
  CUfunction function;
  std::vector<std::string> values;
  std::vector<void*> pointers;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

namespace {

/// The functions that call back. Their places from 1 are their ids.
const std::vector<std::string> reported{
    "cuLaunchKernel",  "cuMemAlloc_v2",   "cuMemFree_v2",      "cuMemcpyHtoD_v2",
    "cuMemcpyDtoH_v2", "cuMemsetD8_v2",   "cuModuleLoadData",  "cuGraphInstantiateWithFlags",
    "cuGraphLaunch",   "cuMemcpyDtoD_v2", "cuMemAllocManaged", "cuMemHostAlloc"};

struct Machine {
  std::recursive_mutex mutex;
  std::map<std::string, CUfunc_st> functions;
  std::deque<CUmod_st> modules;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::map<std::string, CUdeviceptr> variables;
  std::deque<CUgraph_st> graphs;
  bool recording = false;
  CUresult failure = CUDA_SUCCESS;
  bool waiting = false;
  CUpti_CallbackFunc callback = nullptr;
  void* subscriber = nullptr;
};

Machine& machine() {
  static auto* const only = new Machine;
  return *only;
}

template <class T>
T* at(CUdeviceptr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class Work>
CUresult locked(const Work& work) {
  const std::lock_guard lock(machine().mutex);
  if (machine().failure != CUDA_SUCCESS) return machine().failure;
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
    return CUDA_SUCCESS;
  } else {
    return work();
  }
}

template <class Parameters, class Work>
CUresult report(const char* name, Parameters parameters, const Work& work,
                const char* symbol = nullptr) {
  CUresult status = CUDA_SUCCESS;
  CUpti_CallbackData data{CUPTI_API_ENTER, name, &parameters, &status, symbol};
  const auto call_back = [&] {
    const auto id = std::ranges::find(reported, name) - reported.begin() + 1;
    if (machine().callback)
      machine().callback(machine().subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  };
  call_back();
  status = locked([&] { return work(parameters); });
  data.callbackSite = CUPTI_API_EXIT;
  call_back();
  return status;
}

CUdeviceptr allocate(std::size_t bytes) {
  const auto address = reinterpret_cast<CUdeviceptr>(
      mmap(nullptr, bytes + 512, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  machine().allocations[address] = bytes;
  return address;
}

CUresult run(CUfunction function, unsigned rows, unsigned threads, void** arguments) {
  if (threads > 1024) return CUDA_ERROR_INVALID_VALUE;
  if (machine().recording) {
    CUgraphNode_st& node =
        machine().graphs.back().nodes.emplace_back(CUgraphNode_st{function, {}, {}});
    for (const std::size_t size : function->sizes)
      node.values.emplace_back(static_cast<char*>(*arguments++), size);
    for (std::string& value : node.values) node.pointers.push_back(value.data());
    return CUDA_SUCCESS;
  }
  for (blockIdx.y = 0; blockIdx.y < rows; ++blockIdx.y) function->body(arguments);
  return CUDA_SUCCESS;
}

template <class... Arguments>
void define_own(const char* symbol, void (*kernel)(Arguments...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  emulator::define(symbol, {sizeof(Arguments)...}, [kernel](void** values) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      kernel(*static_cast<Arguments*>(values[i])...);
    }(std::index_sequence_for<Arguments...>());
  });
}

/// Takes each kernel and each variable of 4 bytes from the lines of PTX.
CUmodule load(const char* image) {
  CUmodule module = &machine().modules.emplace_back();
  std::istringstream words(image);
  for (std::string word; words >> word;) {
    if (word == ".entry" && words >> word)
      machine().functions.at(word.substr(0, word.find('('))).module = module;
    if (word == ".u32" && words >> word && word.ends_with(';') &&
        !machine().variables.contains(word.substr(0, word.size() - 1)))
      machine().variables[word.substr(0, word.size() - 1)] = allocate(4);
  }
  return module;
}

template <class T, class U>
CUresult give(T* to, U value) {
  *to = static_cast<T>(value);
  return CUDA_SUCCESS;
}

CUresult state() {
  return locked([] { return machine().waiting ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; });
}

CUresult finish() {
  while (state() == CUDA_ERROR_NOT_READY) usleep(1000);
  return state();
}

}  // namespace

namespace emulator {

void define(const std::string& symbol, const std::vector<std::size_t>& sizes,
            const std::function<void(void**)>& body) {
  const std::lock_guard lock(machine().mutex);
  machine().functions.try_emplace(symbol, CUfunc_st{symbol, sizes, body});
}

void fail(CUresult status) { machine().failure = status; }
void wait() { machine().waiting = true; }
void release() { machine().waiting = false; }
float* shared_memory() { return reinterpret_cast<float*>(lockstep::watch::shared_words); }
void* variable(const std::string& symbol) { return at<void>(machine().variables.at(symbol)); }

void begin_graph() {
  machine().graphs.emplace_back();
  machine().recording = true;
}

CUgraph end_graph() {
  machine().recording = false;
  return &machine().graphs.back();
}

}  // namespace emulator

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
CUresult cuInit(unsigned) {
  using namespace lockstep::watch;
  define_own("lockstep_scan", lockstep_scan);
  define_own("lockstep_summarise", lockstep_summarise);
  define_own("lockstep_list_pointers", lockstep_list_pointers);
  define_own("lockstep_patch", lockstep_patch);
  define_own("lockstep_contrast", lockstep_contrast);
  define_own("lockstep_fill_shared", lockstep_fill_shared);
  const char* library = std::getenv("CUDA_INJECTION64_PATH");
  if (library)
    reinterpret_cast<int (*)()>(dlsym(dlopen(library, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* subscriber) {
  if (std::getenv("EMULATE_PROFILER")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  machine().callback = callback;
  machine().subscriber = subscriber;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** name) {
  *name = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id > reported.size())
    return CUPTI_ERROR_INVALID_PARAMETER;
  *name = reported[id - 1].c_str();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned x, unsigned y, unsigned z, unsigned threads,
                        unsigned rows, unsigned layers, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  if (!f) return CUDA_ERROR_INVALID_HANDLE;
  const auto work = [](const auto& p) { return run(p.f, p.gridDimY, p.blockDimX, p.kernelParams); };
  const cuLaunchKernel_params given{f,      x,      y,      z,         threads, rows,
                                    layers, shared, stream, arguments, extra};
  return machine().recording ? work(given)
                             : report("cuLaunchKernel", given, work, f->symbol.c_str());
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** arguments, void**) {
  return locked([&] { return run(f, config->gridDimY, config->blockDimX, arguments); });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return report("cuMemAlloc_v2", cuMemAlloc_v2_params{address, bytes},
                [](const auto& p) { *p.dptr = allocate(p.bytesize); });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return report("cuMemAllocManaged", cuMemAllocManaged_params{address, bytes, flags},
                [](const auto& p) { *p.dptr = allocate(p.bytesize); });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  return report("cuMemHostAlloc", cuMemHostAlloc_params{address, bytes, flags},
                [](const auto& p) { *p.pp = at<void>(allocate(p.bytesize)); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return report("cuMemFree_v2", cuMemFree_v2_params{address},
                [](const auto& p) { machine().allocations.erase(p.dptr); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return report("cuMemcpyHtoD_v2", cuMemcpyHtoD_v2_params{to, from, bytes},
                [&](const auto&) { std::memcpy(at<void>(to), from, bytes); });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return report("cuMemcpyDtoH_v2", cuMemcpyDtoH_v2_params{to, from, bytes},
                [&](const auto&) { std::memcpy(to, at<void>(from), bytes); });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return report("cuMemcpyDtoD_v2", cuMemcpyDtoD_v2_params{to, from, bytes},
                [&](const auto&) { std::memcpy(at<void>(to), at<void>(from), bytes); });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, std::size_t bytes) {
  return report("cuMemsetD8_v2", cuMemsetD8_v2_params{to, value, bytes},
                [&](const auto&) { std::memset(at<void>(to), value, bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return report("cuModuleLoadData", cuModuleLoadData_params{module, image},
                [&](const auto&) { *module = load(static_cast<const char*>(image)); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return report("cuGraphInstantiateWithFlags",
                cuGraphInstantiateWithFlags_params{executable, graph, flags},
                [&](const auto&) { *executable = reinterpret_cast<CUgraphExec>(graph); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return report("cuGraphLaunch", cuGraphLaunch_params{executable, stream}, [&](const auto&) {
    for (CUgraphNode_st& node : reinterpret_cast<CUgraph>(executable)->nodes)
      run(node.function, 1, 1, node.pointers.data());
  });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  // They are given backwards, so that only the edges tell their order.
  for (auto node = graph->nodes.rbegin(); nodes && node != graph->nodes.rend(); ++node)
    *nodes++ = &*node;
  return give(count, graph->nodes.size());
}

extern "C" [[gnu::visibility("default")]] CUresult cuGraphGetEdges_v2(
    CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData*, std::size_t* count) {
  for (std::size_t i = 0; from && i + 1 < graph->nodes.size(); ++i) {
    from[i] = &graph->nodes[i];
    to[i] = &graph->nodes[i + 1];
  }
  return give(count, graph->nodes.size() - 1);
}

CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType* type) {
  return give(type, CU_GRAPH_NODE_TYPE_KERNEL);
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue*) {
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return give(parameters,
              CUDA_KERNEL_NODE_PARAMS{node->function, 1, 1, 1, 1, 1, 1, 0, node->pointers.data()});
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
  return locked([&] { std::memcpy(at<void>(to), at<void>(from), bytes); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream) {
  return locked([&] { std::memset(at<void>(to), value, bytes); });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  return locked([&] {
    auto next = machine().allocations.upper_bound(address);
    if (next == machine().allocations.begin() || address - (--next)->first >= next->second)
      return CUDA_ERROR_NOT_FOUND;
    *base = next->first;
    return give(bytes, next->second);
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  if (cuMemGetAddressRange(&base, &bytes, address) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_VALUE;
  return give(static_cast<unsigned*>(value),
              attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 0);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* symbol) {
  return locked([&] { *function = &machine().functions.at(symbol); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule, const char* symbol) {
  *bytes = 4;
  return locked([&] { *address = machine().variables.at(symbol); });
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  if (index >= function->sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = *size = 0;
  for (std::size_t i = 0; i <= index; ++i) {
    const std::size_t alignment = std::min<std::size_t>(8, function->sizes[i]);
    *offset = (*offset + std::exchange(*size, function->sizes[i]) + alignment - 1) / alignment *
              alignment;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
    return give(value, shared_size);
  return give(value, attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 1);
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  return give(name, status == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                         : "CUDA_ERROR_INVALID_VALUE");
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::strncpy(name, "Emulator", length);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return give(free, *total = std::size_t{1} << 26U);
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return give(address, reinterpret_cast<CUdeviceptr>(host));
}
CUresult cuGetErrorString(CUresult, const char** words) { return give(words, "an emulated error"); }
CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuCtxGetCurrent(CUcontext* context) {
  return give(context, reinterpret_cast<CUcontext>(&machine()));
}
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, 0); }
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return give(module, function->module);
}
CUresult cuFuncGetName(const char** symbol, CUfunction function) {
  return give(symbol, function->symbol.c_str());
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) {
  return give(value, shared_size);
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuFuncLoad(CUfunction) { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream*, unsigned) { return CUDA_SUCCESS; }
CUresult cuEventCreate(CUevent*, unsigned) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent, CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent) { return state(); }
CUresult cuStreamQuery(CUstream) { return state(); }
CUresult cuStreamSynchronize(CUstream) { return finish(); }
CUresult cuCtxSynchronize() { return finish(); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
