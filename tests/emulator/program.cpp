// A program for the emulator. Its arguments name the scenes that it plays between sound launches,
// and it prints a sum of each result that it copies to the host.

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <thread>
#include <utility>

#include <dlfcn.h>

#include "tests/emulator/emulator.hpp"

namespace {

constexpr int size = 1000;
constexpr const char* atomics = "atom.global.add.f32 %f1, [%rd1], %f2;";

/// Stands for the GPU's schedule, which differs in each launch.
unsigned schedule() {
  static std::minstd_rand random(std::getenv("BACKWARDS") ? 2 : 1);
  return random();
}

template <class T>
CUdeviceptr address(const T* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

template <class T = float>
T* allocate(int count = size) {
  CUdeviceptr made = 0;
  cuMemAlloc(&made, count * sizeof(T));
  return reinterpret_cast<T*>(made);  // NOLINT(performance-no-int-to-ptr)
}

float* upload(float scale = 1) {
  std::vector<float> values(size);
  for (int i = 0; i < size; ++i) values[i] = scale * (2 + std::sin(0.37F * static_cast<float>(i)));
  auto* made = allocate();
  cuMemcpyHtoD(address(made), values.data(), size * sizeof(float));
  return made;
}

template <class T>
void show(const T* from, int count = size) {
  std::vector<T> values(count);
  cuMemcpyDtoH(values.data(), address(from), count * sizeof(T));
  std::printf("%.5g\n", std::accumulate(values.begin(), values.end(), 0.0));
}

/// `code` stands before the kernel in its module, and `body` in it.
struct Shape {
  unsigned blocks = 4;
  unsigned threads = 256;
  std::string code;
  std::string body;
};

template <class... Parameters>
void __launch(void (*kernel)(Parameters...), const Shape& shape,
              std::type_identity_t<Parameters>... values) {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(kernel), &info);
  const std::string symbol = info.dli_sname;
  emulator::define(symbol, {sizeof(Parameters)...}, [kernel](void** given) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      kernel(*static_cast<Parameters*>(given[i])...);
    }(std::index_sequence_for<Parameters...>());
  });
  std::string parameters;
  for (const std::size_t bytes : {sizeof(Parameters)...})
    parameters += (parameters.empty() ? "\n" : ",\n") + std::string(".param .align 4 .b8 p[") +
                  std::to_string(bytes) + "]";
  const std::string ptx = shape.code + "\n.visible .entry " + symbol + "(" + parameters +
                          "\n)\n{\n" + shape.body + "\n}\n";
  static thread_local std::map<std::string, CUfunction> loaded;
  if (CUmodule module = nullptr; !loaded.contains(symbol)) {
    cuModuleLoadData(&module, ptx.c_str());
    cuModuleGetFunction(&loaded[symbol], module, symbol.c_str());
  }
  std::array<void*, sizeof...(values)> arguments{static_cast<void*>(&values)...};
  cuLaunchKernel(loaded[symbol], shape.blocks, 1, 1, shape.threads, 1, 1, 0, nullptr,
                 arguments.data(), nullptr);
}

}  // namespace

#pragma GCC visibility push(default)

struct Views {
  const float* in;
  float* out;
};

void scale(const float* in, float* out, float gain, int count) {
  for (int i = 0; i < count; ++i) out[i] = gain * in[i];
}

void scale_coarsely(const float* in, float* out, float gain, int count) {
  for (int i = 0; i < count; ++i) out[i] = gain / 3 * in[i] * 3;
}

void scale_wrongly(const float* in, float* out, float gain, int count) {
  scale(in, out, gain + 2e-4F, count);
}

void increment(float* values) {
  for (int i = 0; i < size; ++i) values[i] += 1;
}

void increment_slowly(float* values) {
  increment(values);
  emulator::wait();
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    emulator::release();
  }).detach();
}

void increment_all(float** arrays) { increment(arrays[0]); }
void increment_disguised(std::uintptr_t disguised) {
  increment(reinterpret_cast<float*>(~disguised));  // NOLINT(performance-no-int-to-ptr)
}
void announce(float* values) { std::printf("the kernel says %g\n", values[0]); }
void square(Views views) {
  for (int i = 0; i < size; ++i) views.out[i] = views.in[i] * views.in[i];
}

void add_atomically(const float* in, float* total) {
  const unsigned start = schedule();
  for (int i = 0; i < size; ++i) *total += in[(start + i) % size];
}

void cancel(const float* in, float* total) {
  const unsigned start = schedule();
  for (int i = 0; i < 2 * size; ++i) *total += i % 2 == 0 ? in[(start + i / 2) % size] : -in[i / 2];
}

