// Every stage. Each is defined in the file of its name, and listed in backend.cpp.

#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

// stages/ct
void align_axis(HostTask& task);
void backproject(HostTask& task);
void circular_mask(HostTask& task);
void fbp_filter(HostTask& task);
void fdk_backproject(HostTask& task);
void fdk_filter(HostTask& task);
void find_axis(HostTask& task);
void find_beam_decay(HostTask& task);
void find_center(HostTask& task);
void find_fan_center(HostTask& task);
void flat_field(HostTask& task);
void fourier_backproject(HostTask& task);
void line_integrals(HostTask& task);
void minus_log(HostTask& task);
void normalize_stripes(HostTask& task);
void paganin(HostTask& task);
void project(HostTask& task);
void project_adjoint(HostTask& task);
void remove_beam_decay(HostTask& task);
void find_beam_hardening(HostTask& task);
void remove_beam_hardening(HostTask& task);
void remove_large_stripes(HostTask& task);
void remove_rings(HostTask& task);
void remove_stripes(HostTask& task);
void scan_geometry(HostTask& task);
void stitch_360(HostTask& task);
void wavelet_stripes(HostTask& task);
SolverPhases ct_cgls();
SolverPhases ct_tv();
SolverPhases osem();
SolverPhases sart();
SolverPhases sirt();

// stages/deconvolution
void wiener(HostTask& task);
SolverPhases richardson_lucy();

// stages/filters
void bandpass(HostTask& task);
void bilateral(HostTask& task);
void estimate_noise(HostTask& task);
void gaussian(HostTask& task);
void gradient_magnitude(HostTask& task);
void median(HostTask& task);
void morphology(HostTask& task);
void nonlocal_means(HostTask& task);
void remove_outliers(HostTask& task);
void top_hat(HostTask& task);
void unsharp(HostTask& task);
SolverPhases tv_denoise();

// stages/images
void affine(HostTask& task);
void bin(HostTask& task);
void cast(HostTask& task);
void complex_part(HostTask& task);
void crop(HostTask& task);
void distance(HostTask& task);
void equalize(HostTask& task);
void fill_holes(HostTask& task);
void find_drift(HostTask& task);
void find_scaling(HostTask& task);
void flip(HostTask& task);
void label(HostTask& task);
void metrics(HostTask& task);
void render_volume(HostTask& task);
void otsu(HostTask& task);
void pad(HostTask& task);
void regions(HostTask& task);
void remove_background(HostTask& task);
void repair_pixels(HostTask& task);
void rescale(HostTask& task);
void resize(HostTask& task);
void select_objects(HostTask& task);
void threshold(HostTask& task);
void to_grey(HostTask& task);
void undo_drift(HostTask& task);
void watershed(HostTask& task);

// stages/linalg
void randomized_svd(HostTask& task);
void svd(HostTask& task);
void svt(HostTask& task);
SolverPhases cgls();
SolverPhases complete_matrix();
SolverPhases kaczmarz();
SolverPhases least_squares();
SolverPhases mlem();
SolverPhases robust_pca();

// stages/mri
void arrange_kspace(HostTask& task);
void centred_fft(HostTask& task);
void coil_maps(HostTask& task);
void combine_maps(HostTask& task);
void encode(HostTask& task);
void encode_adjoint(HostTask& task);
void arrange_samples(HostTask& task);
void nufft(HostTask& task);
void nufft_adjoint(HostTask& task);
void density_compensation(HostTask& task);
void toeplitz_kernel(HostTask& task);
void whiten_coils(HostTask& task);
void compress_coils(HostTask& task);
void root_sum_squares(HostTask& task);
void undersample(HostTask& task);
SolverPhases compressed_sensing();
SolverPhases low_rank_sparse();
SolverPhases sense();
SolverPhases nufft_inverse();

// stages/primitives
void arithmetic(HostTask& task);
void convolve(HostTask& task);
void fft_convolve(HostTask& task);
void fft2(HostTask& task);
void histogram(HostTask& task);
void matmul(HostTask& task);
void reduce(HostTask& task);
void scan(HostTask& task);
void transpose(HostTask& task);

}  // namespace lockstep::cpu
