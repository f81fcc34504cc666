// How the watcher runs graphs.

#include <algorithm>
#include <cmath>

#include "gpu/watch/undo.hpp"
#include "gpu/watch/watcher.hpp"

namespace lockstep::watch {

void Watcher::read_graph(CUgraphExec executable, CUgraph graph) {
  const auto old = graphs.find(executable);
  const int launches = old == graphs.end() ? 0 : old->second.launches;
  // An update leaves nodes disabled, and they have other handles in the new graph.
  const bool all_enabled =
      old == graphs.end() || std::ranges::all_of(old->second.nodes, &Graph::Node::enabled);
  graphs.erase(executable);
  // Loading a kernel may wait for the context.
  if (all_enabled && captures == 0 && watchdog_.is_idle())
    graphs.try_emplace(executable, graph, kernel_finder()).first->second.launches = launches;
}

std::size_t Watcher::run_apart(const Graph& graph, std::string& reason) {
  Device& gpu = device();
  Undo undo(gpu, memory, textures);
  std::size_t done = 0;
  try {
    for (; done < std::min(graph.separable, graph.nodes.size()); ++done) {
      if (!graph.nodes[done].enabled) continue;
      const auto& work = graph.nodes[done].work;
      if (const Launch* launch = std::get_if<Launch>(&work)) {
        undo.prepare(*launch);
        Step step = begin(*launch);
        end(step, launch->start(gpu.stream()), gpu.stream());
        // It must end before it can be undone. If it never does, the watchdog steps in.
        if (wait_for(gpu.stream(), HUGE_VAL) != CUDA_SUCCESS) return done + 1;
        continue;
      }
      const auto* copy = std::get_if<CUDA_MEMCPY3D>(&work);
      const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&work);
      const Transfer transfer = copy ? Transfer::of(*copy) : transfer_of(*fill);
      // What goes to the host is left to the graph itself.
      if (undo.prepare(transfer) && copy) CU(cuMemcpy3DAsync, copy, gpu.stream());
      if (fill) start(*fill, gpu.stream());
      gpu.finish();
      Json step = entry(transfer.kind());
      observe_transfer(transfer, step);
    }
  } catch (const Obstacle& obstacle) {
    reason = obstacle.what();
  } catch (const DriverError& error) {
    journal.write("trouble", {{"message", error.what()}});
  }
  undo.restore();
  return done;
}

void Watcher::end_graph(std::vector<Json>& rest, CUresult status, CUstream stream,
                        double patience) {
  const StepNumber last = rest.empty() ? 0 : rest.back().at("number").get<StepNumber>();
  if (status == CUDA_SUCCESS) status = settle(stream, patience, last);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY && !rest.empty())
    rest.back()["failure"] = describe(status) + ", in it or another kernel of its graph";
  for (Json& step : rest) finish_entry(step, false);
}

Sequel Watcher::launch_graph(CUgraphExec executable, CUstream stream) {
  if (is_captured(stream)) return {};
  const std::string obstacle = obstacle_to_work();
  if (obstacle == "broken") return {};
  const auto found = graphs.find(executable);
  Graph* graph = found == graphs.end() ? nullptr : &found->second;
  const bool separable = graph && graph->separable > 0 && obstacle.empty();
  const bool wanted = separable && observer_->wants_graph(graph->launches++);
  const double start = seconds_now();
  std::string reason = separable && !wanted ? "sampled" : "graph";
  const std::size_t done = wanted ? run_apart(*graph, reason) : 0;
  if (wanted) observer_->spend((seconds_now() - start) / 4);  // Its steps have counted the rest.

  std::vector<Json> rest;
  for (std::size_t i = done; graph && i < graph->nodes.size(); ++i) {
    if (const Launch* launch = std::get_if<Launch>(&graph->nodes[i].work);
        launch && graph->nodes[i].enabled)
      rest.push_back(launch_entry(*launch, launch->kernel->id));
  }
  if (!graph) rest.push_back(launch_entry({}, catalog.name("a graph")));
  const bool whole = wanted && done == graph->nodes.size();
  for (Json& step : rest) {
    step["unjudged"] = reason;
    if (reason != "sampled") reason = "graph";
  }
  const double patience = obstacle.empty() ? journal.settings().timeout / 6 : 0;
  return [=, this](CUresult status) mutable {
    end_graph(rest, status, stream, patience);
    if (!whole) lose_track();
    // The graph's own run may differ from the one that was watched in its rounding.
    if (whole) memory.forget_contents();
  };
}

}  // namespace lockstep::watch
