#include "core/stages/catalog.hpp"

#include "core/stage/solver.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/stages.hpp"
#include "core/stages/deconvolution/stages.hpp"
#include "core/stages/filters/stages.hpp"
#include "core/stages/images/stages.hpp"
#include "core/stages/linalg/stages.hpp"
#include "core/stages/mri/stages.hpp"
#include "core/stages/primitives/stages.hpp"
#include "core/stages/user_kinds.hpp"

namespace lockstep {

const std::vector<StageDeclaration>& stage_catalog() {
  static const std::vector<StageDeclaration> catalog = [] {
    std::vector<StageDeclaration> all;
    for (const auto family :
         {ct::parallel_stages, ct::preparation_stages, ct::direct_stages, ct::iterative_stages,
          images::geometry_stages, images::intensity_stages, filters::stages,
          filters::denoising_stages, images::measure_stages, deconvolution::stages,
          linalg::low_rank_stages, linalg::system_stages, mri::stages, mri::reconstruction_stages,
          primitives::stages}) {
      for (StageDeclaration& stage : family()) all.push_back(std::move(stage));
    }
    for (StageDeclaration& stage : all) stage.phases = declare_phases(stage);
    return all;
  }();
  return catalog;
}

const StageDeclaration* stage_named(std::string_view kind) {
  const StageDeclaration* stage = find_named(stage_catalog(), kind.substr(0, kind.find('.')));
  return stage == nullptr || stage->name == kind ? stage : find_named(stage->phases, kind);
}

const StageDeclaration& find_stage(std::string_view kind) {
  if (const StageDeclaration* stage = stage_named(kind)) return *stage;
  Names kinds = names_of(stage_catalog());
  for (const user::Kind& own : user::kinds) kinds.emplace_back(own.name);
  throw InputError(unknown_name("stage kind", kind, kinds));
}

Declared share_stage(std::string_view kind) { return {Declared(), &find_stage(kind)}; }

}  // namespace lockstep
