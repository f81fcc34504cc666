#include "gpu/watch/watcher.hpp"

#include <algorithm>

#include <unistd.h>

#include "gpu/watch/checker.hpp"
#include "gpu/watch/recorder.hpp"

namespace lockstep::watch {
namespace {

constexpr Bytes guard_bytes = 256;
/// A kernel's later launches mostly come from the same lines of Python.
constexpr int python_stacks = 64;

}  // namespace

Watcher::Watcher(const std::string& folder) : journal(folder) {
  memory.is_own = [this](Address address) {
    return std::ranges::any_of(devices_,
                               [address](const auto& entry) { return entry.second.owns(address); });
  };
  const Shared shared{journal, memory, textures, watchdog_};
  if (journal.settings().check) {
    observer_ = std::make_unique<Checker>(shared);
  } else {
    observer_ = std::make_unique<Recorder>(shared);
  }
}

Device& Watcher::device() {
  const auto [entry, is_new] = devices_.try_emplace(current_context());
  Device& device = entry->second;
  if (is_new) {
    int version = 0;
    CU(cuDriverGetVersion, &version);
    Json facts = device.facts();
    facts["driver's CUDA"] =
        std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
    facts["driver"] = driver_release();
    journal.write("device", {{"facts", facts}});
  }
  device.clusters = memory.clusters();
  return device;
}

void Watcher::destroy(CUcontext context) {
  watchdog_.remove_all(context);
  std::erase_if(graphs, [context](const auto& entry) {
    return std::ranges::any_of(entry.second.nodes, [context](const Graph::Node& node) {
      const Launch* launch = std::get_if<Launch>(&node.work);
      return launch && launch->kernel->context == context;
    });
  });
  catalog.remove_all(context);
  if (devices_.size() == devices_.count(context)) textures = {};
  // A block of shared memory may have a shadow in any context.
  for (const auto& [other, device] : devices_) {
    for (Block* block : memory.all(other)) {
      if (block->is_shared()) block->shadow = {};
    }
  }
  memory.remove_all(context);
  devices_.erase(context);
}

bool Watcher::is_captured(CUstream stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (captures > 0) CU_TRY(cuStreamIsCapturing, stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

std::string Watcher::obstacle_to_work() {
  // Waiting for the context would spoil a capture, and could deadlock with unfinished work.
  if (captures > 0) return "graph";
  if (!watchdog_.is_idle()) return "cooperating";
  if (!current_context() || CU_TRY(cuCtxSynchronize) != CUDA_SUCCESS) return "broken";
  return "";
}

void Watcher::lose_track() { observer_->lose_track(nullptr); }

CUresult Watcher::settle(CUstream stream, double seconds, StepNumber step) {
  const double since = seconds_now();
  const CUresult status = captures > 0 ? CUDA_ERROR_NOT_READY : wait_for(stream, seconds);
  if (status == CUDA_ERROR_NOT_READY) watchdog_.let_go(stream, step, since);
  return status;
}

Json Watcher::entry(const char* kind) {
  static thread_local const int thread = ++threads_;
  return {{"number", journal.next_step()}, {"kind", kind}, {"thread", thread}};
}

Json Watcher::launch_entry(const Launch& launch, std::int64_t kernel) {
  Json step = entry("launch");
  step.update({{"kernel", kernel}, {"shape", launch.shape}, {"shared", launch.shared}});
  return step;
}

void Watcher::finish_entry(Json& step, bool with_python) {
  if (const bool marked = step.contains("flagged") || step.contains("failure");
      marked || !step.contains("stack"))
    step["stack"] =
        stacks_.here(with_python || marked || journal.settings().keeps(step.at("number")));
  if (step.contains("refused")) last_refused = step.at("number");
  journal.write("step", std::move(step));
}

/// Turns what goes wrong in the observer's work into the step's reason or failure.
void Watcher::observe(Json& step, const std::function<void()>& work) {
  const double start = seconds_now();
  watchdog_.work_on(step.at("number"));
  try {
    work();
  } catch (const Obstacle& obstacle) {
    step["unjudged"] = obstacle.what();
  } catch (const std::exception& error) {
    step["unjudged"] = "error";
    const CUresult status = CU_TRY(cuCtxSynchronize);
    const bool in_rerun = std::string_view(error.what()).starts_with("a rerun");
    if (in_rerun) step.update({{"failure", describe(status)}, {"in_rerun", true}});
    if (!in_rerun) journal.write("trouble", {{"message", error.what()}});
  }
  watchdog_.work_on(0);
  observer_->spend(seconds_now() - start);
}

Watcher::Step Watcher::begin(const Launch& launch) {
  Step step{launch_entry(launch, launch.kernel->id), launch, {}};

  observe(step.entry, [&] {
    follow_heap(launch, memory, textures);
    if (launch.kernel->cooperates) throw Obstacle("cooperating");
    step.conclude = observer_->launch(device(), launch, step.entry);
  });
  return step;
}

void Watcher::end(Step& step, CUresult status, CUstream stream) {
  Json& entry = step.entry;
  const std::shared_ptr<Kernel>& kernel = step.launch.kernel;
  // The stack is read while the kernel runs.
  entry["stack"] = stacks_.here(++launches_[entry.at("kernel")] <= python_stacks ||
                                journal.settings().keeps(entry.at("number")));
  // A program that gives a refused kernel the same arguments again has seen the error.
  const std::pair attempt(kernel, step.launch.arguments);
  if (status == CUDA_SUCCESS && kernel && attempt == refused_)
    journal.write("noticed", {{"step", last_refused}});
  refused_ = status == CUDA_SUCCESS ? decltype(refused_)() : attempt;
  if (status != CUDA_SUCCESS) {
    entry.update({{"failure", describe(status)}, {"refused", true}});
  } else if (!kernel || kernel->cooperates) {
    // A collective may wait for its peers for as long as they like.
    const bool collective = kernel && !kernel->outlasted;
    settle(stream, 0, collective ? 0 : entry.at("number").get<StepNumber>());
  } else if (status = settle(stream, journal.settings().timeout / 6, entry.at("number"));
             status == CUDA_ERROR_NOT_READY) {
    kernel->cooperates = kernel->outlasted = true;
    entry["unjudged"] = "cooperating";
  } else if (status != CUDA_SUCCESS) {
    entry["failure"] = describe(status);
  } else if (step.conclude) {
    observe(entry, [&] { step.conclude(entry); });
  }
  step.conclude = {};
  if (entry.value("unjudged", "sampled") != "sampled")
    observer_->lose_track(step.launch.kernel ? &step.launch : nullptr);
  finish_entry(entry, false);
}

Sequel Watcher::launch(const LaunchCall& call) {
  if (is_captured(call.stream)) return {};
  const auto step = std::make_shared<Step>();
  const std::string obstacle = obstacle_to_work();
  // The launch that broke the context has been blamed already.
  if (obstacle == "broken" && current_context()) return {};
  Launch launch = call.launch;
  try {
    if (obstacle.empty()) launch.kernel = kernel_finder()(call.handle);
  } catch (const std::exception& error) {
    journal.write("trouble", {{"message", error.what()}});
  }
  if (launch.kernel) {
    launch.take_arguments(call.pointers, call.extra);
    *step = begin(launch);
  } else {
    step->entry = launch_entry(launch, catalog.name(call.symbol));
    step->entry["unjudged"] = !obstacle.empty() && current_context() ? obstacle : "error";
  }
  return [this, step, stream = call.stream](CUresult status) { end(*step, status, stream); };
}

void Watcher::refuse(const std::string& symbol, const std::string& failure) {
  if (obstacle_to_work() == "broken" && current_context()) return;
  Json step = launch_entry({}, catalog.name(symbol));
  step.update({{"failure", failure}, {"refused", true}});
  finish_entry(step, true);
}

void Watcher::observe_transfer(const Transfer& transfer, Json& step) {
  step["bytes"] = transfer.bytes;

  const Block* source =
      memory.has_heap && transfer.from ? memory.find(transfer.from->range.begin) : nullptr;
  Block* target = memory.find(transfer.to.range.begin);
  if (source && target && source->leads_to_heap) target->leads_to_heap = true;
  if (!step.contains("unjudged"))
    observe(step, [&] { observer_->transfer(device(), transfer, step); });
  if (step.contains("unjudged")) lose_track();
  finish_entry(step, transfer.to.place == Rows::Place::host && ++launches_[0] <= python_stacks);
}

Sequel Watcher::transfer(const Transfer& transfer, CUstream stream) {
  const auto is_host = [](const Rows& rows) { return rows.place == Rows::Place::host; };
  if (transfer.bytes == 0 || is_captured(stream)) return {};
  if (const std::string obstacle = obstacle_to_work(); !obstacle.empty()) {
    if (obstacle == "broken") return {};
    Json step = entry(transfer.kind());
    step["unjudged"] = obstacle;
    observe_transfer(transfer, step);
    return {};
  }
  if (transfer.from && is_host(*transfer.from) && is_host(transfer.to)) return {};
  return [this, transfer, stream](CUresult status) {
    if (status != CUDA_SUCCESS) return;
    Json step = entry(transfer.kind());
    if (settle(stream, journal.settings().timeout) != CUDA_SUCCESS)
      step["unjudged"] = "cooperating";
    observe_transfer(transfer, step);
  };
}

Sequel Watcher::other_work(CUstream stream, bool writes, bool may_wait) {
  if (is_captured(stream)) return {};
  if (writes) lose_track();
  if (!may_wait) return {};
  return [this, stream](CUresult status) {
    if (status == CUDA_SUCCESS) settle(stream, watchdog_.is_idle() ? 0.05 : 0);
  };
}

Graph::KernelFinder Watcher::kernel_finder() {
  return [this](void* handle) {
    return catalog.kernel(handle, current_context(), device().architecture());
  };
}

Bytes Watcher::memory_held() {
  const auto found = devices_.find(current_context());
  return found == devices_.end() ? 0 : found->second.held();
}

Bytes Watcher::make_room(Bytes request) {
  const Bytes guard = journal.settings().check && request > 0 && request < Bytes{1} << 48U
                          ? guard_bytes + (guard_bytes - request % guard_bytes) % guard_bytes
                          : 0;
  std::size_t free = 0;
  std::size_t total = 0;
  // Asking takes longer than a small allocation does.
  unasked_ += request + 512;
  if (unasked_ < 1U << 20U) return guard;
  unasked_ = 0;
  if (CU_TRY(cuMemGetInfo, &free, &total) != CUDA_SUCCESS) return guard;
  if (free < request + total / 16 && memory_held() > 0 && obstacle_to_work().empty()) {
    lose_track();
    for (Block* block : memory.all(current_context())) {
      block->shadow = block->twin = {};
      block->suspects.clear();
    }
    device().trim();
  }
  return free < request + total / 8 ? 0 : guard;
}

void Watcher::allocate(Block block, std::optional<CUstream> stream) {
  if (stream && is_captured(*stream)) block.kind = Block::Kind::foreign;
  block.context = current_context();
  block.fresh = true;
  Block& added = memory.add(std::move(block));
  if (!journal.settings().check || added.kind >= Block::Kind::pinned) return;
  if (!obstacle_to_work().empty()) return;
  Device& gpu = device();
  gpu.patch({.target = added.range.begin, .bytes = added.with_guard().size(), .word = poison});
  gpu.finish();
}

}  // namespace lockstep::watch
