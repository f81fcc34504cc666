#include "core/api/trust.hpp"

#include "core/backend/user/code.hpp"

namespace lockstep::api {

Names Trust::lacking(const Pipeline& pipeline) const {
  Names files = everything_ ? Names() : pipeline.code_files();
  std::erase_if(files, [&](const std::string& file) {
    const bool shipped = file.starts_with(user::example_prefix) &&
                         is_identifier(file.substr(user::example_prefix.size()));
    return shipped || files_.contains(file);
  });
  return files;
}

bool Trust::covers(const execute::PartialPlan& partial_plan, const std::string& key) const {
  const Step* maker = partial_plan.maker(key);
  if (!maker) return true;
  Pipeline above = partial_plan.pipeline;
  while (above.stages.back().name != maker->name) above.stages.pop_back();
  return lacking(above).empty();
}

void Trust::require(const Pipeline& pipeline) const {
  if (const Names files = lacking(pipeline); !files.empty())
    throw InputError("Nothing was run, because this pipeline has code of its own: " + join(files) +
                     ". Trust it first, or start with --trust.");
}

}  // namespace lockstep::api
