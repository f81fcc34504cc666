// The dot test of every operator of the GPU backend, and the identities that tie them together.

#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "gpu/operators/convolution.hpp"
#include "gpu/operators/fft.hpp"
#include "gpu/operators/gradient.hpp"
#include "gpu/operators/line_convolution.hpp"
#include "gpu/operators/mask.hpp"
#include "gpu/operators/matrix.hpp"
#include "gpu/operators/nufft.hpp"
#include "gpu/operators/projector.hpp"
#include "gpu/operators/sense.hpp"
#include "gpu/operators/wavelets.hpp"
#include "tests/operators/adjoint.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::gpu {
namespace {

class OperatorOnCuda : public testing::Test {
 protected:
  void SetUp() override { std::ignore = test::have_backend("cuda"); }

  FftPlans plans;
};

enum class Field { real, complex };

template <class T>
std::vector<T> normal_values(Index count, std::uint64_t seed) {
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) values[i] = static_cast<T>(Random(seed).normal(i));
  return values;
}

template <class T>
std::vector<T> applied(const LinearOperator<T>& a, const std::vector<T>& x) {
  const DeviceBuffer<T> y(a.range);
  a.forward(DeviceBuffer(x).data(), y.data());
  return fetch(y.data(), a.range);
}

template <class T>
void expect_adjoint(const LinearOperator<T>& a, Field field) {
  const bool complex = field == Field::complex;
  const Index parts = complex ? 2 : 1;
  const auto on_host = [=](const LinearOperator<T>& map) {
    return [=](const test::ComplexVector& in) {
      std::vector<T> x;
      for (const std::complex<double> value : in) {
        x.push_back(static_cast<T>(value.real()));
        if (complex) x.push_back(static_cast<T>(value.imag()));
      }
      const std::vector<T> y = applied(map, x);
      test::ComplexVector out;
      for (Index i = 0; i < map.range; i += parts) out.emplace_back(y[i], complex ? y[i + 1] : 0);
      return out;
    };
  };
  test::expect_adjoint(
      {a.domain / parts, a.range / parts, complex, on_host(a), on_host(operators::adjoint_of(a))},
      std::is_same_v<T, float> ? 2e-6 : 1e-14);
}

void expect_same_map(const LinearOperator<float>& a, const LinearOperator<float>& b) {
  const std::vector<float> x = normal_values<float>(a.domain, 3);
  EXPECT_THAT(applied(a, x), testing::Pointwise(testing::FloatNear(1e-5F), applied(b, x)));
}

void expect_isometry(const LinearOperator<float>& a) {
  const std::vector<float> x = normal_values<float>(a.domain, 3);
  EXPECT_THAT(applied(operators::compose<float>({operators::adjoint_of(a), a}), x),
              testing::Pointwise(testing::FloatNear(1e-5F), x));
}

/// Eleven views around a volume. `lean` tilts the detector's columns.
ct::ProjectionGeometry circular_scan(bool planar, bool divergent, double lean = 0) {
  ct::ProjectionGeometry geometry{planar, divergent, 9, 29, 9, 19, 21};
  const Vec middle{10, 9, planar ? 0.0 : 4.0};
  for (int view = 0; view < 11; ++view) {
    const double angle = 0.1 + 2 * std::numbers::pi * view / 11;
    const Vec ray{std::sin(angle), std::cos(angle), 0};
    const Vec across{ray.y, -ray.x, 0};
    const Vec down = Vec{0, 0, 1} + across * lean;
    geometry.views.push_back({divergent ? middle - ray * 60 : ray,
                              middle - across * 14 - down * middle.z, across, down});
  }
  return geometry;
}

TEST_F(OperatorOnCuda, Projectors) {
  for (const bool divergent : {false, true}) {
    for (const auto& geometry : {circular_scan(true, divergent), circular_scan(false, divergent),
                                 circular_scan(false, divergent, 0.2)})
      expect_adjoint(operators::projector(geometry), Field::real);
  }
}