void allocate_on_heap(float** table) {
  *table = static_cast<float*>(std::calloc(size, sizeof(float)));
}
void copy_from_heap(float** table, float* out) { std::copy_n(*table, size, out); }

void append(const float* in, float* list) {
  std::rotate_copy(in, in + schedule() % size, in + size, list);
}

void shuffle(const float* in, float* list) { append(in, list); }

void use_scratch(Views views, void* scratch) {
  std::generate_n(static_cast<unsigned*>(scratch), 16, schedule);
  square(views);
}

void race(const float* in, float* out) {
  for (int i = 0; i < size; ++i) out[i] = schedule() % 50 == 0 ? 0 : in[i];
}

void race_in_struct(Views views) { race(views.in, views.out); }

void add_up(Views views) { *views.out = std::accumulate(views.in, views.in + size, 0.0F); }

void read_early(const float* in, float* partial, float* out) {
  for (int i = 0; i < size; ++i) out[i] = std::exchange(partial[i], in[i]) + 1;
}

void read_early_sometimes(const float* in, float* partial, float* out) {
  for (int i = 0; i < size; ++i) {
    const float old = std::exchange(partial[i], in[i]);
    out[i] = schedule() % 50 == 0 ? old : partial[i];
  }
}

void sum_shared(const float* in, float* out) { out[0] = in[0] + emulator::shared_memory()[7]; }
void spoil(const float* in, float* out) { const_cast<float*>(in)[5] = out[0] = 9; }
void crash(float* /*values*/) { emulator::fail(CUDA_ERROR_ILLEGAL_ADDRESS); }
void spin(float* /*values*/) { emulator::wait(); }
void signal_partner(float* /*values*/) { emulator::release(); }

void count_blocks(const float* in, float* partial, float* out) {
  partial[0] = in[0];
  if (++*static_cast<unsigned*>(emulator::variable("finished")) == 1) out[0] = in[0];
}

namespace cub::CUB_200500_SM_900 {
void Reduce(const float* in, void* scratch) {
  for (std::ptrdiff_t part = 0; part < 4; ++part)
    static_cast<float*>(scratch)[part] =
        std::accumulate(in + 250 * part, in + 250 * (part + 1), 0.0F);
}
void Finish(const void* scratch, float* out) {
  *out = std::accumulate(static_cast<const float*>(scratch), static_cast<const float*>(scratch) + 4,
                         0.0F);
}
}  // namespace cub::CUB_200500_SM_900

namespace cub::_V_300001_SM_900 {
void Prepare(void* scratch) { std::fill_n(static_cast<float*>(scratch), 10, -1.0F); }
void Reduce(const float* in, void* scratch) {
  for (std::ptrdiff_t part = 0; part < 10; ++part)
    static_cast<float*>(scratch)[part] =
        std::accumulate(in + 100 * part, in + 100 * (part + 1), 0.0F);
}
void Finish(const void* scratch, float* out) {
  *out = std::accumulate(static_cast<const float*>(scratch),
                         static_cast<const float*>(scratch) + 10, 0.0F);
}
}  // namespace cub::_V_300001_SM_900

#pragma GCC visibility pop

