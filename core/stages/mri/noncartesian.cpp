#include "core/stages/mri/noncartesian.hpp"

#include <algorithm>

#include "core/array/kspace.hpp"

namespace lockstep::mri {

StageDeclaration gridding(StageDeclaration stage) {
  stage.citations.emplace_back(
      "Barnett, Magland and af Klinteberg (2019), SIAM J. Sci. Comput. 41, C479");
  stage.comparison.transform = true;
  stage.elements = Elements::complex;
  stage.float32_on_gpu = true;
  return stage;
}

Port trajectory_port(const char* name) {
  return port(name, Port::Role::given,
              "The place k of each sample in cycles per pixel, with kx, ky and perhaps kz along "
              "the last axis. First axes named slice and t give each frame its own.");
}

Port weights_port() { return {"weights", "The weight w of each sample, which is else 1.", true}; }

ParameterDeclaration image_size() {
  return text("size", "that from arrange_samples",
              "The image's size, as in \"256\" or \"64x256x256\".");
}

Scratch nufft_scratch(const Sampling& sampling, Index arrays) {
  const Volumes grid = nufft_grid(sampling.images);
  const Index grids = std::clamp<Index>(most_grid_cells / grid.size(), 1, sampling.frames.run);
  return transform_scratch(
      grid.longest(), arrays + 12 * grids * grid.size() +
                          8 * (sampling.values() + sampling.images.size()) +
                          (8 * grid.dimensions + 8) * sampling.frames.count * sampling.samples +
                          16 * sampling.samples);
}

Array any_trajectory(Draw& draw) {
  const bool volume = draw.integer(0, 3) == 0;
  Numbers size(volume ? 3 : 2);
  for (double& length : size) length = static_cast<double>(draw.size(volume ? 9 : 50));
  ArraySpec spec{draw.dtype,
                 {{"shot", draw.size(24)}, {"readout", 2 + draw.size(90)}, {"k", std::ssize(size)}},
                 {{attribute::image_size.name, size}}};
  if (!volume && draw.integer(0, 2) == 0) spec.axes.insert(spec.axes.begin(), {"t", 2});
  // Spokes crowd around k = 0, and scattered samples reach the corners.
  const bool spokes = draw.integer(0, 2) > 0;
  const Index readout = spec.extent(-2);
  const Index dimensions = spec.extent(-1);
  return array_from(spec, [&, random = Random(draw.integer(0, 999))](Index i) {
    if (!spokes) return random.uniform(i) - 0.5;
    const Index along = i / dimensions % readout - readout / 2;
    return static_cast<double>(along) / static_cast<double>(readout) *
           (2 * random.uniform(i / spec.stride(spec.rank() - 3) * 3 + i % dimensions) - 1);
  });
}

ArraySpec coils_for(Draw& draw, const ArraySpec& trajectory, const std::vector<Axis>& last) {
  ArraySpec spec{DType::complex64, frame_axes(trajectory), {}};
  spec.axes.push_back({"coil", trajectory.extent(-1) == 3 ? draw.integer(1, 2) : draw.depth(5)});
  spec.axes.insert(spec.axes.end(), last.begin(), last.end());
  return spec;
}

Array any_weights(Draw& draw, const ArraySpec& trajectory) {
  return draw.plain({DType::float32, {trajectory.axes.begin(), trajectory.axes.end() - 1}, {}}, 0,
                    2);
}

}  // namespace lockstep::mri
