#include "core/stages/catalog.hpp"

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/user_kinds.hpp"

namespace lockstep {
namespace {

struct Family {
  const char* name;
  std::vector<StageDeclaration (*)()> stages;
};

/// The order is that of the manual, and decides which random cases the self-test draws for a stage.
std::vector<Family> families() {
  return {
      {"tomography",
       {ct::flat_field, ct::minus_log, ct::remove_stripes, ct::find_center, ct::fbp_filter,
        ct::backproject}},
      {"preparing scans",
       {ct::scan_geometry, ct::line_integrals, ct::find_beam_decay, ct::remove_beam_decay,
        ct::remove_rings, ct::remove_large_stripes, ct::normalize_stripes, ct::wavelet_stripes,
        ct::paganin, ct::stitch_360, ct::find_axis, ct::align_axis, ct::find_fan_center,
        ct::circular_mask, ct::find_beam_hardening, ct::remove_beam_hardening}},
      {"projecting",
       {ct::fdk_filter, ct::fdk_backproject, ct::fourier_backproject, ct::project,
        ct::project_adjoint}},
      {"iterative tomography", {ct::sirt, ct::sart, ct::osem, ct::ct_cgls, ct::ct_tv}},
      {"geometry",
       {images::crop, images::pad, images::flip, images::bin, images::resize, images::affine,
        images::find_drift, images::undo_drift}},
      {"intensity",
       {images::cast, images::find_scaling, images::rescale, images::to_grey, images::repair_pixels,
        images::remove_background, images::complex_part, images::equalize, images::otsu,
        images::threshold}},
      {"filters",
       {filters::remove_outliers, filters::median, filters::gaussian, filters::unsharp,
        filters::gradient_magnitude, filters::bandpass, filters::morphology, filters::top_hat,
        filters::estimate_noise, filters::bilateral, filters::nonlocal_means, filters::tv_denoise}},
      {"measures",
       {images::label, images::fill_holes, images::distance, images::watershed,
        images::select_objects, images::regions, images::metrics, images::render_volume}},
      {"deconvolution", {deconvolution::wiener, deconvolution::richardson_lucy}},
      {"low rank",
       {linalg::svd, linalg::randomized_svd, linalg::svt, linalg::robust_pca,
        linalg::complete_matrix}},
      {"linear systems", {linalg::least_squares, linalg::cgls, linalg::kaczmarz, linalg::mlem}},
      {"mri",
       {mri::arrange_kspace, mri::centred_fft, mri::root_sum_squares, mri::undersample,
        mri::coil_maps, mri::combine_maps, mri::encode, mri::encode_adjoint, mri::sense,
        mri::compressed_sensing, mri::low_rank_sparse, mri::arrange_samples, mri::nufft,
        mri::nufft_adjoint, mri::density_compensation, mri::toeplitz_kernel, mri::whiten_coils,
        mri::compress_coils, mri::nufft_inverse}},
      {"primitives",
       {primitives::transpose, primitives::reduce, primitives::scan, primitives::histogram,
        primitives::matmul, primitives::arithmetic, primitives::convolve, primitives::fft_convolve,
        primitives::fft2}}};
}

}  // namespace

const std::vector<StageDeclaration>& stage_catalog() {
  static const std::vector<StageDeclaration> catalog = [] {
    std::vector<StageDeclaration> all;
    for (const Family& family : families()) {
      for (const auto declaration : family.stages)
        all.emplace_back(declaration()).family = family.name;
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
