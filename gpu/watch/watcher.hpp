#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "gpu/watch/graph.hpp"
#include "gpu/watch/observer.hpp"
#include "gpu/watch/stacks.hpp"

namespace lockstep::watch {

/// What is to be done when one of the program's calls returns, given its status.
using Sequel = std::function<void(CUresult)>;

/// A launch as the program asks for it.
struct LaunchCall {
  void* handle = nullptr;  ///< A CUfunction or a CUkernel.
  std::string symbol;
  CUstream stream = nullptr;
  Launch launch;  ///< It has no kernel or arguments yet.
  void** pointers = nullptr;
  void** extra = nullptr;
};

/// Makes the program's work on the GPU run one step at a time, and shows each step to the observer.
/// Its functions are called before the program's call, with `mutex` held until their sequel has
/// run.
class Watcher {
 public:
  explicit Watcher(const std::string& folder);

  Sequel launch(const LaunchCall& call);
  /// Gives no sequel if the call may block, as the lock must not be held then.
  Sequel transfer(const Transfer& transfer, CUstream stream);
  Sequel launch_graph(CUgraphExec executable, CUstream stream);
  /// Work that the watcher cannot follow. If it `may_wait` for the host, so does the watcher only
  /// briefly.
  Sequel other_work(CUstream stream, bool writes, bool may_wait);
  /// The runtime refused a launch before it came to the driver.
  void refuse(const std::string& symbol, const std::string& failure);

  /// Frees the watcher's memory if the program may need it. Returns the size of the guard that may
  /// be added to the request.
  Bytes make_room(Bytes request);
  /// `stream` is that of an allocation in stream order.
  void allocate(Block block, std::optional<CUstream> stream = {});
  [[nodiscard]] Bytes memory_held();

  [[nodiscard]] bool is_captured(CUstream stream) const;
  void read_graph(CUgraphExec executable, CUgraph graph);
  Graph::KernelFinder kernel_finder();
  void destroy(CUcontext context);

  std::mutex mutex;
  Journal journal;
  Memory memory;
  Textures textures;
  Catalog catalog{journal, memory};
  std::map<CUgraphExec, Graph> graphs;
  StepNumber last_refused = 0;
  int captures = 0;  ///< The number of streams that are being captured into graphs.

 private:
  /// One launch, from just before it starts until its entry is written.
  struct Step {
    Json entry;
    Launch launch;  ///< It has no kernel if that could not be looked at.
    std::function<void(Json&)> conclude;
  };

  Device& device();
  /// Returns why a step cannot run alone now. Otherwise it waits for all earlier work, and
  /// returns an empty string.
  std::string obstacle_to_work();

  Json entry(const char* kind);
  Json launch_entry(const Launch& launch, std::int64_t kernel);
  void finish_entry(Json& step, bool with_python);
  Step begin(const Launch& launch);
  void end(Step& step, CUresult status, CUstream stream);
  void observe(Json& step, const std::function<void()>& work);
  void observe_transfer(const Transfer& transfer, Json& step);
  /// Waits for a stream, or else leaves it to the watchdog.
  CUresult settle(CUstream stream, double seconds, StepNumber step = 0);
  void lose_track();
  /// Runs a graph's nodes one by one, and undoes them. Returns how many it ran, and gives the
  /// reason if it had to stop.
  std::size_t run_apart(const Graph& graph, std::string& reason);

  /// Waits for a graph, and writes the entries of the launches that were not run apart.
  void end_graph(std::vector<Json>& rest, CUresult status, CUstream stream, double patience);

  Watchdog watchdog_{journal};
  Stacks stacks_{journal};
  std::unique_ptr<Observer> observer_;
  std::map<CUcontext, Device> devices_;
  std::map<std::int64_t, int> launches_;  ///< How often each kernel has been launched.
  std::pair<std::shared_ptr<Kernel>, std::string>
      refused_;        ///< The last launch, if it was refused.
  Bytes unasked_ = 0;  ///< What has been allocated since the driver was asked for the free memory.
  int threads_ = 0;
};

}  // namespace lockstep::watch
