// The NUFFT, on the work that nufft_peers.py times.

#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/stage/guest.hpp"
#include "tests/bench/timing.hpp"

namespace lockstep::test {
namespace {

/// Spokes at the golden angle, or in a volume at its two-dimensional kin (Chan et al. 2009).
Array spokes(Index shots, Index readout, Index dimensions) {
  const ArraySpec spec{
      DType::float32, {{"shot", shots}, {"readout", readout}, {"k", dimensions}}, {}};
  return array_from(spec, [=](Index i) {
    const Index whole = i / dimensions / readout;
    const auto shot = static_cast<double>(whole);
    const double z = dimensions == 3 ? std::fmod(shot * 0.465571232, 1) : 0;
    const double angle =
        std::numbers::pi * shot * (dimensions == 3 ? 2 * 0.682327804 : 1 / std::numbers::phi);
    const double along =
        static_cast<double>(i / dimensions % readout) / static_cast<double>(readout) - 0.5;
    const Index k = i % dimensions;
    return along * (k == 2 ? z : std::sqrt(1 - z * z) * (k == 0 ? cos(angle) : sin(angle)));
  });
}

/// The time of a call that keeps its sorted samples, as an operator's do.
double prepared_seconds(GuestBackend& backend, const std::string& kind, const Handles& inputs,
                        const ParameterValues& parameters) {
  const StageDeclaration& stage = find_stage(kind);
  InputSpecs specs;
  for (const auto& [name, handle] : inputs) specs.emplace(name, handle->spec);
  const Call call = make_call(stage, specs, stage.with_defaults({parameters}), Precision::float32);
  Prepared prepared;
  std::vector<double> seconds(6);
  for (double& one : seconds) one = backend.queue(call, inputs, {{}, &prepared}, {}).seconds;
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[3];
}

void bench_trajectory(Backend& backend, const char* label, const Array& points,
                      const std::vector<Axis>& axes) {
  const auto print = [&](const char* work, double seconds) {
    fmt::print("  {:<44}{:>10.3f} ms\n", fmt::format("{} {}", work, label), 1e3 * seconds);
  };
  const Handle trajectory = backend.put(points);
  const ParameterValues size{{"size", std::to_string(axes.back().size)}};
  Handles in{{"input", backend.put(random_array({DType::complex64, axes, {}}, 1, -1, 1))},
             {"trajectory", trajectory}};
  for (const std::string kind : {"nufft", "nufft_adjoint"}) {
    const ParameterValues parameters = kind == "nufft" ? ParameterValues() : size;
    const Timing whole = time_stage(backend, kind, in, parameters);
    print(kind.c_str(),
          prepared_seconds(dynamic_cast<GuestBackend&>(backend), kind, in, parameters));
    print("  with its sorting,", whole.seconds);
    in["input"] = whole.output;
  }
  const Timing weights = time_stage(backend, "density_compensation", {{"input", trajectory}}, size);
  print("density_compensation", weights.seconds);
  const Timing kernel = time_stage(backend, "toeplitz_kernel",
                                   {{"input", trajectory}, {"weights", weights.output}}, size);
  print("toeplitz_kernel", kernel.seconds);
  Handles problem{{"input", in["input"]}, {"toeplitz", kernel.output}};
  if (axes.front().name == "t")
    problem["maps"] =
        backend.put(random_array({DType::complex64, {axes.begin() + 1, axes.end()}, {}}, 2));
  const auto solve = [&](Index iterations) {
    return time_stage(backend, "sense", problem, {{"iterations", iterations}, {"stop_at", 0.0}})
        .seconds;
  };
  print("sense iteration", (solve(12) - solve(2)) / 10);
}

}  // namespace

void bench_nufft(Backend& backend) {
  bench_trajectory(backend, "512 x 256^2", spokes(402, 512, 2),
                   {{"t", 32}, {"coil", 16}, {"y", 256}, {"x", 256}});
  bench_trajectory(backend, "192^3", spokes(26042, 384, 3),
                   {{"coil", 1}, {"z", 192}, {"y", 192}, {"x", 192}});
}

}  // namespace lockstep::test
