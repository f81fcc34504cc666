// The projectors and the methods built on them, on the work that peers.py times.

#include <fmt/format.h>

#include "tests/bench/timing.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

void line(const std::string& what, const std::string& size, double seconds) {
  fmt::print("  {:<30}{:<34}{:>10.2f} ms\n", what, size, 1e3 * seconds);
  std::fflush(stdout);
}

void bench_parallel(Backend& backend, Index rows) {
  const std::string size = fmt::format("2048^2 x {}, 1536 angles", rows);
  const Handle scan = backend.put(random_array(scan_spec(even_angles(1536), rows, 2048), 1));
  const Timing filter = time_stage(backend, "fbp_filter", {{"input", scan}});
  const Timing fourier = time_stage(backend, "fourier_backproject", {{"input", filter.output}});
  line("fbp_filter", size, filter.seconds);
  line("fbp_filter + fourier", size, filter.seconds + fourier.seconds);
  line("project", size,
       time_stage(backend, "project", {{"input", fourier.output}, {"scan", scan}}).seconds);
  line("project_adjoint", size, time_stage(backend, "project_adjoint", {{"input", scan}}).seconds);
  const ParameterValues pair{{"projector", "fourier"}};
  line("project, fourier", size,
       time_stage(backend, "project", {{"input", fourier.output}, {"scan", scan}}, pair).seconds);
  line("project_adjoint, fourier", size,
       time_stage(backend, "project_adjoint", {{"input", scan}}, pair).seconds);
}

/// The difference between 11 iterations and 1, over 10.
void bench_iterations(Backend& backend) {
  const Handles scan{
      {"input", backend.put(random_array(scan_spec(even_angles(360), 64, 1024), 1))}};
  for (const char* kind : {"sirt", "ct_cgls", "ct_tv", "sart"}) {
    const auto after = [&](Index iterations) {
      return time_stage(backend, kind, scan, {{"iterations", iterations}}).seconds;
    };
    line(fmt::format("{} iteration", kind), "1024^2 x 64, 360 angles", (after(11) - after(1)) / 10);
  }
}

void bench_cone(Backend& backend) {
  const std::string size = "512^3, 720 x 768^2";
  ArraySpec spec = scan_spec(even_angles(720, 360), 768, 768);
  spec.axes[1].spacing = spec.axes[2].spacing = 4.0 / 3;
  spec.attributes.set(attribute::geometry, "cone");
  spec.attributes.set(attribute::source_distance, 1500);
  spec.attributes.set(attribute::detector_distance, 3000);
  const Array values = random_array(spec, 1);
  const Handle scan = backend.put(values);
  const ParameterValues grid{{"size", Index{512}}, {"slices", Index{512}}, {"voxel", 1.0}};
  const Timing filter = time_stage(backend, "fdk_filter", {{"input", scan}});
  const Timing volume = time_stage(backend, "fdk_backproject", {{"input", filter.output}}, grid);
  line("fdk_filter", size, filter.seconds);
  line("fdk_filter + fdk_backproject", size, filter.seconds + volume.seconds);
  line("project", size,
       time_stage(backend, "project", {{"input", volume.output}, {"scan", scan}}).seconds);
  line("project_adjoint", size,
       time_stage(backend, "project_adjoint", {{"input", scan}}, grid).seconds);
  spec.attributes.set(attribute::tilt, 2);
  const Handle tilted = backend.put(Array(spec, values.memory()));
  line("project, tilted", size,
       time_stage(backend, "project", {{"input", volume.output}, {"scan", tilted}}).seconds);
  line("project_adjoint, tilted", size,
       time_stage(backend, "project_adjoint", {{"input", tilted}}, grid).seconds);
}

}  // namespace

void bench_beams(Backend& backend) {
  for (const Index rows : {64, 1}) bench_parallel(backend, rows);
  bench_iterations(backend);
  bench_cone(backend);
}

}  // namespace lockstep::test
