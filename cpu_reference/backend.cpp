#include "cpu_reference/backend.hpp"

#include <memory>

#include <omp.h>
#include <opencv2/core/utility.hpp>

#include "core/stage/solver.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/missing.hpp"
#include "cpu_reference/stages/images/by_frame.hpp"

namespace lockstep::cpu {
namespace {

struct Implementation {
  std::string name;
  StageFunction run;
};

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> all = [] {
    std::vector<Implementation> list{
        {"affine", affine},
        {"align_axis", align_axis},
        {"arithmetic", arithmetic},
        {"arrange_kspace", arrange_kspace},
        {"backproject", backproject},
        {"bandpass", bandpass},
        {"bilateral", bilateral},
        {"bin", bin},
        {"cast", cast},
        {"centred_fft", centred_fft},
        {"circular_mask", circular_mask},
        {"coil_maps", coil_maps},
        {"combine_maps", combine_maps},
        {"encode", encode},
        {"encode_adjoint", encode_adjoint},
        {"arrange_samples", arrange_samples},
        {"nufft", nufft},
        {"nufft_adjoint", nufft_adjoint},
        {"density_compensation", density_compensation},
        {"toeplitz_kernel", toeplitz_kernel},
        {"whiten_coils", whiten_coils},
        {"compress_coils", compress_coils},
        {"complex_part", complex_part},
        {"convolve", convolve},
        {"fft_convolve", fft_convolve},
        {"crop", crop},
        {"distance", distance},
        {"equalize", equalize},
        {"estimate_noise", estimate_noise},
        {"fbp_filter", fbp_filter},
        {"fdk_backproject", fdk_backproject},
        {"fdk_filter", fdk_filter},
        {"fft2", fft2},
        {"fill_holes", fill_holes},
        {"find_axis", find_axis},
        {"find_beam_decay", find_beam_decay},
        {"find_center", find_center},
        {"find_drift", find_drift},
        {"find_fan_center", find_fan_center},
        {"find_scaling", find_scaling},
        {"flat_field", flat_field},
        {"flip", flip},
        {"fourier_backproject", fourier_backproject},
        {"gaussian", gaussian},
        {"gradient_magnitude", gradient_magnitude},
        {"histogram", histogram},
        {"label", label},
        {"line_integrals", line_integrals},
        {"matmul", matmul},
        {"median", median},
        {"metrics", metrics},
        {"render_volume", render_volume},
        {"minus_log", minus_log},
        {"morphology", morphology},
        {"nonlocal_means", nonlocal_means},
        {"normalize_stripes", normalize_stripes},
        {"otsu", otsu},
        {"pad", pad},
        {"paganin", paganin},
        {"project", project},
        {"project_adjoint", project_adjoint},
        {"randomized_svd", randomized_svd},
        {"reduce", reduce},
        {"regions", regions},
        {"remove_background", remove_background},
        {"remove_beam_decay", remove_beam_decay},
        {"find_beam_hardening", find_beam_hardening},
        {"remove_beam_hardening", remove_beam_hardening},
        {"remove_large_stripes", remove_large_stripes},
        {"remove_outliers", remove_outliers},
        {"remove_rings", remove_rings},
        {"remove_stripes", remove_stripes},
        {"repair_pixels", repair_pixels},
        {"rescale", rescale},
        {"resize", resize},
        {"root_sum_squares", root_sum_squares},
        {"scan", scan},
        {"scan_geometry", scan_geometry},
        {"select_objects", select_objects},
        {"stitch_360", stitch_360},
        {"svd", svd},
        {"svt", svt},
        {"threshold", threshold},
        {"to_grey", to_grey},
        {"top_hat", top_hat},
        {"transpose", transpose},
        {"undersample", undersample},
        {"undo_drift", undo_drift},
        {"unsharp", unsharp},
        {"watershed", watershed},
        {"wavelet_stripes", wavelet_stripes},
        {"wiener", wiener},
    };
    const auto add_solver = [&](const std::string& kind, SolverPhases phases) {
      list.insert(list.end(), {{kind + ".start", phases.start},
                               {kind + ".step", phases.step},
                               {kind + ".finish", phases.finish}});
    };
    add_solver("cgls", cgls());
    add_solver("complete_matrix", complete_matrix());
    add_solver("compressed_sensing", compressed_sensing());
    add_solver("ct_cgls", ct_cgls());
    add_solver("ct_tv", ct_tv());
    add_solver("kaczmarz", kaczmarz());
    add_solver("least_squares", least_squares());
    add_solver("low_rank_sparse", low_rank_sparse());
    add_solver("mlem", mlem());
    add_solver("osem", osem());
    add_solver("richardson_lucy", richardson_lucy());
    add_solver("robust_pca", robust_pca());
    add_solver("sart", sart());
    add_solver("sense", sense());
    add_solver("nufft_inverse", nufft_inverse());
    add_solver("sirt", sirt());
    add_solver("tv_denoise", tv_denoise());
    return list;
  }();
  return all;
}

class CpuBackend final : public HostBackend {
 public:
  using HostBackend::HostBackend;

 private:
  void compute(HostTask& task) override {
    const Implementation* stage = find_named(implementations(), task.call.kind);
    if (!stage) throw Unavailable("the CPU backend has no stage " + task.call.kind);
    run_by_frame(task, [&](HostTask& frame) { run_around_missing(frame, stage->run); });
  }
};

}  // namespace

std::unique_ptr<GuestBackend> make_backend(Precision precision) {
  cv::setNumThreads(0);  // The stages share out the work themselves.
  Environment environment = host_environment();
  environment["device"] = kernel_figure("/proc/cpuinfo", "model name").value_or("CPU");
  environment["threads"] = std::to_string(omp_get_max_threads());
  return std::make_unique<CpuBackend>(
      BackendInfo{precision == Precision::float32 ? "cpu" : "cpu64", precision,
                  with_solvers(names_of(implementations())), environment});
}

}  // namespace lockstep::cpu
