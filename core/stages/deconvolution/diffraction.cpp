// The vectorial PSF of Richards and Wolf (1959), focused through one interface between the
// immersion medium and the sample as by Torok, Varga, Laczik and Booker (1995). The light is
// unpolarised, or its emitters turn freely, so the PSF is the same all around the axis.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/base/parallel.hpp"
#include "core/stages/deconvolution/optics.hpp"

namespace lockstep::deconvolution {
namespace {

using std::numbers::pi;

/// The half-angle of the light in the immersion medium. Rays beyond the critical angle do not
/// count.
double half_angle(const Optics& optics) {
  return std::asin(std::min(optics.aperture, optics.medium) / optics.immersion);
}

/// The distances from the focus to the first dark place: along z, and across.
double axial_unit(const Optics& optics) {
  return optics.wavelength() / (optics.immersion * (1 - std::cos(half_angle(optics))));
}

double lateral_unit(const Optics& optics) { return 0.61 * optics.wavelength() / optics.aperture; }

/// Samples of a function of the distance from the axis, at multiples of `step`.
struct RadialProfile {
  double step;
  Numbers values;

  [[nodiscard]] double operator()(double radius) const {
    const auto below = static_cast<std::size_t>(radius / step);
    if (below + 1 >= values.size()) return 0;
    return std::lerp(values[below], values[below + 1], radius / step - static_cast<double>(below));
  }
};

/// The three diffraction integrals at one wavelength, as sums over cones of rays.
class Focus {
 public:
  /// It serves out to `axial` from the focus, and to `lateral` from the axis.
  Focus(const Optics& optics, double wavelength, double axial, double lateral)
      : step_(wavelength / optics.aperture / 32),
        radii_(static_cast<Index>(lateral / step_) + 2),
        wavenumber_(2 * pi / wavelength) {
    const double n1 = optics.immersion;
    const double n2 = optics.medium;
    const double depth = n1 == n2 ? 0 : optics.depth;
    const double widest = half_angle(optics);
    const double path =
        optics.aperture * lateral + n1 * (1 - std::cos(widest)) * (axial + std::abs(depth));
    const Index count = 64 + static_cast<Index>(2 * wavenumber_ * path);
    for (Index i = 0; i < count; ++i) {
      const double angle = widest * (static_cast<double>(i) + 0.5) / static_cast<double>(count);
      const double cos1 = std::cos(angle);
      const double sin2 = n1 * std::sin(angle) / n2;
      const double cos2 = std::sqrt(1 - sin2 * sin2);
      // Fresnel's coefficients, with the aplanatic factor and the cone's share of the pupil.
      const double share = std::sqrt(cos1) * std::sin(angle) * 2 * n1 * cos1;
      const double s = share / (n1 * cos1 + n2 * cos2);
      const double p = share / (n2 * cos1 + n1 * cos2);
      rays_.push_back(
          {n2 * sin2, n1 * cos1, depth * n2 * cos2, {s + p * cos2, p * sin2, s - p * cos2}});
    }
    find_focus(2 * std::max(1.0, n1 / n2) * depth, axial_unit(optics) / 16);
  }

  /// The intensity |I0|^2 + 2 |I1|^2 + |I2|^2 in planes at those distances from the best focus.
  [[nodiscard]] std::vector<RadialProfile> planes(const Numbers& heights,
                                                  const Monitor& monitor) const {
    std::vector<std::complex<float>> waves;
    for (const double height : heights) {
      for (const Ray& ray : rays_) waves.emplace_back(wave(ray, focus_ + height));
    }
    std::vector<RadialProfile> result(heights.size(), {step_, Numbers(radii_)});
    parallel_for(radii_, monitor, [&](Index r) {
      std::vector<std::array<double, 3>> terms;
      for (const Ray& ray : rays_) {
        const double x = wavenumber_ * ray.across * step_ * static_cast<double>(r);
        terms.push_back(
            {ray.weights[0] * j0(x), ray.weights[1] * j1(x), ray.weights[2] * jn(2, x)});
      }
      for (std::size_t z = 0; z < heights.size(); ++z) {
        std::array<std::complex<double>, 3> sums{};
        for (std::size_t i = 0; i < terms.size(); ++i) {
          const std::complex<double> own = waves[z * terms.size() + i];
          for (const int order : {0, 1, 2}) sums[order] += terms[i][order] * own;
        }
        result[z].values[r] = std::norm(sums[0]) + 2 * std::norm(sums[1]) + std::norm(sums[2]);
      }
    });
    return result;
  }

 private:
  struct Ray {
    double across;     ///< n sin(angle), which is the same in both media.
    double along;      ///< n cos(angle) in the immersion medium.
    double in_sample;  ///< The optical path from the coverslip to the point's depth.
    std::array<double, 3> weights;
  };

  [[nodiscard]] std::complex<double> wave(const Ray& ray, double stage) const {
    return std::polar(1.0, wavenumber_ * (ray.in_sample - stage * ray.along));
  }

