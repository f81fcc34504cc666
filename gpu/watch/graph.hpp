#pragma once

#include <functional>
#include <limits>
#include <variant>
#include <vector>

#include "gpu/watch/work.hpp"

namespace lockstep::watch {

/// The work of an executable graph, in an order that keeps its dependencies.
struct Graph {
  struct Node {
    CUgraphNode handle = nullptr;
    std::variant<Launch, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS> work;
    bool enabled = true;
  };
  using KernelFinder = std::function<std::shared_ptr<Kernel>(void* handle)>;

  Graph(CUgraph graph, const KernelFinder& find) { add(graph, find); }

  /// Gives a kernel's node other parameters.
  void update(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters,
              const KernelFinder& find);

  void enable(CUgraphNode node, bool enabled);

  std::vector<Node> nodes;
  /// The nodes before this one can be run one by one, and then be undone. One that calls the host,
  /// waits for an event, allocates or decides cannot.
  std::size_t separable = std::numeric_limits<std::size_t>::max();
  int launches = 0;

 private:
  void add(CUgraph graph, const KernelFinder& find);
  Node& add_entry(CUgraphNode node);
  void add_node(CUgraphNode node, const KernelFinder& find);
};

Transfer transfer_of(const CUDA_MEMSET_NODE_PARAMS& fill);
void start(const CUDA_MEMSET_NODE_PARAMS& fill, CUstream stream);

}  // namespace lockstep::watch