/// The two directions share no kernel, and these cones reach every kernel that each has.
TEST_F(OperatorOnCuda, ProjectorsOfRandomCones) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    Index drawn = 0;
    const auto real = [&](double low, double high) {
      return low + (high - low) * Random(trial).uniform(drawn++);
    };
    const auto size = [&](double most) { return static_cast<Index>(real(1, most)); };
    ct::ProjectionGeometry geometry{false,    trial % 7 != 0, size(150), size(70),
                                    size(90), size(40),       size(40)};
    const Vec middle =
        Vec{static_cast<double>(geometry.width), static_cast<double>(geometry.height),
            static_cast<double>(geometry.depth)} *
        0.5;
    const double distance = real(70, 300);
    const double pixel = std::exp(real(-1.2, 1));
    const double lean = trial % 3 == 0 ? real(-0.5, 0.5) : 0;
    for (int view = 0; view < (trial % 20 == 1 ? 70 : 7); ++view) {
      const double angle = view == 0 ? std::numbers::pi / 4 : real(0, 7);
      const Vec ray{std::sin(angle), std::cos(angle), 0};
      const Vec across = Vec{ray.y, -ray.x, 0} * (view % 3 == 1 ? -pixel : pixel);
      const Vec down = Vec{0, 0, view % 2 == 0 ? pixel : -pixel} + across * lean;
      const Vec aim = middle + Vec{real(-2, 2), real(-2, 2), real(-2, 2)};
      geometry.views.push_back({geometry.divergent ? aim - ray * distance : ray,
                                aim - across * (static_cast<double>(geometry.columns) / 2) -
                                    down * (static_cast<double>(geometry.rows) / 2),
                                across, down});
    }
    const LinearOperator<float> a = operators::projector(geometry);
    // Positive values do not cancel, so the products agree only if no ray is lost.
    std::vector<float> x = normal_values<float>(a.domain, 1);
    std::vector<float> y = normal_values<float>(a.range, 2);
    for (std::vector<float>* values : {&x, &y}) {
      for (float& value : *values) value *= value;
    }
    const auto inner = [](const std::vector<float>& one, const std::vector<float>& other) {
      return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
    };
    const double forward = inner(applied(a, x), y);
    EXPECT_GT(forward, 0);
    EXPECT_NEAR(inner(x, applied(operators::adjoint_of(a), y)), forward, 1e-6 * forward);
  }
}

TEST_F(OperatorOnCuda, TheFourierPair) {
  ct::ProjectionGeometry geometry = circular_scan(true, false);
  geometry.band_limited = true;
  expect_adjoint(operators::projector(geometry), Field::real);
}

TEST_F(OperatorOnCuda, Masks) {
  const DeviceBuffer support(std::vector<float>{1, 0, 2, NAN, 1, 1, 0});
  const LinearOperator<float> projector = operators::projector(circular_scan(true, false));
  const LinearOperator<float> mask = operators::support_mask(support.data(), 7, projector.domain);
  expect_adjoint(mask, Field::real);
  expect_adjoint(operators::compose<float>({projector, mask}), Field::real);
  EXPECT_THAT(applied(operators::support_mask(support.data(), 7, 9), std::vector<float>(9, 3)),
              testing::ElementsAre(3, 0, 3, 0, 3, 3, 0, 3, 0));

  const DeviceBuffer kept(std::vector<std::uint8_t>{1, 0, 1, 0, 0, 1});
  expect_adjoint(operators::line_mask<float>({2, 4, 3, 10}, kept.data()), Field::complex);
  expect_adjoint(operators::line_mask<double>({2, 4, 3, 10}, kept.data()), Field::complex);
}

TEST_F(OperatorOnCuda, FourierTransforms) {
  for (const Volumes shape : {Volumes{3, 1, 12, 7}, Volumes{2, 5, 6, 11, 3}}) {
    expect_adjoint(operators::fft<float>(plans, shape), Field::complex);
    expect_adjoint(operators::fft<double>(plans, shape), Field::complex);
    const LinearOperator<float> centred = operators::centred_fft(plans, shape);
    expect_adjoint(centred, Field::complex);
    expect_isometry(centred);
    expect_same_map(operators::centred_fft(plans, shape, true), operators::adjoint_of(centred));
  }
}

TEST_F(OperatorOnCuda, CoilMapsAndSampling) {
  const CoilLayout layout{.images = {4, 1, 9, 8}, .coils = 3, .sets = 2, .frames = 2};
  const DeviceBuffer map_parts(
      normal_values<float>(2 * layout.samples().size() / layout.frames * layout.sets, 4));
  std::vector<float> kspace(2 * layout.samples().size());
  for (std::size_t i = 0; i < kspace.size(); i += 6) kspace[i] = 1;
  const DeviceBuffer measured_parts(kspace);
  const Complex64* maps = as_complex(map_parts.data());
  const Complex64* measured = as_complex(measured_parts.data());

  expect_adjoint(operators::coil_maps(layout, maps), Field::complex);
  expect_adjoint(operators::coil_maps(layout, maps, Origin::first), Field::complex);
  expect_adjoint(operators::cartesian_sampling(layout, measured), Field::complex);
  expect_adjoint(operators::sense(plans, layout, maps, measured), Field::complex);
  expect_same_map(operators::sense(plans, layout, maps, nullptr),
                  operators::compose<float>({operators::centred_fft(plans, layout.samples()),
                                             operators::coil_maps(layout, maps)}));
}