  /// Finds the stage's position, between 0 and `furthest`, at which the axis is brightest.
  void find_focus(double furthest, double step) {
    double brightest = 0;
    for (Index i = 0; i <= static_cast<Index>(std::abs(furthest) / step); ++i) {
      const double stage = std::copysign(static_cast<double>(i) * step, furthest);
      std::complex<double> sum;
      for (const Ray& ray : rays_) sum += ray.weights[0] * wave(ray, stage);
      if (std::norm(sum) > brightest)
        std::tie(brightest, focus_) = std::pair(std::norm(sum), stage);
    }
  }

  double step_;
  Index radii_;
  double wavenumber_;
  std::vector<Ray> rays_;
  double focus_ = 0;
};

/// The mean of a profile over a disc whose middle is `offset` from the axis.
double mean_over_disc(const RadialProfile& profile, double offset, double radius) {
  const Index rings = 1 + static_cast<Index>(radius / profile.step / 2);
  double sum = 0;
  double points = 0;
  for (Index ring = 0; ring < rings; ++ring) {
    const double from_middle =
        radius * (static_cast<double>(ring) + 0.5) / static_cast<double>(rings);
    // Half of each ring will do, with points in proportion to its area.
    const Index count = 2 * (2 * ring + 1);
    for (Index i = 0; i < count; ++i, ++points) {
      const double angle = pi * (static_cast<double>(i) + 0.5) / static_cast<double>(count);
      sum += profile(std::abs(offset + std::polar(from_middle, angle)));
    }
  }
  return sum / points;
}

std::vector<RadialProfile> intensity(const Optics& optics, const Numbers& heights, double lateral,
                                     const Monitor& monitor) {
  const auto planes = [&](double wavelength, double further) {
    return Focus(optics, wavelength, heights.back(), lateral + further).planes(heights, monitor);
  };
  if (optics.microscope == "widefield") return planes(optics.emission, 0);
  std::vector<RadialProfile> lit = planes(optics.excitation, 0);
  const bool confocal = optics.microscope == "confocal";
  const double pinhole = confocal ? optics.pinhole * lateral_unit(optics) : 0;
  const std::vector<RadialProfile> seen = confocal ? planes(optics.emission, pinhole) : lit;
  parallel_for(std::ssize(lit), monitor, [&](Index z) {
    for (std::size_t r = 0; r < lit[z].values.size(); ++r)
      lit[z].values[r] *= mean_over_disc(seen[z], lit[z].step * static_cast<double>(r), pinhole);
  });
  return lit;
}

/// Evenly spread positions within each of `count` voxels, at most `finest` apart, from the middle.
Numbers positions_within(Index count, double size, double finest) {
  const Index parts = std::max<Index>(1, static_cast<Index>(std::ceil(size / finest)));
  Numbers positions(count * parts);
  for (Index i = 0; i < count * parts; ++i)
    positions[i] =
        size * static_cast<double>(2 * i + 1 - count * parts) / static_cast<double>(2 * parts);
  return positions;
}

}  // namespace

std::array<double, 2> psf_reach(const Optics& optics) {
  // Rays of different angles focus at different heights if the two indices differ.
  const double aberration = std::abs(optics.depth * (optics.immersion / optics.medium - 1));
  const double units = optics.microscope == "widefield"  ? 12
                       : optics.microscope == "confocal" ? 3 + 2 * optics.pinhole
                                                         : 3;
  return {
      units * axial_unit(optics) + aberration,
      (optics.microscope == "widefield" ? 3 : 1.5) * units * lateral_unit(optics) + aberration / 2};
}

void draw_psf(const Optics& optics, const Volumes& shape, const VoxelSize& voxel,
              std::span<float> psf, const Monitor& monitor) {
  const Numbers heights = positions_within(shape.depth, voxel[0], axial_unit(optics) / 6);
  const Numbers down = positions_within(shape.height, voxel[1], lateral_unit(optics) / 8);
  const Numbers across = positions_within(shape.width, voxel[2], lateral_unit(optics) / 8);
  const std::vector<RadialProfile> planes =
      intensity(optics, heights, 1.01 * std::hypot(down.back(), across.back()), monitor);
  const auto within = [](const auto& all, Index count, Index voxel_index) {
    const std::size_t parts = all.size() / count;
    return std::span(all).subspan(voxel_index * parts, parts);
  };
  parallel_for(shape.depth, monitor, [&](Index z) {
    RadialProfile slice{planes[0].step, Numbers(planes[0].values.size())};
    for (const RadialProfile& plane : within(planes, shape.depth, z))
      std::ranges::transform(slice.values, plane.values, slice.values.begin(), std::plus());
    const std::span<float> image = psf.subspan(z * shape.height * shape.width);
    for (Index y = 0; y <= shape.height / 2; ++y) {
      for (Index x = 0; x <= shape.width / 2; ++x) {
        double sum = 0;
        for (const double v : within(down, shape.height, y)) {
          for (const double u : within(across, shape.width, x))
            sum += slice(std::sqrt(u * u + v * v));
        }
        for (const Index row : {y, shape.height - 1 - y}) {
          for (const Index column : {x, shape.width - 1 - x})
            image[row * shape.width + column] = static_cast<float>(sum);
        }
      }
    }
  });
  const float peak = std::ranges::max(psf);
  for (float& value : psf) value /= peak;
}

}  // namespace lockstep::deconvolution