namespace {

using Scenes = std::map<std::string, void (*)(float* in, float* out)>;

Scenes sound_scenes() {
  return {
      {"plain", [](float* in, float* out) { __launch(scale, {}, in, out, 1.7F, size); }},
      {"rounded", [](float* in, float* out) { __launch(scale_coarsely, {}, in, out, 1.7F, size); }},
      {"in-place",
       [](float* in, float* out) {
         __launch(increment, {}, in);
         __launch(square, {}, {in, out});
       }},
      {"indirect",
       [](float* in, float* out) {
         auto* table = allocate<float*>(1);
         cuMemcpyHtoD(address(table), static_cast<void*>(&in), sizeof in);
         __launch(increment_all, {}, table);
         cuMemcpyDtoD(address(out), address(in), size * sizeof(float));
       }},
      {"disguised",
       [](float* in, float* out) {
         for (int i = 0; i < 2; ++i) __launch(increment_disguised, {}, ~address(in));
         __launch(square, {}, {in, out});
       }},
      {"prints",
       [](float* in, float* out) {
         __launch(announce,
                  {.code = ".extern .func  (.param .b32 result) vprintf\n(",
                   .body = "call.uni (r),\nvprintf,"},
                  in);
         __launch(square, {}, {in, out});
       }},
      {"atomics",
       [](float* in, float* out) {
         cuMemsetD8(address(out), 0, size * sizeof(float));
         __launch(add_atomically, {.body = atomics}, in, out);
       }},
      {"cancels",
       [](float* in, float* out) {
         auto* total = allocate(1);
         cuMemsetD8(address(total), 0, sizeof(float));
         __launch(cancel, {.body = atomics}, in, total);
         __launch(square, {}, {in, out});
       }},
      {"heap",
       [](float* /*in*/, float* out) {
         auto* table = allocate<float*>(1);
         __launch(allocate_on_heap,
                  {.code = ".extern .func  (.param .b64 result) malloc\n(",
                   .body = "call.uni (r),\nmalloc,"},
                  table);
         __launch(increment_all, {}, table);
         __launch(copy_from_heap, {}, table, out);
       }},
      {"retries",
       [](float* in, float* out) {
         for (const unsigned threads : {2048, 1024})
           __launch(square, {.threads = threads}, {in, out});
       }},
      {"appends",
       [](float* in, float* out) {
         __launch(append,
                  {.body = "atom.global.add.u32 %r1, [%rd1], 1;\nmul.wide.u32 %rd2, %r1, 4;"}, in,
                  out);
       }},
      {"scratch",
       [](float* in, float* out) {
         auto* pool = allocate<unsigned>(2 * size);
         auto* result = reinterpret_cast<float*>(pool + size);
         __launch(use_scratch, {}, {in, result}, pool);
         __launch(square, {}, {result, out});
       }},
      {"padding",
       [](float* in, float* out) {
         auto* padded = allocate(size + 24);
         __launch(scale, {}, in, padded, 2.0F, size);
         __launch(scale, {}, padded, padded, 2.0F, size + 24);
         __launch(square, {}, {padded, out});
       }},
      {"graph",
       [](float* in, float* out) {
         emulator::begin_graph();
         __launch(increment, {}, in);
         __launch(square, {}, {in, out});
         CUgraphExec graph = nullptr;
         cuGraphInstantiateWithFlags(&graph, emulator::end_graph(), 0);
         for (int i = 0; i < 3; ++i) cuGraphLaunch(graph, nullptr);
       }},
      {"disguised-graph",
       [](float* in, float* out) {
         emulator::begin_graph();
         __launch(increment_disguised, {}, ~address(in));
         CUgraphExec graph = nullptr;
         cuGraphInstantiateWithFlags(&graph, emulator::end_graph(), 0);
         for (int i = 0; i < 3; ++i) cuGraphLaunch(graph, nullptr);
         __launch(square, {}, {in, out});
       }},
      {"slow-graph",
       [](float* in, float* out) {
         emulator::begin_graph();
         __launch(increment_slowly, {}, in);
         CUgraphExec graph = nullptr;
         cuGraphInstantiateWithFlags(&graph, emulator::end_graph(), 0);
         cuGraphLaunch(graph, nullptr);
         cuCtxSynchronize();
         __launch(square, {}, {in, out});
       }},
      {"managed",
       [](float* in, float* out) {
         CUdeviceptr shared = 0;
         cuMemAllocManaged(&shared, size * sizeof(float), 0);
         auto* values = reinterpret_cast<float*>(shared);  // NOLINT(performance-no-int-to-ptr)
         std::fill_n(values, size, 1);
         __launch(increment_disguised, {}, ~shared);
         __launch(square, {}, {values, out});
         __launch(cub::CUB_200500_SM_900::Reduce, {}, std::getenv("WRONG") ? in : out, values);
       }},
      {"cooperates",
       [](float* in, float* out) {
         __launch(spin, {}, in);
         __launch(signal_partner, {}, in);
         __launch(square, {}, {in, out});
       }},
      {"pinned",
       [](float* in, float* out) {
         void* host = nullptr;
         cuMemHostAlloc(&host, size * sizeof(float), 0);
         __launch(square, {}, {in, static_cast<float*>(host)});
         __launch(square, {}, {in, out});
       }},
      {"pageable",
       [](float* in, float* out) {
         std::vector<float> values(size, 3);
         __launch(square, {}, {values.data(), values.data()});
         __launch(scale, {}, in, out, values[0], size);
       }},
      {"huge",
       [](float* in, float* out) {
         __launch(increment, {}, allocate(1 << 24));
         __launch(square, {}, {in, out});
       }},
      {"old-toolkit",
       [](float* in, float* out) {
         auto* scratch = allocate(64);
         cuMemsetD8(address(out), 0, size * sizeof(float));
         __launch(cub::CUB_200500_SM_900::Reduce, {}, in, scratch);
         __launch(cub::CUB_200500_SM_900::Finish, {}, scratch, out);
       }},
      {"new-toolkit",
       [](float* in, float* out) {
         auto* scratch = allocate(96);
         cuMemsetD8(address(out), 0, size * sizeof(float));
         __launch(cub::_V_300001_SM_900::Prepare, {}, scratch);
         __launch(cub::_V_300001_SM_900::Reduce, {.blocks = 10}, in, scratch);
         __launch(cub::_V_300001_SM_900::Finish, {}, scratch, out);
       }},
      {"many",
       [](float* in, float* out) {
         for (int i = 0; i < 10000; ++i)
           __launch(scale, {}, in, out, 1e-3F * static_cast<float>(i), size);
       }},
      {"threads", [](float* in, float* out) {
         const bool backwards = std::getenv("BACKWARDS");
         for (const float gain : {backwards ? 3.0F : 5.0F, backwards ? 5.0F : 3.0F})
           std::thread([=] { __launch(scale, {}, upload(gain), allocate(), 2.0F, size); }).join();
         __launch(square, {}, {in, out});
       }}};
}

Scenes faulty_scenes() {
  return {
      {"wrong-gain", [](float* in, float* out) { __launch(scale, {}, in, out, 1.71F, size); }},
      {"slightly-wrong",
       [](float* in, float* out) { __launch(scale_wrongly, {}, in, out, 1.7F, size); }},
      {"race", [](float* in, float* out) { __launch(race, {}, in, out); }},
      {"race-in-struct",
       [](float* in, float* out) {
         auto* middle = allocate();
         auto* copy = allocate();
         __launch(race_in_struct, {}, {in, middle});
         cuMemcpyDtoD(address(copy), address(middle), size * sizeof(float));
         __launch(square, {}, {copy, out});
       }},
      {"race-in-a-sum",
       [](float* in, float* out) {
         auto* middle = allocate();
         __launch(race_in_struct, {}, {in, middle});
         __launch(add_up, {}, {middle, out});
       }},
      {"race-before-a-gap",
       [](float* in, float* out) {
         __launch(race_in_struct, {}, {in, out});
         __launch(increment_disguised, {}, ~address(in));
       }},
      {"shuffles", [](float* in, float* out) { __launch(shuffle, {}, in, out); }},
      {"early-read", [](float* in, float* out) { __launch(read_early, {}, in, allocate(), out); }},
      {"reused-scratch",
       [](float* in, float* out) {
         __launch(read_early_sometimes, {}, in, upload(1.000001F), out);
       }},
      {"never-cleared", [](float* /*in*/, float* out) { __launch(increment, {}, out); }},
      {"shared", [](float* in, float* out) { __launch(sum_shared, {}, in, out); }},
      {"past-the-end",
       [](float* in, float* /*out*/) { __launch(scale, {}, in, allocate(size - 1), 2.0F, size); }},
      {"reads-past-the-end",
       [](float* in, float* out) { __launch(scale, {}, in + 1, out, 2.0F, size); }},
      {"tail", [](float* in, float* out) { __launch(scale, {}, in, out, 1.7F, size - 3); }},
      {"tail-is-read",
       [](float* in, float* out) {
         auto* middle = allocate();
         __launch(scale, {}, in, middle, 1.7F, size - 3);
         __launch(square, {}, {middle, out});
       }},
      {"spoils", [](float* in, float* out) { __launch(spoil, {}, in, out); }},
      {"counter",
       [](float* in, float* out) {
         auto* partial = allocate(1);
         for (int i = 0; i < 2; ++i)
           __launch(count_blocks, {.code = ".global .align 4 .u32 finished;"}, in + i, partial,
                    out);
       }},
      {"refused", [](float* in, float* /*out*/) { __launch(increment, {.threads = 2048}, in); }},
      {"crash", [](float* in, float* /*out*/) { __launch(crash, {}, in); }},
      {"hang",
       [](float* in, float* /*out*/) {
         __launch(spin, {}, in);
         cuCtxSynchronize();
       }},
      {"graph-race",
       [](float* in, float* out) {
         emulator::begin_graph();
         __launch(race, {}, in, out);
         CUgraphExec graph = nullptr;
         cuGraphInstantiateWithFlags(&graph, emulator::end_graph(), 0);
         cuGraphLaunch(graph, nullptr);
       }},
      {"killed", [](float* /*in*/, float* /*out*/) { std::raise(SIGKILL); }},
      {"exits", [](float* /*in*/, float* /*out*/) { std::exit(7); }}};
}

}  // namespace

int main(int argc, char** argv) {
  cuInit(0);
  Scenes scenes = sound_scenes();
  scenes.merge(faulty_scenes());
  for (int i = 1; i < argc; ++i) {
    float* in = upload(static_cast<float>(i));
    auto* before = allocate();
    auto* out = allocate();
    auto* after = allocate();
    __launch(scale, {}, in, before, 0.5F, size);
    scenes.at(argv[i])(before, out);
    show(out);
    __launch(square, {}, {in, after});
    show(after);
  }
}
