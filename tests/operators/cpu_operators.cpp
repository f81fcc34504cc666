// Every linear operator of the CPU backend, and each product that a stage uses, takes the dot test.

#include <gtest/gtest.h>

#include "core/stages/catalog.hpp"
#include "core/stages/ct/geometry.hpp"
#include "cpu_reference/operators/blocks.hpp"
#include "cpu_reference/operators/centred_fft.hpp"
#include "cpu_reference/operators/coil_maps.hpp"
#include "cpu_reference/operators/convolution.hpp"
#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/operators/mask.hpp"
#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/operators/nufft.hpp"
#include "cpu_reference/operators/projector.hpp"
#include "cpu_reference/operators/wavelet.hpp"
#include "tests/operators/adjoint.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

namespace operators = cpu::operators;
using Complex = std::complex<double>;

constexpr Volumes odd_images{2, 1, 7, 10};
constexpr Volumes odd_volumes{2, 3, 6, 5, 3};

template <class E>
void expect_adjoint_of(const cpu::LinearOperator<E>& a) {
  const auto on_host = [](const auto& apply, Index size) {
    return [=](const ComplexVector& x) {
      const cpu::Vector<E> y = apply(cpu::tabulate(std::ssize(x), [&](Index i) {
        if constexpr (cpu::is_complex_type<E>)
          return E(x[i]);
        else
          return static_cast<E>(x[i].real());
      }));
      EXPECT_EQ(std::ssize(y), size);
      return ComplexVector(y.begin(), y.end());
    };
  };
  expect_adjoint({a.domain, a.range, cpu::is_complex_type<E>, on_host(a.forward, a.range),
                  on_host(a.adjoint, a.domain)},
                 std::is_same_v<cpu::Real<E>, float> ? 1e-6 : 1e-14);
}

Array random_entries(const Shape& shape, DType type) {
  return random_array({type, unnamed_axes(shape), {}}, 7, -1, 1);
}

cpu::Vector<Complex> random_complex(Index count) {
  return cpu::load<Complex>(random_entries({count}, DType::complex128));
}

std::vector<std::uint8_t> every_third_dropped(Index count) {
  return cpu::tabulate(count, [](Index i) -> std::uint8_t { return i % 3 == 0 ? 0 : 1; });
}

ct::ProjectionGeometry geometry_with(const std::string& beam) {
  ArraySpec scan = scan_spec(even_angles(11, 360), 4, 13);
  scan.axes[1].spacing = scan.axes[2].spacing = 1;
  scan.attributes.set(attribute::geometry, beam);
  scan.attributes.set(attribute::source_distance, 40.0);
  scan.attributes.set(attribute::detector_distance, 60.0);
  const Parameters parameters = find_stage("project_adjoint").with_defaults({});
  return ct::projection_geometry(scan, ct::volume_of({{"input", scan}}, parameters), parameters,
                                 {});
}

TEST(CpuAdjoint, OfProjectorsWithAndWithoutAMask) {
  for (const char* beam : {"parallel", "fan", "cone"}) {
    SCOPED_TRACE(beam);
    const ct::ProjectionGeometry geometry = geometry_with(beam);
    const Index pixels = geometry.height * geometry.width;
    const auto projector = operators::projector<double>(geometry, {});
    expect_adjoint_of(projector);
    expect_adjoint_of(operators::projector<float>(geometry, {}));
    expect_adjoint_of(projector * operators::mask<double>(every_third_dropped(pixels),
                                                          {1, geometry.depth, pixels}));
  }
}

TEST(CpuAdjoint, OfSenseAndEachOfItsFactors) {
  for (const Volumes& space : {odd_images, odd_volumes}) {
    const mri::KspaceLayout layout{.coils = 3, .images = space.times(4), .slices = 2, .sets = 2};
    const auto maps = operators::coil_maps(
        cpu::shared(random_complex(layout.slices * layout.sets * layout.coils * space.voxels())),
        layout);
    const auto fft = operators::centred_fft<double>(layout.samples(), {});
    const auto mask = operators::mask<Complex>(every_third_dropped(layout.images.size()),
                                               {layout.images.count, layout.coils, space.voxels()});
    for (const auto& a : {maps, fft, mask, mask * fft * maps}) expect_adjoint_of(a);
  }
}

