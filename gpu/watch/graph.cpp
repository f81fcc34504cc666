#include "gpu/watch/graph.hpp"

#include <algorithm>
#include <map>

namespace lockstep::watch {
namespace {

std::vector<CUgraphNode> in_order(CUgraph graph) {
  std::size_t count = 0;
  CU(cuGraphGetNodes, graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) CU(cuGraphGetNodes, graph, nodes.data(), &count);
  // This version also gives the edges of programmatic launches.
  const auto edges =
      reinterpret_cast<CUresult (*)(CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData*,
                                    std::size_t*)>(driver_symbol("cuGraphGetEdges_v2"));
  require(edges(graph, nullptr, nullptr, nullptr, &count), "cuGraphGetEdges");
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0)
    require(edges(graph, from.data(), to.data(), kinds.data(), &count), "cuGraphGetEdges");
  std::map<CUgraphNode, int> waiting;
  std::map<CUgraphNode, std::vector<CUgraphNode>> followers;
  for (std::size_t i = 0; i < count; ++i) {
    ++waiting[to[i]];
    followers[from[i]].push_back(to[i]);
  }
  std::erase_if(nodes, [&](CUgraphNode node) { return waiting.contains(node); });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (CUgraphNode follower : followers[nodes[i]]) {
      if (--waiting[follower] == 0) nodes.push_back(follower);
    }
  }
  return nodes;
}

Launch launch_of(const CUDA_KERNEL_NODE_PARAMS& node, const Graph::KernelFinder& find) {
  Launch launch{
      find(node.func ? static_cast<void*>(node.func) : node.kern),
      {node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY, node.blockDimZ},
      node.sharedMemBytes};
  launch.take_arguments(node.kernelParams, node.extra);
  return launch;
}

}  // namespace

void Graph::add(CUgraph graph, const KernelFinder& find) {
  for (CUgraphNode node : in_order(graph)) add_node(node, find);
}

Graph::Node& Graph::add_entry(CUgraphNode node) {
  Node& entry = nodes.emplace_back();
  entry.handle = node;
  return entry;
}

void Graph::add_node(CUgraphNode node, const KernelFinder& find) {
  CUgraphNodeType type{};
  CU(cuGraphNodeGetType, node, &type);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    CUDA_KERNEL_NODE_PARAMS parameters{};
    CU(cuGraphKernelNodeGetParams, node, &parameters);
    Launch launch = launch_of(parameters, find);
    for (const auto id : {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_COOPERATIVE}) {
      CUlaunchAttribute attribute{.id = id};
      if (CU_TRY(cuGraphKernelNodeGetAttribute, node, id, &attribute.value) == CUDA_SUCCESS)
        launch.take_attribute(attribute);
    }
    add_entry(node).work = launch;
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D copy{};
    CU(cuGraphMemcpyNodeGetParams, node, &copy);
    add_entry(node).work = copy;
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    CUDA_MEMSET_NODE_PARAMS fill{};
    CU(cuGraphMemsetNodeGetParams, node, &fill);
    add_entry(node).work = fill;
  } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
    CUgraph child = nullptr;
    CU(cuGraphChildGraphNodeGetGraph, node, &child);
    add(child, find);
  } else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
    separable = std::min(separable, nodes.size());
  }
}

void Graph::update(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters,
                   const KernelFinder& find) {
  const auto found = std::ranges::find(nodes, node, &Node::handle);
  Launch* earlier = found == nodes.end() ? nullptr : std::get_if<Launch>(&found->work);
  if (!earlier) {
    separable = 0;
    return;
  }
  Launch launch = launch_of(parameters, find);
  launch.attributes = earlier->attributes;
  *earlier = launch;
}

void Graph::enable(CUgraphNode node, bool enabled) {
  const auto found = std::ranges::find(nodes, node, &Node::handle);
  if (found == nodes.end()) separable = 0;
  if (found != nodes.end()) found->enabled = enabled;
}

Transfer transfer_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return Transfer::fill(fill.dst, fill.width * fill.elementSize, fill.height, fill.pitch);
}

void start(const CUDA_MEMSET_NODE_PARAMS& fill, CUstream stream) {
  const std::size_t pitch = fill.height > 1 ? fill.pitch : fill.width * fill.elementSize;
  if (fill.elementSize == 1)
    CU(cuMemsetD2D8Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  if (fill.elementSize == 2)
    CU(cuMemsetD2D16Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  if (fill.elementSize == 4)
    CU(cuMemsetD2D32Async, fill.dst, pitch, fill.value, fill.width, fill.height, stream);
}

}  // namespace lockstep::watch
