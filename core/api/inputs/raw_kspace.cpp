#include "core/api/inputs/raw_kspace.hpp"

#include <fmt/format.h>

#include "core/api/inputs/kspace.hpp"
#include "core/api/inputs/trajectory.hpp"
#include "core/array/kspace.hpp"
#include "core/io/selected.hpp"

namespace lockstep::io {

bool is_raw_kspace(const FileContents& contents, const StoredArray& array) {
  return contents.format == "ISMRMRD" && array.name == "kspace";
}

const StageDefinition* kspace_stage(const Pipeline& pipeline, const std::string& name) {
  if (name == "maps") return nullptr;
  for (const StageDefinition& stage : pipeline.stages) {
    const auto wire = stage.inputs.find("input");
    const bool first = &stage == pipeline.stages.data() && name == pipeline.inputs.front().name;
    if (stage.enabled && stage.declaration->takes_raw_kspace &&
        (wire == stage.inputs.end() ? first : wire->second.source == name))
      return &stage;
  }
  return nullptr;
}

void find_kspace_origins(Sources& sources, const Pipeline& pipeline, const std::string& name) {
  const StageDefinition* stage = kspace_stage(pipeline, name);
  if (!stage || takes_trajectory(*stage)) return;
  const Parameters parameters = stage->declaration->with_defaults(stage->parameters);
  if (parameters.choice("origin") != "automatic") return;
  for (auto& [key, source] : sources) {
    if ((key == name || key == name + ".calibration") && !source.file.empty() &&
        is_complex(source.spec.dtype))
      source = centred_kspace(source, stage->name, parameters,
                              find_named(pipeline.inputs, "maps") != nullptr);
  }
}

void match_trajectories(Sources& sources, const Pipeline& pipeline) {
  for (const InputDefinition& input : pipeline.inputs) {
    const StageDefinition* stage = kspace_stage(pipeline, input.name);
    if (!stage || !takes_trajectory(*stage)) continue;
    try {
      match_trajectory(sources, *stage, input.name);
    } catch (InputError& error) {
      error.locate(stage->name, fmt::format("{}: stage '{}'", stage->origin, stage->name));
      throw;
    }
  }
}

void correct_voxels(ArraySpec& selected, const ArraySpec& whole,
                    const std::vector<Selection>& selections) {
  const std::vector<SteppedRange> ranges = ranges_of(whole, selections);
  for (const std::string name : {"z", "y", "x"}) {
    const auto from = whole.find_axis(name);
    const auto to = selected.find_axis(name);
    if (!from || !to || selected.extent(*to) == whole.extent(*from)) continue;
    const auto step = static_cast<double>(ranges[*from].step);
    const double field =
        whole.axes[*from].spacing * static_cast<double>(whole.extent(*from)) / step;
    selected.axes[*to].spacing = field / static_cast<double>(selected.extent(*to));
    const std::string key = fmt::format("{}.{}", attribute::oversampling, name);
    if (const auto ratio = whole.attributes[AttributeKey<double>{key}])
      selected.attributes.set(key, std::max(1.0, *ratio / step));
  }
}

}  // namespace lockstep::io
