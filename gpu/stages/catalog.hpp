#pragma once

#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// A kind of stage, or a phase of a solver, and the function that runs it.
struct StageFunction {
  std::string name;
  void (*run)(Task&);
};

const std::vector<StageFunction>& stage_functions();

// Each function is in FAMILY/KIND.cpp.

// CT
void flat_field(Task& task);
void minus_log(Task& task);
void remove_stripes(Task& task);
void find_center(Task& task);
void fbp_filter(Task& task);
void backproject(Task& task);
void scan_geometry(Task& task);
void line_integrals(Task& task);
void remove_rings(Task& task);
void find_beam_decay(Task& task);
void remove_beam_decay(Task& task);
void find_beam_hardening(Task& task);
void remove_beam_hardening(Task& task);
void normalize_stripes(Task& task);
void wavelet_stripes(Task& task);
void find_axis(Task& task);
void align_axis(Task& task);
void remove_large_stripes(Task& task);
void paganin(Task& task);
void stitch_360(Task& task);
void find_fan_center(Task& task);
void circular_mask(Task& task);
void fdk_filter(Task& task);
void fdk_backproject(Task& task);
void fourier_backproject(Task& task);
void project(Task& task);
void project_adjoint(Task& task);
void sirt_start(Task& task);
void sirt_step(Task& task);
void sirt_finish(Task& task);
void sart_start(Task& task);
void sart_step(Task& task);
void sart_finish(Task& task);
void osem_start(Task& task);
void osem_step(Task& task);
void osem_finish(Task& task);
void ct_cgls_start(Task& task);
void ct_cgls_step(Task& task);
void ct_cgls_finish(Task& task);
void ct_tv_start(Task& task);
void ct_tv_step(Task& task);
void ct_tv_finish(Task& task);

// Images
void crop(Task& task);
void pad(Task& task);
void flip(Task& task);
void bin(Task& task);
void resize(Task& task);
void affine(Task& task);
void undo_drift(Task& task);
void find_drift(Task& task);
void cast(Task& task);
void find_scaling(Task& task);
void to_grey(Task& task);
void repair_pixels(Task& task);
void remove_background(Task& task);
void rescale(Task& task);
void complex_part(Task& task);
void equalize(Task& task);
void otsu(Task& task);
void threshold(Task& task);
void label(Task& task);
void fill_holes(Task& task);
void distance(Task& task);
void watershed(Task& task);
void select_objects(Task& task);
void regions(Task& task);
void metrics(Task& task);
void render_volume(Task& task);

// Filters
void remove_outliers(Task& task);
void median(Task& task);
void gaussian(Task& task);
void unsharp(Task& task);
void gradient_magnitude(Task& task);
void bandpass(Task& task);
void morphology(Task& task);
void top_hat(Task& task);
void estimate_noise(Task& task);
void bilateral(Task& task);
void nonlocal_means(Task& task);
void tv_denoise_start(Task& task);
void tv_denoise_step(Task& task);
void tv_denoise_finish(Task& task);

// Deconvolution
void wiener(Task& task);
void richardson_lucy_start(Task& task);
void richardson_lucy_step(Task& task);
void richardson_lucy_finish(Task& task);

// Linear algebra
void svd(Task& task);
void randomized_svd(Task& task);
void svt(Task& task);
void robust_pca_start(Task& task);
void robust_pca_step(Task& task);
void robust_pca_finish(Task& task);
void complete_matrix_start(Task& task);
void complete_matrix_step(Task& task);
void complete_matrix_finish(Task& task);
void cgls_start(Task& task);
void cgls_step(Task& task);
void cgls_finish(Task& task);
void kaczmarz_start(Task& task);
void kaczmarz_step(Task& task);
void kaczmarz_finish(Task& task);
void mlem_start(Task& task);
void mlem_step(Task& task);
void mlem_finish(Task& task);
void least_squares_start(Task& task);
void least_squares_step(Task& task);
void least_squares_finish(Task& task);

// MRI
void sense_start(Task& task);
void sense_step(Task& task);
void sense_finish(Task& task);
void nufft_inverse_start(Task& task);
void nufft_inverse_step(Task& task);
void nufft_inverse_finish(Task& task);
void compressed_sensing_start(Task& task);
void compressed_sensing_step(Task& task);
void compressed_sensing_finish(Task& task);
void low_rank_sparse_start(Task& task);
void low_rank_sparse_step(Task& task);
void low_rank_sparse_finish(Task& task);
void arrange_kspace(Task& task);
void centred_fft(Task& task);
void root_sum_squares(Task& task);
void undersample(Task& task);
void coil_maps(Task& task);
void combine_maps(Task& task);
void encode(Task& task);
void encode_adjoint(Task& task);
void arrange_samples(Task& task);
void nufft(Task& task);
void nufft_adjoint(Task& task);
void density_compensation(Task& task);
void toeplitz_kernel(Task& task);
void whiten_coils(Task& task);
void compress_coils(Task& task);

// Primitives
void transpose(Task& task);
void reduce(Task& task);
void scan(Task& task);
void histogram(Task& task);
void matmul(Task& task);
void arithmetic(Task& task);
void convolve(Task& task);
void fft_convolve(Task& task);
void fft2(Task& task);

}  // namespace lockstep::gpu
