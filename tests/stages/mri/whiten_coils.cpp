#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

/// Noise that is whitened by itself has equal, uncorrelated coils, of its mean variance.
void noise_becomes_white(Backend& backend) {
  constexpr Index coils = 6;
  constexpr Index count = 6000;
  const ComplexValues white = complex_values(complex_noise({{"coil", coils}, {"x", count}}, 1));
  const Array noise =
      array_from({DType::complex64, {{"coil", coils}, {"x", count}}, {}}, [&](Index i) {
        const Index coil = i / 2 / count;
        const auto value = static_cast<double>(1 + coil) * white[i / 2] +
                           std::polar(2.0, static_cast<double>(coil)) * white[i / 2 % count];
        return i % 2 == 0 ? value.real() : value.imag();
      });
  double variance = 0;
  for (const auto value : complex_values(noise)) variance += std::norm(value) / (coils * count);
  const ComplexValues found = complex_values(
      run_stage(backend, "whiten_coils", {{"input", noise}, {"noise", noise}}).outputs[0]);
  for (Index pair = 0; pair < coils * coils; ++pair) {
    std::complex<double> sum;
    for (Index i = 0; i < count; ++i)
      sum += found[pair / coils * count + i] * std::conj(found[pair % coils * count + i]);
    EXPECT_LT(std::abs(sum / (count * variance) - (pair % (coils + 1) == 0 ? 1.0 : 0.0)), 1e-4);
  }
  for (const Arrays& inputs :
       {Arrays{{"input", noise}}, Arrays{{"input", noise}, {"noise", Array(noise.spec())}}})
    EXPECT_EQ(values_of(run_stage(backend, "whiten_coils", inputs).outputs[0]), values_of(noise));
}

const Registration whiten_coils_suite(drawn("whiten_coils", noise_becomes_white));

}  // namespace
}  // namespace lockstep::test
