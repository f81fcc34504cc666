// The driver loads the library that CUDA_INJECTION64_PATH names as it starts, and calls its
// InitializeInjection. CUPTI then calls back before and after each of the program's calls.

#include <cstdio>
#include <cstdlib>

#include <cupti.h>
#include <dlfcn.h>

#include "gpu/watch/hooks.hpp"

namespace lockstep::watch {
namespace {

/// CUPTI's numbers for functions stay below this.
constexpr CUpti_CallbackId most_functions = 4096;

/// It is never destroyed, as other threads may call the driver while the process exits.
struct Injection {
  explicit Injection(const std::string& folder) : watcher(folder) {}

  Watcher watcher;
  std::map<CUpti_CallbackId, std::pair<Hook, bool>> hooks;  ///< Each says if it is per thread.
};

/// What a thread does between the two callbacks of one call.
struct CallInProgress {
  std::unique_lock<std::mutex> lock;
  Sequel sequel;
};

// These are trivial, since the runtime still calls the driver after a thread's destructors have
// run.
thread_local CallInProgress* in_progress = nullptr;
thread_local int nested_calls = 0;
thread_local bool launch_came = false;
thread_local bool launch_refused = false;

template <class Work>
void as_watcher(Watcher& watcher, const Work& work) {
  in_watcher = true;
  try {
    work();
  } catch (const std::exception& error) {
    watcher.journal.write("trouble", {{"message", error.what()}});
  }
  in_watcher = false;
}

void on_driver_call(Injection& injection, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  Watcher& watcher = injection.watcher;
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (in_progress && (entering || nested_calls > 0)) {
    nested_calls += entering ? 1 : -1;
  } else if (entering) {
    const Hook& hook = injection.hooks.at(id).first;
    const bool per_thread = injection.hooks.at(id).second;
    const bool launches = std::string_view(data.functionName).starts_with("cuLaunch");
    launch_came = launch_came || launches;
    CallInProgress call{std::unique_lock(watcher.mutex), {}};
    as_watcher(watcher, [&] {
      call.sequel =
          hook(watcher, {data.functionParams, launches ? data.symbolName : nullptr, per_thread});
    });
    if (call.sequel) in_progress = new CallInProgress(std::move(call));
  } else if (in_progress) {
    as_watcher(watcher, [&] {
      const std::unique_ptr<CallInProgress> call(std::exchange(in_progress, nullptr));
      call->sequel(*static_cast<const CUresult*>(data.functionReturnValue));
    });
  }
}

/// The runtime may refuse a launch itself, and a program that then asks for the error has noticed
/// it.
void on_runtime_call(Watcher& watcher, const CUpti_CallbackData& data) {
  const bool launches =
      std::string_view(data.functionName).find("Launch") != std::string_view::npos;
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (launches) launch_came = false;
    return;
  }
  const int status = *static_cast<const int*>(data.functionReturnValue);
  const bool noticed = !launches && launch_refused && status != 0;
  const bool unseen = launches && status != 0 && !std::exchange(launch_came, true);
  launch_refused = launches && status != 0;
  if (!noticed && !unseen) return;
  const std::lock_guard lock(watcher.mutex);
  as_watcher(watcher, [&] {
    if (noticed) return watcher.journal.write("noticed", {{"step", watcher.last_refused}});
    watcher.refuse(data.symbolName ? data.symbolName : "",
                   "the runtime refused it with cudaError " + std::to_string(status));
  });
}

void on_callback(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (in_watcher) return;
  Injection& injection = *static_cast<Injection*>(user);
  const int error = errno;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
    on_driver_call(injection, id, *static_cast<const CUpti_CallbackData*>(data));
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && !in_progress)
    on_runtime_call(injection.watcher, *static_cast<const CUpti_CallbackData*>(data));
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && !in_progress) {
    const std::lock_guard lock(injection.watcher.mutex);
    injection.watcher.destroy(static_cast<const CUpti_ResourceData*>(data)->context);
  }
  errno = error;
}

/// The CUPTI that the program has loaded already, since there can be only one; or else the newest.
void* open_cupti() {
  const std::array names{"libcupti.so.13", "libcupti.so.12"};
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_NOLOAD)) return library;
  }
  for (const char* name : names) {
    for (const std::string folder : {"", LOCKSTEP_CUPTI_FOLDER "/", "/usr/local/cuda/lib64/",
                                     "/usr/local/cuda/extras/CUPTI/lib64/"}) {
      if (void* library = dlopen((folder + name).c_str(), RTLD_NOW)) return library;
    }
  }
  throw std::runtime_error(
      "libcupti.so was not found; install the CUDA toolkit's package cuda-cupti, or add its folder "
      "to LD_LIBRARY_PATH");
}

void subscribe(Injection& injection) {
  void* cupti = open_cupti();
#define CUPTI(name) reinterpret_cast<decltype(&(name))>(dlsym(cupti, #name))
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult status = CUPTI(cuptiSubscribe)(&subscriber, on_callback, &injection)) {
    const char* name = "an error";
    CUPTI(cuptiGetResultString)(status, &name);
    throw std::runtime_error(
        std::string("CUPTI gave ") + name +
        "; it serves one profiler or debugger at a time, and must fit the driver");
  }
  std::vector<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> wanted{
      {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}};
  for (CUpti_CallbackId id = 1; id < most_functions; ++id) {
    const char* text = nullptr;
    if (CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &text) == CUPTI_SUCCESS) {
      std::string name = text;
      const bool per_thread = name.ends_with("_ptds") || name.ends_with("_ptsz");
      if (per_thread) name.resize(name.size() - 5);
      if (Hook hook = hook_for(name)) {
        injection.hooks[id] = {std::move(hook), per_thread};
        wanted.emplace_back(CUPTI_CB_DOMAIN_DRIVER_API, id);
      }
    }
    if (CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_RUNTIME_API, id, &text) != CUPTI_SUCCESS)
      continue;
    for (const char* start :
         {"cudaLaunchKernel", "__cudaLaunchKernel", "cudaLaunchCooperativeKernel",
          "cudaGetLastError", "cudaPeekAtLastError"}) {
      if (std::string_view(text).starts_with(start))
        wanted.emplace_back(CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
  }
  for (const auto& [domain, id] : wanted) CUPTI(cuptiEnableCallback)(1, subscriber, domain, id);
#undef CUPTI
}

}  // namespace
}  // namespace lockstep::watch

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace lockstep::watch;
  const char* folder = std::getenv("LOCKSTEP_WATCH");
  static Injection* injection = nullptr;
  if (!folder || injection) return 1;
  try {
    injection = new Injection(folder);
    subscribe(*injection);
  } catch (const std::exception& error) {
    if (injection) injection->watcher.journal.write("unwatched", {{"message", error.what()}});
    if (!injection)
      std::fprintf(stderr, "lockstep: this process is not watched: %s\n", error.what());
  }
  return 1;
}