TEST_F(OperatorOnCuda, NonUniformTransforms) {
  for (const mri::Sampling& sampling : {mri::Sampling{{36, 1, 21, 70}, {2, 18}, 2500},
                                        mri::Sampling{{2, 9, 20, 11, 3}, {1, 2}, 30000}}) {
    std::vector<float> points = normal_values<float>(
        sampling.frames.count * sampling.samples * sampling.images.dimensions, 4);
    for (float& k : points) k = std::clamp(k * k * k / 40, -0.5F, 0.5F);
    const DeviceBuffer trajectory(points);
    expect_adjoint(
        operators::nufft({trajectory.data(), DType::float32, std::ssize(points)}, sampling),
        Field::complex);
    const DeviceBuffer kernels(
        normal_values<float>(sampling.frames.count * mri::nufft_grid(sampling.images).size(), 5));
    expect_adjoint(operators::toeplitz(kernels.data(), sampling.images, sampling.frames),
                   Field::complex);
  }
}

/// These have more cells than are held at once, in many frames and in many coils.
TEST_F(OperatorOnCuda, ANonUniformTransformInBatchesGivesEachImageItsOwnBits) {
  constexpr Index samples = 500;
  for (const mri::Frames frames : {mri::Frames{11, 2}, mri::Frames{2, 19}}) {
    const Volumes images{frames.count * frames.run, 1, 1024, 1024};
    std::vector<float> points = normal_values<float>(frames.count * samples * 2, 4);
    for (float& k : points) k = std::clamp(k / 8, -0.5F, 0.5F);
    const DeviceBuffer trajectory(points);
    const auto normal = [&](const float* first, const mri::Sampling& sampling) {
      const auto a = operators::nufft({first, DType::float32, std::ssize(points)}, sampling);
      return operators::compose<float>({a, operators::adjoint_of(a)});
    };
    const std::vector<float> all = normal_values<float>(2 * images.count * samples, 6);
    const std::vector<float> found =
        applied(normal(trajectory.data(), {images, frames, samples}), all);
    for (const Index image : {Index{1}, images.count - 1}) {
      const auto own = [&](const std::vector<float>& values) {
        return std::vector(values.begin() + 2 * image * samples,
                           values.begin() + 2 * (image + 1) * samples);
      };
      EXPECT_EQ(own(found), applied(normal(trajectory.data() + 2 * frames.of(image) * samples,
                                           {images.times(1), {}, samples}),
                                    own(all)));
    }
  }
}

TEST_F(OperatorOnCuda, Gradients) {
  for (const Volumes shape : {Volumes{3, 1, 18, 67}, Volumes{2, 5, 6, 7, 3}}) {
    expect_adjoint(operators::gradient<float>(shape), Field::real);
    expect_adjoint(operators::gradient<double>(shape), Field::real);
    expect_adjoint(operators::gradient<Complex<float>>(shape), Field::complex);
  }
  EXPECT_THAT(applied(operators::gradient<float>({1, 1, 2, 2}), {1, 2, 4, 8}),
              testing::ElementsAre(1, 0, 4, 0, 3, 6, 0, 0));
}

TEST_F(OperatorOnCuda, Convolutions) {
  const Volumes grid{4, 3, 10, 9, 3};
  const auto check = [&]<class T>(T) {
    const DeviceBuffer psfs(normal_values<T>(grid.times(2).size(), 5));
    const DeviceBuffer<Complex<T>> spectra(grid.times(2).half_spectrum().size());
    plans.to_half_spectrum(dtype_of<T>(), grid.times(2), psfs.data(), spectra.data());
    expect_adjoint(operators::convolution<T>(plans, grid, {spectra.data(), 2, 1}), Field::real);
  };
  check(0.0F);
  check(0.0);
}

