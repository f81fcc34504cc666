#include "core/api/batch_like.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/api/batch/locations.hpp"
#include "core/pipeline/edit.hpp"

namespace lockstep::api {

const InputDefinition& item_input(const Pipeline& pipeline) {
  if (pipeline.inputs.empty()) throw InputError("the pipeline has no input");
  const InputDefinition* scan = find_named(pipeline.inputs, "scan");
  return scan ? *scan : pipeline.inputs.front();
}

std::vector<Selection> shared_selections(const Pipeline& pipeline, const ArraySpec& input) {
  std::vector<Selection> select = item_input(pipeline).select;
  if (input.find_axis("angle") && !input.find_axis("t"))
    std::erase_if(select, [](const Selection& selection) { return selection.axis == "t"; });
  return select;
}

BatchRequest batch_like(Pipeline pipeline, const std::vector<Selection>& select, const Names& items,
                        const Path& folder, const std::string& ending) {
  InputDefinition input = item_input(pipeline);
  input.select = select;
  BatchRequest request{.inputs = items, .each = input.name};
  for (const char* key : {"dataset", "axes", "spacing", "unit", "select"}) {
    if (const std::string text = edit::text_of(input, key); !text.empty())
      request.overrides.settings.push_back(fmt::format("{}.{}={}", input.name, key, text));
  }
  if (input.views_per_volume > 0)
    request.overrides.settings.push_back(
        fmt::format("{}.views_per_volume={}", input.name, input.views_per_volume));
  std::set<std::string> names;
  for (const std::string& item : items) names.insert(lockstep::batch::fields_of(item).at("name"));
  std::string escaped;
  for (const char letter : (folder / "").string())
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  std::string last;
  for (const StageDefinition& stage : pipeline.stages) last = stage.enabled ? stage.name : last;
  request.outputs = {
      {.name_template = fmt::format("{}{}{{name}}_{}{}", escaped,
                                    names.size() < items.size() ? "{parent}_" : "", last, ending)}};
  request.pipeline = std::move(pipeline);
  return request;
}

}  // namespace lockstep::api
