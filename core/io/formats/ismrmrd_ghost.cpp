// The lines of an echo-planar scan that are read backwards differ from the others by a phase that
// is linear in x, which makes a ghost half the field of view away. Navigators, which have no phase
// encoding, measure it (Ahn and Cho 1987, IEEE Trans. Med. Imaging 6, 32).

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/io/formats/ismrmrd.hpp"

namespace lockstep::io::ismrmrd {
namespace {

using Profile = std::vector<std::complex<double>>;

/// The phase that position x, counted from the middle, has at k in a line of that length.
std::complex<double> fourier_phase(Index x, Index k, Index length) {
  return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>((x - length / 2) * k % length) /
                             static_cast<double>(length));
}

/// The forward navigators' profile along x times the conjugate of the reversed ones', over all
/// coils.
Profile cross_profile(const AcquisitionTable& table, const Acquisitions& group) {
  const Index length = group[0].kept_samples();
  std::array<Profile, 2> sums;
  sums.fill(Profile(group[0].coils * length));
  table.read("data", group, {}, [&](std::size_t i, std::span<const float> data) {
    const bool reversed = group[i].has(Flag::reverse);
    Profile& sum = sums[reversed ? 1 : 0];
    for (std::size_t at = 0;
         const std::complex<float> value : kept_samples(group[i], reversed, data))
      sum[at++] += value;
    return true;
  });
  Profile cross(length);
  Profile phases(length);
  for (Index x = 0; x < length; ++x) {
    for (Index k = 0; k < length; ++k) phases[k] = fourier_phase(x, k, length);
    for (Index coil = 0; coil < group[0].coils; ++coil) {
      const auto profile = [&](const Profile& sum) {
        return std::inner_product(phases.begin(), phases.end(), sum.begin() + coil * length,
                                  std::complex<double>());
      };
      cross[x] += profile(sums[0]) * std::conj(profile(sums[1]));
    }
  }
  return cross;
}

/// The circular convolution along k that gives a reversed line the phase of the others. It is empty
/// if the navigators show no linear phase, as when they all go one way or hold only noise.
Samples ghost_kernel(const Profile& cross) {
  constexpr double least_coherence = 0.7;
  const Index length = std::ssize(cross);
  std::complex<double> turn;
  for (Index x = 1; x < length; ++x) turn += cross[x] * std::conj(cross[x - 1]);
  const auto ramp = [&](Index x) {
    return std::polar(1.0, std::arg(turn) * static_cast<double>(x));
  };
  std::complex<double> level;
  double size = 0;
  for (Index x = 0; x < length; ++x) {
    level += cross[x] * std::conj(ramp(x));
    size += std::abs(cross[x]);
  }
  if (!(std::abs(level) > least_coherence * size)) return {};
  Samples kernel(length);
  for (Index k = 0; k < length; ++k) {
    std::complex<double> sum;
    for (Index x = 0; x < length; ++x) sum += ramp(x) * std::conj(fourier_phase(x, k, length));
    kernel[k] = sum * level / std::abs(level) / static_cast<double>(length);
  }
  return kernel;
}

}  // namespace

void GhostCorrection::apply(const Acquisition& head, Samples& samples) {
  const Index length = head.kept_samples();
  const auto serves = [&](const Acquisition& navigator) {
    return navigator.counters.slice == head.counters.slice && navigator.coils == head.coils &&
           navigator.kept_samples() == length;
  };
  const auto after = std::ranges::lower_bound(navigators_, head.number, {}, &Acquisition::number);
  auto navigator = std::find_if(std::reverse_iterator(after), navigators_.rend(), serves);
  if (navigator == navigators_.rend()) return;
  const auto [known, is_new] = kernels_.try_emplace(navigator->number);
  if (is_new) {
    Acquisitions group{*navigator};
    while (++navigator != navigators_.rend() && serves(*navigator) &&
           navigator->number + 1 == group.back().number)
      group.push_back(*navigator);
    known->second = ghost_kernel(cross_profile(table_, group));
  }
  const Samples& kernel = known->second;
  if (kernel.empty()) return;
  const Samples given = std::exchange(samples, Samples(samples.size()));
  for (Index first = 0; first < std::ssize(given); first += length) {
    for (Index k = 0; k < length; ++k) {
      for (Index from = 0; from < length; ++from)
        samples[first + k] += kernel[k - from + (k < from ? length : 0)] * given[first + from];
    }
  }
}

}  // namespace lockstep::io::ismrmrd
