#include "core/api/volume_renderer.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/make.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep::api {
namespace {

constexpr Index fine_voxels = 512;
constexpr Index coarse_voxels = 128;
constexpr Index coarse_side = VolumeRenderer::fine_side / 4;

}  // namespace

view::Levels VolumeRenderer::load(const Piece& piece, const view::PlaneCut& cut, int depth,
                                  view::Part part, view::Rendering rendering,
                                  const Monitor& monitor) {
  fine_ = coarse_ = {};
  rendering_ = rendering;
  fine_.array = voxels_of(piece, cut, depth, part, rendering, fine_voxels, monitor);
  coarse_.array = voxels_of(piece_of(fine_.array), {1, 2, {0, 0, 0}}, 0, view::Part::real,
                            rendering, coarse_voxels, monitor);
  least_ = view::least_voxel(fine_.array, monitor);
  return view::levels_of_voxels(coarse_.array);
}

Array VolumeRenderer::draw(const Request& request, const Monitor& monitor) try {
  use(request.backend);
  const BackendInfo& info = backend_->info();
  const bool fine =
      request.quality == Quality::fine || gpu_named(info.environment.at("backend")).has_value();
  Voxels& voxels = fine ? fine_ : coarse_;
  if (!voxels.handle) voxels.handle = backend_->put(voxels.array);

  const bool shaded = rendering_ == view::Rendering::shaded;
  const view::Levels& levels = request.levels;
  Parameters parameters{request.camera.angles()};
  parameters.values.insert({{"rendering", shaded ? "shaded" : "maximum"},
                            {"size", fine ? fine_side : coarse_side},
                            {"low", shaded ? levels.low : least_},
                            {"high", std::max(levels.low, levels.high)}});
  const StageDeclaration& stage = find_stage("render_volume");
  const ArraySpec& spec = voxels.array.spec();
  const Call call = make_call(stage, {{"input", spec}}, parameters,
                              working_precision(stage, spec, info.precision));
  const Array drawn =
      run_and_fetch(*backend_, call, {{"input", voxels.handle}}, monitor).outputs.front();
  Array picture = convert(drawn, DType::float32);
  if (!shaded) return picture;
  Array lit(picture.spec());
  std::ranges::transform(picture.values<float>(), lit.writable<float>().begin(), [&](float light) {
    return static_cast<float>(levels.low + light * (levels.high - levels.low));
  });
  return lit;
} catch (const StageFailure&) {
  stop_worker();  // An illegal address spoils a CUDA process for good.
  throw;
}

void VolumeRenderer::clear() {
  fine_ = coarse_ = {};
  stop_worker();
}

void VolumeRenderer::use(const std::string& backend) {
  if (backend_ && backend_->is_alive() && (backend.empty() || backend == backend_->info().name))
    return;
  stop_worker();
  backend_ =
      backend.empty() ? start_default_worker(options_).backend : start_worker(backend, options_);
}

void VolumeRenderer::stop_worker() {
  fine_.handle = coarse_.handle = nullptr;
  backend_.reset();
}

}  // namespace lockstep::api
