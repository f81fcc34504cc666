#include "core/stages/images/render_volume.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/render_volume.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

void render_volume(Task& task) {
  const Parameters& parameters = task.parameters();
  const bool shaded = parameters.choice("rendering") == "shaded";
  std::pair<double, double> range;
  if (!parameters.has("low") || (shaded && !parameters.has("high"))) range = finite_range(task);
  const auto low = static_cast<float>(parameters.real("low", range.first));
  const auto high = static_cast<float>(parameters.real("high", range.second));
  const images::ViewRays rays = images::view_rays(task.spec(), parameters);
  if (!shaded) return draw_maximum(task.input<float>(), rays, low, task.output<float>());
  if (high <= low) return task.clear_outputs();
  draw_shaded(task.input<float>(), rays, low, high, task.output<float>());
}

}  // namespace lockstep::gpu
