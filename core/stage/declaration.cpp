#include "core/stage/declaration.hpp"

#include "core/error.hpp"
#include "core/filters/stages.hpp"
#include "core/primitives/stages.hpp"
#include "core/tomography/stages.hpp"
#include "core/user/kinds.hpp"

namespace lockstep {

std::vector<Split> leading_splits(const ArraySpec& spec, int count) {
  std::vector<Split> splits;
  splits.reserve(count);
  for (int axis = 0; axis < count; ++axis) {
    splits.push_back({spec.axes[axis].name, spec.axes[axis].name});
  }
  return splits;
}

const std::vector<StageDeclaration>& stage_catalog() {
  static const std::vector<StageDeclaration> catalog = [] {
    std::vector<StageDeclaration> all;
    for (const auto family : {tomography::stages, filters::stages, primitives::stages}) {
      for (StageDeclaration& stage : family()) all.push_back(std::move(stage));
    }
    return all;
  }();
  return catalog;
}

const StageDeclaration& find_stage(std::string_view kind) {
  if (const StageDeclaration* stage = find_named(stage_catalog(), kind)) return *stage;
  Names kinds = names_of(stage_catalog());
  for (const user::Kind& own : user::kinds) kinds.emplace_back(own.name);
  throw InputError(unknown_name("stage kind", kind, kinds));
}

Declared share_stage(std::string_view kind) { return {Declared(), &find_stage(kind)}; }

}  // namespace lockstep