TEST(CpuAdjoint, OfTheNufftAndItsToeplitzForm) {
  for (const Volumes& space : {odd_images, odd_volumes}) {
    const mri::Sampling sampling{space.times(4), {2, 2}, 300};
    const auto points = random_array(image_spec({600, space.dimensions}), 1, -0.5, 0.5);
    expect_adjoint_of(cpu::NonCartesian<double>::nufft(cpu::coordinates_of(points), sampling, {}));
    const Array kernels = random_entries({2, mri::nufft_grid(space).size()}, DType::float64);
    expect_adjoint_of(cpu::NonCartesian<double>::toeplitz(cpu::shared(cpu::load<double>(kernels)),
                                                          sampling.images, sampling.frames, {}));
  }
}

TEST(CpuAdjoint, OfGradientsAndWavelets) {
  for (const Volumes& shape : {odd_images, odd_volumes}) {
    expect_adjoint_of(operators::gradient<double>(shape));
    expect_adjoint_of(operators::gradient<Complex>(shape));
    for (int level = 0; level < mri::wavelet_levels; ++level)
      expect_adjoint_of(operators::haar_level<Complex>(shape, level));
  }
}

TEST(CpuAdjoint, OfConvolutionWithAKernelForEachVolume) {
  for (const Volumes& shape : {odd_images, odd_volumes}) {
    const auto kernels = cpu::load<double>(random_entries({shape.size()}, DType::float64));
    expect_adjoint_of(operators::convolution(
        cpu::Fourier<double>::half_spectrum(kernels, shape, {}), shape, 1, {}));
  }
}

/// It has more rows than Eigen is given at a time, and some of them are empty.
Arrays sparse_entries(DType type) {
  constexpr Index count = 4000;
  return linalg::sparse_parts({{type, unnamed_axes({5000, 9}), {}},
                               cpu::tabulate(count, [](Index i) { return i * i % 5000; }),
                               cpu::tabulate(count, [](Index i) { return i % 9; }),
                               random_entries({count}, type)});
}

TEST(CpuAdjoint, OfDenseAndSparseMatricesScaledAndDamped) {
  for (const DType type : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
    for (const Arrays& parts :
         {Arrays{{"input", random_entries({14, 9}, type)}}, sparse_entries(type)}) {
      if (!is_complex(type))
        expect_adjoint_of(operators::matrix(cpu::SystemMatrix<double>(parts, {})));
      const auto matrix = operators::matrix(cpu::SystemMatrix<Complex>(parts, {}));
      const auto scaling = operators::diagonal<Complex>({1, 2, 3, 4, 5, 6, 7, 8, 9});
      const auto damped = operators::damped(matrix, 0.5);
      for (const auto& a :
           {matrix, scaling, damped, operators::block_diagonal(damped * scaling, 3)})
        expect_adjoint_of(a);
    }
  }
}

TEST(CpuOperators, LeaveAnArgumentThatTheCallerKeeps) {
  const cpu::Vector<double> kept{1, 2, 3, 4};
  const auto mask = operators::mask<double>({0, 1}, {1, 2, 2});
  EXPECT_EQ(mask.forward(kept), (cpu::Vector<double>{0, 2, 0, 4}));
  EXPECT_EQ(kept, (cpu::Vector<double>{1, 2, 3, 4}));
}

TEST(CpuOperators, ComposeOnlyIfTheirSizesMatch) {
  const auto gradient = operators::gradient<double>(odd_images);
  EXPECT_THROW(gradient * gradient, std::logic_error);
}

}  // namespace
}  // namespace lockstep::test
