#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <cuda.h>

// A driver and a CUPTI whose GPU is the host, so that the watcher can be tested with no GPU. A
// kernel is a function of the program that does the work of all threads.
#pragma GCC visibility push(default)
namespace emulator {

void define(const std::string& symbol, const std::vector<std::size_t>& sizes,
            const std::function<void(void**)>& body);

/// These are for kernels.
void fail(CUresult status);
/// The launch stays unfinished until another kernel calls `release`.
void wait();
void release();
float* shared_memory();
void* variable(const std::string& symbol);

/// From now on launches are added to a graph, until `end_graph`.
void begin_graph();
CUgraph end_graph();

}  // namespace emulator
#pragma GCC visibility pop
