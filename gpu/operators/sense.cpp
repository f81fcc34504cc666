#include "gpu/operators/sense.hpp"

#include "gpu/operators/fft.hpp"

namespace lockstep::gpu::operators {

LinearOperator<float> coil_maps(const CoilLayout& layout, const Complex64* maps, Origin origin) {
  return {2 * layout.unknowns().size(), 2 * layout.samples().size(),
          [=](const float* x, float* y) {
            apply_maps(layout, maps, origin, as_complex(x), as_complex(y));
          },
          [=](const float* y, float* x) {
            apply_conjugate_maps(layout, maps, origin, as_complex(y), as_complex(x));
          }};
}

LinearOperator<float> cartesian_sampling(const CoilLayout& layout, const Complex64* measured) {
  const auto copy = [&](Origin to) {
    return [=](const float* in, float* out) {
      copy_measured(layout, measured, to, as_complex(in), as_complex(out));
    };
  };
  const Index count = 2 * layout.samples().size();
  return {count, count, copy(Origin::centre), copy(Origin::first)};
}

LinearOperator<float> centred_fft(FftPlans& plans, const Volumes& shape, bool inverse) {
  const CoilLayout layout{shape};
  const LinearOperator<float> transform = fft<float>(plans, shape);
  return compose<float>({cartesian_sampling(layout, nullptr),
                         inverse ? adjoint_of(transform) : transform,
                         coil_maps(layout, nullptr, Origin::first)});
}

LinearOperator<float> sense(FftPlans& plans, const CoilLayout& layout, const Complex64* maps,
                            const Complex64* measured) {
  return compose<float>({cartesian_sampling(layout, measured), fft<float>(plans, layout.samples()),
                         coil_maps(layout, maps, Origin::first)});
}

}  // namespace lockstep::gpu::operators
