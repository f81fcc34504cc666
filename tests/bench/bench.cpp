// Times stages as `lockstep run` calls them, on random data that is already in the backend: a
// call's allocations, tables and final wait are all counted. Each figure is the median of 5 calls
// after a warm-up.
//
//   lockstep-bench [cpu] [cuda] [beams] [filters] [processing]
//
// The first three are tomography. The others are the other stages, on the CPU and on the GPU.
//
//   lockstep-bench call KIND IMAGES SIDE
//
// This prints the seconds of one whole call on the GPU, as five medians of 40, for python_calls.py.
//
//   lockstep-bench shapes cpu|cuda [KIND...]
//
// This times every stage at ten times its usual size and at awkward shapes, by the least of up to 3
// calls. With OMP_NUM_THREADS=1 the CPU's figures are processor time, which suits a busy machine.

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <omp.h>

#include "core/backend/module.hpp"
#include "core/base/stopwatch.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/bench/copy_rate.hpp"
#include "tests/bench/shapes.hpp"
#include "tests/bench/timing.hpp"
#include "tests/support/arrays.hpp"

namespace {

using namespace lockstep;
using namespace lockstep::test;

struct Size {
  Index columns;
  Index rows;
  Index views;

  [[nodiscard]] ArraySpec scan() const { return scan_spec(even_angles(views), rows, columns); }
  [[nodiscard]] double giga_updates() const {
    return 1e-9 * static_cast<double>(columns * columns * rows * views);
  }
  [[nodiscard]] std::string text() const {
    return fmt::format("{}^2 x {}, {} angles", columns, rows, views);
  }
};

void row(const std::string& what, const Size& size, double seconds, const std::string& rate = "") {
  fmt::print("  {:<30}{:<28}{:>10.2f} ms  {}\n", what, size.text(), 1e3 * seconds, rate);
  std::fflush(stdout);
}

void bench_reconstruction(Backend& backend, const Size& size) {
  const Timing filter =
      time_stage(backend, "fbp_filter", {{"input", backend.put(random_array(size.scan(), 1))}});
  const double seconds = time_stage(backend, "backproject", {{"input", filter.output}}).seconds;
  row("backproject", size, seconds, fmt::format("{:.0f} GUPS", size.giga_updates() / seconds));
  row("fbp_filter + backproject", size, filter.seconds + seconds);
}

void bench_preparation(Backend& backend, const Size& size, DType counts, double copy_rate) {
  const ArraySpec frames{counts, {{"frame", 20}, {"row", size.rows}, {"column", size.columns}}, {}};
  const Handle scan = backend.put(random_array(size.scan().as(counts), 1, 2000, 20000));
  const auto pointwise = [&](const std::string& what, const Timing& timing, const Handle& input) {
    const double rate =
        static_cast<double>(input->spec.bytes() + timing.output->spec.bytes()) / timing.seconds;
    row(what, size, timing.seconds,
        fmt::format("{:.0f} GB/s, {:.0f}% of a copy", 1e-9 * rate, 100 * rate / copy_rate));
  };
  const Timing flat = time_stage(backend, "flat_field",
                                 {{"input", scan},
                                  {"flats", backend.put(random_array(frames, 2, 20000, 21000))},
                                  {"darks", backend.put(random_array(frames, 3, 90, 110))}});
  pointwise("flat_field from " + name_of(counts), flat, scan);
  if (counts != DType::float32) return;
  const Timing log = time_stage(backend, "minus_log", {{"input", flat.output}});
  pointwise("minus_log", log, flat.output);
  for (const char* kind :
       {"remove_outliers", "remove_rings", "remove_stripes", "normalize_stripes", "wavelet_stripes",
        "find_beam_decay", "find_axis", "find_center", "fbp_filter"}) {
    row(kind, size, time_stage(backend, kind, {{"input", log.output}}).seconds);
  }
}

void bench_cuda() {
  const auto backend = load_cuda_backend({});
  const double copy_rate = device_copy_rate();
  fmt::print("{}; a device copy moves {:.0f} GB/s\n", describe(backend->info()), 1e-9 * copy_rate);
  const Size full{2048, 64, 1536};
  const Size odd{2039, 61, 1501};
  for (const Size& size :
       {full, odd, {2048, 1, 1536}, {2039, 1, 1501}, {2049, 3, 1501}, {597, 43, 601}}) {
    bench_reconstruction(*backend, size);
  }
  for (const Size& size : {full, odd}) {
    for (const DType counts : {DType::uint16, DType::float32})
      bench_preparation(*backend, size, counts, copy_rate);
  }
}

void bench_cpu() {
  const int cores = omp_get_max_threads();
  const Size size{1024, 8, 720};
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const auto backend = cpu::make_backend(precision);
    fmt::print("{}\n", describe(backend->info()));
    const Handles inputs{{"input", backend->put(random_array(size.scan(), 1))}};
    for (const int threads : {1, cores}) {
      omp_set_num_threads(threads);
      const double seconds = time_stage(*backend, "backproject", inputs).seconds;
      const double rate = size.giga_updates() / seconds;
      row(fmt::format("backproject, {} of {} cores", threads, cores), size, seconds,
          fmt::format("{:.1f} GUPS, {:.2f} a core", rate, rate / threads));
    }
  }
}

void bench_call(const std::string& kind, Index images, Index side) {
  const auto backend = load_cuda_backend({});
  const Handle input =
      backend->put(random_array({.axes = {{"z", images}, {"y", side}, {"x", side}}}, 1));
  const StageDeclaration& stage = find_stage(kind);

  const Call call =
      make_call(stage, {{"input", input->spec}}, stage.with_defaults({}), Precision::float32);
  for (int round = 0; round < 5; ++round) {
    std::vector<double> seconds(40);
    for (double& one : seconds) {
      const Stopwatch stopwatch;
      backend->run(call, {{"input", input}}, {});
      one = stopwatch.seconds();
    }
    std::ranges::sort(seconds);
    fmt::print("{}\n", seconds[seconds.size() / 2]);
  }
}

int run_shapes(const std::string& name, const Names& kinds) {
  if (name == "cuda") return bench_shapes(*load_cuda_backend({}), true, kinds) > 0 ? 1 : 0;
  if (name != "cpu") throw InputError(unknown_name("backend", name, {"cpu", "cuda"}));
  return bench_shapes(*cpu::make_backend(Precision::float32), false, kinds) > 0 ? 1 : 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 5 && argv[1] == std::string_view("call")) {
    bench_call(argv[2], std::stoll(argv[3]), std::stoll(argv[4]));
    return 0;
  }
  if (argc > 1 && argv[1] == std::string_view("shapes"))
    return run_shapes(argc > 2 ? argv[2] : "", Names(argv + std::min(argc, 3), argv + argc));
  const Names all{"cpu", "cuda", "beams", "filters", "processing", "nufft"};
  for (const std::string& name : argc > 1 ? Names(argv + 1, argv + argc) : all) {
    if (std::ranges::count(all, name) == 0) throw InputError(unknown_name("benchmark", name, all));
    if (name == "cpu") bench_cpu();
    if (name == "cuda") bench_cuda();
    if (name == "beams") bench_beams(*load_cuda_backend({}));
    if (name == "nufft") bench_nufft(*load_cuda_backend({}));
    if (name == "filters") bench_processing_on_cpu(*cpu::make_backend(Precision::float32));
    if (name == "processing") bench_processing_on_gpu(*load_cuda_backend({}));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lockstep-bench: %s\n", error.what());
  return static_cast<int>(exit_status_of(error));
}
