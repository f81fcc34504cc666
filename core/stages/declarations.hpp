#pragma once

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/example.hpp"

// The function KIND() declares the built-in stage of that kind, in FAMILY/KIND.cpp. Only those
// files and the catalog include this header, which also gives them the short forms of `declare` and
// the self-test's Draw and Example.
namespace lockstep {

namespace ct {

using namespace declare;
using namespace selftest;

StageDeclaration flat_field();
StageDeclaration minus_log();
StageDeclaration remove_stripes();
StageDeclaration find_center();
StageDeclaration fbp_filter();
StageDeclaration backproject();
StageDeclaration scan_geometry();
StageDeclaration line_integrals();
StageDeclaration find_beam_decay();
StageDeclaration remove_beam_decay();
StageDeclaration find_beam_hardening();
StageDeclaration remove_beam_hardening();
StageDeclaration remove_rings();
StageDeclaration remove_large_stripes();
StageDeclaration normalize_stripes();
StageDeclaration wavelet_stripes();
StageDeclaration paganin();
StageDeclaration stitch_360();
StageDeclaration find_axis();
StageDeclaration align_axis();
StageDeclaration find_fan_center();
StageDeclaration circular_mask();
StageDeclaration fdk_filter();
StageDeclaration fdk_backproject();
StageDeclaration fourier_backproject();
StageDeclaration project();
StageDeclaration project_adjoint();
StageDeclaration sirt();
StageDeclaration sart();
StageDeclaration osem();
StageDeclaration ct_cgls();
StageDeclaration ct_tv();

}  // namespace ct

namespace images {

using namespace declare;
using namespace selftest;

StageDeclaration crop();
StageDeclaration pad();
StageDeclaration flip();
StageDeclaration bin();
StageDeclaration resize();
StageDeclaration affine();
StageDeclaration find_drift();
StageDeclaration undo_drift();
StageDeclaration cast();
StageDeclaration find_scaling();
StageDeclaration rescale();
StageDeclaration to_grey();
StageDeclaration repair_pixels();
StageDeclaration remove_background();
StageDeclaration complex_part();
StageDeclaration equalize();
StageDeclaration otsu();
StageDeclaration threshold();
StageDeclaration label();
StageDeclaration fill_holes();
StageDeclaration distance();
StageDeclaration watershed();
StageDeclaration select_objects();
StageDeclaration regions();
StageDeclaration metrics();
StageDeclaration render_volume();

}  // namespace images

namespace filters {

using namespace declare;
using namespace selftest;

StageDeclaration remove_outliers();
StageDeclaration median();
StageDeclaration gaussian();
StageDeclaration unsharp();
StageDeclaration gradient_magnitude();
StageDeclaration bandpass();
StageDeclaration morphology();
StageDeclaration top_hat();
StageDeclaration estimate_noise();
StageDeclaration bilateral();
StageDeclaration nonlocal_means();
StageDeclaration tv_denoise();

}  // namespace filters

namespace deconvolution {

using namespace declare;
using namespace selftest;

StageDeclaration wiener();
StageDeclaration richardson_lucy();

}  // namespace deconvolution

namespace linalg {

using namespace declare;
using namespace selftest;

StageDeclaration svd();
StageDeclaration randomized_svd();
StageDeclaration svt();
StageDeclaration robust_pca();
StageDeclaration complete_matrix();
StageDeclaration least_squares();
StageDeclaration cgls();
StageDeclaration kaczmarz();
StageDeclaration mlem();

}  // namespace linalg

namespace mri {

using namespace declare;
using namespace selftest;

StageDeclaration arrange_kspace();
StageDeclaration centred_fft();
StageDeclaration root_sum_squares();
StageDeclaration undersample();
StageDeclaration coil_maps();
StageDeclaration combine_maps();
StageDeclaration encode();
StageDeclaration encode_adjoint();
StageDeclaration sense();
StageDeclaration compressed_sensing();
StageDeclaration low_rank_sparse();
StageDeclaration arrange_samples();
StageDeclaration nufft();
StageDeclaration nufft_adjoint();
StageDeclaration density_compensation();
StageDeclaration toeplitz_kernel();
StageDeclaration nufft_inverse();
StageDeclaration whiten_coils();
StageDeclaration compress_coils();

}  // namespace mri

namespace primitives {

using namespace declare;
using namespace selftest;

StageDeclaration transpose();
StageDeclaration reduce();
StageDeclaration scan();
StageDeclaration histogram();
StageDeclaration matmul();
StageDeclaration arithmetic();
StageDeclaration convolve();
StageDeclaration fft_convolve();
StageDeclaration fft2();

}  // namespace primitives

}  // namespace lockstep
