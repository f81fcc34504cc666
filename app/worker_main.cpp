#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "core/backend/driver/driver.hpp"
#include "core/backend/module.hpp"
#include "core/backend/worker/server.hpp"
#include "core/stages/catalog.hpp"
#include "cpu_reference/backend.hpp"

namespace {

using namespace lockstep;

std::unique_ptr<Backend> open_backend(const std::string& name) {
  if (const auto gpu = gpu_named(name)) {
    // What is under test is this driver's compiler, not what some earlier run left in its cache.
    if (gpu->jit) setenv("CUDA_CACHE_DISABLE", "1", 1);
    return load_cuda_backend(*gpu);
  }
  if (name == "cpu") return cpu::make_backend(Precision::float32);
  if (name == "cpu64") return cpu::make_backend(Precision::float64);
  throw Unavailable(unknown_name("backend", name, {"cuda", "cuda:0", "cuda-jit", "cpu", "cpu64"}));
}

}  // namespace

int main(int argc, char** argv) try {
  const Names arguments(argv + 1, argv + argc);
  if (arguments == Names{"--survey"}) {
    fmt::print("\n{}",
               doctor::driver_json(doctor::survey_driver()));  // The JSON starts a line of its own.
    return EXIT_SUCCESS;
  }
  const bool understood =
      arguments.empty() || (arguments.size() == 2 && arguments[0] == "--backend");
  if (!understood || isatty(STDIN_FILENO) != 0) {
    fmt::print(
        stderr,
        "usage: lockstep-worker [--backend cuda|cuda:N|cuda-jit|cpu|cpu64]\n"
        "Runs stages for lockstep, which starts it: --backend 'worker:ssh HOST lockstep-worker'\n");
    return static_cast<int>(ExitStatus::bad_input);
  }
  const Channel channel = take_standard_streams();
  serve(
      channel, [&] { return open_backend(arguments.empty() ? "cuda" : arguments[1]); }, stage_named,
      [] { std::_Exit(EXIT_FAILURE); });
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lockstep-worker: %s\n", error.what());
  return EXIT_FAILURE;
}
