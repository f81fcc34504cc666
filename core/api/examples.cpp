#include "core/api/examples.hpp"

#include <algorithm>

#include "core/array/kspace.hpp"
#include "core/stages/deconvolution/optics.hpp"

namespace lockstep::api {
namespace {

/// How well an example suits an array, going by what it calls its input: 0 if it does not suit the
/// array, and more the better it does.
int suitability(const PipelineExample& example, const Source& data, bool plans) {
  const std::string& input = example.pipeline.inputs.front().name;
  const ArraySpec& spec = data.spec;
  const bool scan = spec.find_axis("angle").has_value();
  const bool complex = is_complex(spec.dtype);
  const bool series = spec.find_axis("t") || spec.rank() > 3;
  const std::string& beam = spec.attributes[attribute::geometry];
  if (input == "scan" && (beam == "fan" || beam == "cone"))
    return plans ? 4 + static_cast<int>(example.name.ends_with(beam)) : 0;
  if (input == "scan")
    return scan ? 4 + 2 * static_cast<int>(plans) + static_cast<int>(example.name == "ct-parallel")
                : 0;  // What it lacks is asked for later.
  if (example.name == "mri-noncartesian" && complex)
    return spec.attributes.has(attribute::trajectory.name) ? 6 : 1;
  if (input == "kspace")
    return plans && complex
               ? 4 + static_cast<int>(series == contains_word(example.summary, "series"))
               : 0;
  if (input == "image") return plans && !complex && !scan && spec.rank() > 1 ? 3 : 0;
  if (contains_word(lower_case(data.file.filename()), "mtx")) return 4;
  return scan ? 0 : static_cast<int>(plans) + static_cast<int>(spec.rank() == 2);
}

/// Such a pipeline would run on any scan, with a geometry that is not the scan's.
bool is_for_one_scanner(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.stages, [](const StageDefinition& stage) {
    return stage.parameters.has("source_distance");
  });
}

bool can_be_planned(const Pipeline& pipeline, const execute::PartialPlan& data) try {
  const std::size_t length = data.pipeline.inputs.front().name.size();
  Sources sources;
  for (const auto& [key, source] : data.plan.sources) {
    const bool own = split(key, '.').front() == data.pipeline.inputs.front().name;
    sources[own ? pipeline.inputs.front().name + key.substr(length) : key] = source;
  }
  make_plan(pipeline, [&](const Pipeline&) { return sources; });
  return true;
} catch (const deconvolution::UnknownOptics&) {
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<PipelineExample> examples(const Installation& installation) {
  std::vector<PipelineExample> all;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(installation.data() / "pipelines", absent)) {
    if (entry.path().extension() != ".toml") continue;
    PipelineExample& example =
        all.emplace_back(PipelineExample{entry.path().stem(), "", read_pipeline(entry.path())});
    if (example.pipeline.comments.empty()) continue;
    const std::string& first = example.pipeline.comments.front().text;
    example.summary = split(first.substr(1, first.find(". ")), '\n').front();
  }
  std::ranges::sort(all, {}, &PipelineExample::name);
  return all;
}

std::string pipeline_named(const Installation& installation, const std::string& name) {
  std::filesystem::path path = name;
  std::error_code absent;
  if (path.has_parent_path() ||
      (std::filesystem::exists(path, absent) && !std::filesystem::is_directory(path, absent)))
    return name;
  const std::filesystem::path shipped = installation.data() / "pipelines" / (name + ".toml");
  if (std::filesystem::exists(shipped, absent)) return shipped;
  if (path.has_extension()) return name;
  throw InputError("there is no such file, and " +
                   unknown_name("shipped pipeline", name, names_of(examples(installation))));
}

Pipeline on_inputs(Pipeline pipeline, std::vector<InputDefinition> inputs) {
  inputs.at(0).name = pipeline.inputs.at(0).name;
  for (const InputDefinition& own : pipeline.inputs) {
    // Another scan's flats or angles would give a wrong result, and no message.
    if (!find_named(inputs, own.name) && std::ranges::count(scan_parts(), own.name) == 0)
      inputs.push_back(own);
  }
  pipeline.inputs = std::move(inputs);
  pipeline.select.clear();
  pipeline.file.clear();
  return pipeline;
}

std::vector<PipelineExample> examples_for(const Installation& installation,
                                          const execute::PartialPlan& data) {
  if (data.plan.sources.empty()) return {};
  const auto spec = data.plan.sources.find(data.pipeline.inputs.front().name);
  if (spec == data.plan.sources.end()) return {};
  std::multimap<int, PipelineExample, std::greater<>> ranked;
  for (PipelineExample& example : examples(installation)) {
    Pipeline& pipeline = example.pipeline;
    if (!pipeline.code_files().empty() || is_for_one_scanner(pipeline)) continue;
    pipeline = on_inputs(pipeline, data.pipeline.inputs);
    const int rank = suitability(example, spec->second, can_be_planned(pipeline, data));
    if (rank > 0) ranked.emplace(rank, std::move(example));
  }
  std::vector<PipelineExample> suited;
  for (auto& [rank, example] : ranked) suited.push_back(std::move(example));
  return suited;
}

}  // namespace lockstep::api
