#include "gpu/watch/catalog.hpp"

namespace lockstep::watch {

void Catalog::load(const void* handle, const void* image) {
  images_[handle] = std::make_shared<Image>(image);
}

void Catalog::derive(const void* handle, const void* from) {
  if (const auto found = images_.find(from); found != images_.end())
    images_[handle] = found->second;
}

void Catalog::name_kernel(CUkernel kernel, CUlibrary library, const char* symbol) {
  derive(kernel, library);
  library_kernels_[symbol].insert(kernel);
}

std::shared_ptr<Image> Catalog::image_of(const void* handle, CUmodule module,
                                         const std::string& symbol) {
  for (const void* owner : {handle, static_cast<const void*>(module)}) {
    if (images_.contains(owner)) return images_.at(owner);
  }
  // A graph's node holds a function that the driver has made of a library's kernel by itself.
  for (CUkernel kernel : library_kernels_[symbol]) {
    CUfunction function = nullptr;
    if (images_.contains(kernel) &&
        CU_TRY(cuKernelGetFunction, &function, kernel) == CUDA_SUCCESS && function == handle)
      return images_.at(kernel);
  }
  return nullptr;
}

void Catalog::unload(const void* handle) {
  const auto found = images_.find(handle);
  const std::shared_ptr<Image> image = found == images_.end() ? nullptr : found->second;
  std::erase_if(images_, [&](const auto& entry) { return entry.second == image; });
  std::erase_if(kernels_, [&](const auto& entry) {
    if (entry.second->image != image) return false;
    for (const Address variable : entry.second->variables) memory_.remove(variable);
    return true;
  });
}

void Catalog::remove_all(CUcontext context) {
  for (const auto& [handle, image] : images_)
    std::erase_if(image->jit_modules,
                  [context](const auto& entry) { return entry.first.first == context; });
  std::erase_if(kernels_, [context](const auto& entry) { return entry.first.second == context; });
}

std::shared_ptr<Kernel> Catalog::kernel(void* handle, CUcontext context, int architecture) {
  if (const auto known = kernels_.find({handle, context}); known != kernels_.end())
    return known->second;
  const auto made = std::make_shared<Kernel>();
  Kernel& kernel = *made;
  kernel.context = context;
  kernel.function = static_cast<CUfunction>(handle);
  CUmodule module = nullptr;
  if (CU_TRY(cuFuncGetModule, &module, kernel.function) != CUDA_SUCCESS) {
    CU(cuKernelGetFunction, &kernel.function, static_cast<CUkernel>(handle));
    CU(cuFuncGetModule, &module, kernel.function);
  }
  CU(cuFuncLoad, kernel.function);
  const char* symbol = nullptr;
  CU(cuFuncGetName, &symbol, kernel.function);
  kernel.symbol = symbol;
  kernel.parameters = parameters_of(kernel.function, kernel.symbol);
  int shared = 0;
  CU(cuFuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.function);
  kernel.uses_shared_memory = shared > 0;
  // These wait for their peers on other GPUs.
  kernel.cooperates = kernel.symbol.find("ncclDevKernel") != std::string::npos ||
                      kernel.symbol.find("ncclKernel") != std::string::npos ||
                      kernel.symbol.find("nvshmem") != std::string::npos;
  kernel.image = image_of(handle, module, kernel.symbol);
  if (kernel.image) kernel.code = kernel.image->facts(kernel.symbol, architecture);
  add_variables(kernel, module);

  Json entry{{"id", kernel.id = ++written_}, {"symbol", kernel.symbol}};
  for (const Parameter& parameter : kernel.parameters)
    entry["parameters"].push_back({parameter.offset, parameter.size});

  if (kernel.code) entry.update({{"source", kernel.code->source}, {"jit", !kernel.code->native}});
  if (kernel.code && kernel.code->has_ptx)
    entry.update({{"atomics", kernel.code->has_atomics}, {"slots", kernel.code->takes_slots}});
  if (kernel.code && kernel.code->stores != Type::unknown)
    entry["stores"] = kernel.code->stores == Type::float32 ? "float32" : "float64";
  journal_.write("kernel", entry);
  return kernels_[{handle, context}] = made;
}

void Catalog::add_variables(Kernel& kernel, CUmodule module) {
  if (!kernel.code) return;
  for (const auto& [symbol, constant] : kernel.code->variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (CU_TRY(cuModuleGetGlobal, &address, &bytes, module, symbol.c_str()) != CUDA_SUCCESS ||
        bytes == 0)
      continue;
    kernel.variables.push_back(address);
    const Block* known = memory_.find(address);
    if (known && known->range.begin == address && known->symbol == symbol) continue;
    unsigned managed = 0;
    CU_TRY(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    const Block::Kind kind = constant ? Block::Kind::constant : Block::Kind::variable;
    memory_.add({.range = {address, address + bytes},
                 .kind = managed != 0 ? Block::Kind::managed : kind,
                 .context = kernel.context,
                 .symbol = symbol});
  }
}

std::int64_t Catalog::name(const std::string& symbol) {
  std::int64_t& id = names_[symbol];
  if (id == 0) journal_.write("kernel", {{"id", id = ++written_}, {"symbol", symbol}});
  return id;
}

}  // namespace lockstep::watch
