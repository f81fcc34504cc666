#include "core/stage/declaration.hpp"

#include "core/beams/stages.hpp"
#include "core/deconvolution/stages.hpp"
#include "core/error.hpp"
#include "core/filters/stages.hpp"
#include "core/images/stages.hpp"
#include "core/linalg/stages.hpp"
#include "core/mri/stages.hpp"
#include "core/primitives/stages.hpp"
#include "core/stage/solver.hpp"
#include "core/tomography/stages.hpp"
#include "core/user/kinds.hpp"

namespace lockstep {

bool StageDeclaration::converts(const std::string& port) const {
  const Port* input = find_named(inputs, port);
  return elements != Elements::untouched && !(input && input->role == Port::Role::given);
}

std::vector<Split> leading_splits(const ArraySpec& spec, int count) {
  std::vector<Split> splits;
  splits.reserve(count);
  for (int axis = 0; axis < count; ++axis) {
    splits.push_back({spec.axes[axis].name, spec.axes[axis].name});
  }
  return splits;
}

std::vector<Split> splits_except(const ArraySpec& spec, const std::vector<int>& axes) {
  std::vector<Split> splits = leading_splits(spec, spec.rank());
  for (const int axis : axes) {
    std::erase_if(splits,
                  [&](const Split& split) { return split.input_axis == spec.axes[axis].name; });
  }
  return splits;
}

const std::vector<StageDeclaration>& stage_catalog() {
  static const std::vector<StageDeclaration> catalog = [] {
    std::vector<StageDeclaration> all;
    for (const auto family :
         {tomography::stages, beams::preparation_stages, beams::direct_stages,
          beams::iterative_stages, images::geometry_stages, images::intensity_stages,
          filters::stages, filters::denoising_stages, images::measure_stages, deconvolution::stages,
          linalg::low_rank_stages, linalg::system_stages, mri::stages, mri::reconstruction_stages,
          primitives::stages}) {
      for (StageDeclaration& stage : family()) all.push_back(std::move(stage));
    }
    return all;
  }();
  return catalog;
}

const StageDeclaration* stage_named(std::string_view kind) {
  return find_named(kind.find('.') == std::string_view::npos ? stage_catalog() : solver_phases(),
                    kind);
}

const StageDeclaration& find_stage(std::string_view kind) {
  if (const StageDeclaration* stage = stage_named(kind)) return *stage;
  Names kinds = names_of(stage_catalog());
  for (const user::Kind& own : user::kinds) kinds.emplace_back(own.name);
  throw InputError(unknown_name("stage kind", kind, kinds));
}

Declared share_stage(std::string_view kind) { return {Declared(), &find_stage(kind)}; }

}  // namespace lockstep