TEST_F(OperatorOnCuda, ConvolutionsByLinesAreThoseByCufft) {
  for (const Volumes& grid :
       {Volumes{4, 1, 9, 4}, Volumes{2, 6, 35, 90, 3}, Volumes{2, 2, 560, 14, 3},
        Volumes{2, 1, 3, 3780}, Volumes{2, 147, 2, 512, 3}, Volumes{2, 160, 50, 20, 3}}) {
    ASSERT_TRUE(LineConvolution::takes(grid));
    std::vector<float> psfs = normal_values<float>(grid.times(2).size(), 5);
    for (float& value : psfs) value /= std::sqrt(static_cast<float>(grid.voxels()));
    const DeviceBuffer<Complex64> spectra(grid.times(2).half_spectrum().size());
    plans.to_half_spectrum(DType::float32, grid.times(2), DeviceBuffer(psfs).data(),
                           spectra.data());
    const LineConvolution lines(grid, {spectra.data(), 2, 1});
    const auto filter = [&](bool conjugate) {
      return [&, conjugate](const float* in, float* out) {
        lines.transform_rows(in);
        lines.filter(grid, conjugate, grid);
        lines.restore_rows(out);
      };
    };
    const LinearOperator<float> own{grid.size(), grid.size(), filter(false), filter(true)};
    expect_same_map(own, operators::convolution<float>(plans, grid, {spectra.data(), 2, 1}));
    expect_adjoint(own, Field::real);
  }
  EXPECT_FALSE(LineConvolution::takes({1, 1, 22, 16}));
}

TEST_F(OperatorOnCuda, Wavelets) {
  for (const Volumes shape : {Volumes{2, 1, 9, 14}, Volumes{1, 3, 6, 7, 3}}) {
    for (const int step : {1, 4}) {
      expect_adjoint(operators::haar_wavelets(shape, step), Field::complex);
      expect_isometry(operators::haar_wavelets(shape, step));
    }
  }
}

TEST_F(OperatorOnCuda, DenseMatrices) {
  const DeviceBuffer entries(normal_values<float>(Index{2} * 70 * 45, 6));
  const DeviceBuffer factors(normal_values<double>(45, 7));
  for (const auto& [type, parts] : {std::pair(DType::float32, 1), std::pair(DType::float32, 2),
                                    std::pair(DType::complex64, 2)}) {
    const DeviceMatrix matrix{70, 45, entries.data(), type, parts};
    const Field field = parts == 2 ? Field::complex : Field::real;
    const LinearOperator<double> whole = operators::matrix(matrix, {0, 70});
    const LinearOperator<double> scaling = operators::diagonal(factors.data(), 45, parts);
    for (const auto& a :
         {whole, operators::matrix(matrix, {13, 50}), scaling, operators::damped(whole, 0.7),
          operators::block_diagonal(operators::compose<double>({whole, scaling}), 3)})
      expect_adjoint(a, field);
  }
}

TEST_F(OperatorOnCuda, MatricesWithLongRowsOrColumns) {
  const DeviceBuffer entries(normal_values<float>(Index{2} * 3 * 4501, 6));
  for (const auto& [rows, columns] : {std::pair(3, 4501), std::pair(4501, 3)}) {
    expect_adjoint(operators::matrix({rows, columns, entries.data(), DType::float32, 1}, {1, rows}),
                   Field::real);
    expect_adjoint(
        operators::matrix({rows, columns, entries.data(), DType::complex64, 2}, {0, rows}),
        Field::complex);
  }
}

TEST_F(OperatorOnCuda, SparseMatrices) {
  // [1 0 2; 0 0 0; 3 4 0; 0 0 5], by rows and then by columns.
  const DeviceBuffer entries(std::vector<double>{1, 2, 3, 4, 5, 1, 3, 4, 2, 5});
  const DeviceBuffer indices(std::vector<std::int32_t>{0, 2, 0, 1, 2, 0, 2, 2, 0, 3});
  const DeviceBuffer row_starts(std::vector<std::int64_t>{0, 2, 2, 4, 5});
  const DeviceBuffer column_starts(std::vector<std::int64_t>{0, 2, 3, 5});
  const DeviceMatrix matrix{4,
                            3,
                            entries.data(),
                            DType::float64,
                            1,
                            5,
                            indices.data(),
                            row_starts.data(),
                            column_starts.data()};
  for (const Range rows : {Range{0, 4}, Range{1, 3}})
    expect_adjoint(operators::matrix(matrix, rows), Field::real);
  EXPECT_THAT(applied(operators::matrix(matrix, {0, 4}), {1, 10, 100}),
              testing::ElementsAre(201, 0, 43, 500));
}

TEST(Composition, RefusesSizesThatDoNotMatch) {
  const LinearOperator<float> gradient = operators::gradient<float>({1, 1, 4, 4});
  EXPECT_THROW(operators::compose<float>({gradient, gradient}), std::invalid_argument);
}

}  // namespace
}  // namespace lockstep::gpu
