#include "core/explore/examples.hpp"

#include <algorithm>

namespace lockstep::explore {
namespace {

/// By what an example calls its input: 0 if it does not suit the array, and more the better it
/// does.
int suitability(const std::string& input, const ArraySpec& spec, bool plans) {
  const bool scan = spec.find_axis("angle").has_value();
  const bool complex = is_complex(spec.dtype);
  if (input == "scan") return plans || scan ? 4 : 0;  // What a scan lacks is asked for later.
  if (input == "kspace") return plans && complex ? 4 : 0;
  if (input == "image") return plans && !complex && !scan && spec.rank() > 1 ? 3 : 0;
  return scan ? 0 : static_cast<int>(plans) + static_cast<int>(spec.rank() == 2);
}

bool can_be_planned(const Pipeline& pipeline, const Survey& data) try {
  const std::size_t length = data.pipeline.inputs.front().name.size();
  Sources sources;
  for (const auto& [key, source] : data.plan.sources) {
    const bool own = split(key, '.').front() == data.pipeline.inputs.front().name;
    sources[own ? pipeline.inputs.front().name + key.substr(length) : key] = source;
  }
  make_plan(pipeline, [&](const Pipeline&) { return sources; });
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<Example> examples() {
  std::vector<Example> all;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(
           program_folder().parent_path() / "share/lockstep/pipelines", absent)) {
    if (entry.path().extension() != ".toml") continue;
    Example& example =
        all.emplace_back(Example{entry.path().stem(), "", read_pipeline(entry.path())});
    if (example.pipeline.comments.empty()) continue;
    const std::string& first = example.pipeline.comments.front().text;
    example.summary = split(first.substr(1, first.find(". ")), '\n').front();
  }
  std::ranges::sort(all, {}, &Example::name);
  return all;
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

std::vector<Example> examples_for(const Survey& data) {
  if (data.plan.sources.empty()) return {};
  const auto spec = data.plan.specs.find(data.pipeline.inputs.front().name);
  if (spec == data.plan.specs.end()) return {};
  std::multimap<int, Example, std::greater<>> ranked;
  for (Example& example : examples()) {
    Pipeline& pipeline = example.pipeline;
    if (!pipeline.code_files().empty()) continue;
    const std::string input = pipeline.inputs.front().name;
    pipeline = on_inputs(pipeline, data.pipeline.inputs);
    const int rank = suitability(input, spec->second, can_be_planned(pipeline, data));
    if (rank > 0) ranked.emplace(rank, std::move(example));
  }
  std::vector<Example> suited;
  for (auto& [rank, example] : ranked) suited.push_back(std::move(example));
  return suited;
}

}  // namespace lockstep::explore
