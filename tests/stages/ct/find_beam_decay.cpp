#include <cmath>

#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

void follows_the_beam_only_in_air(Backend& backend) {
  const ArraySpec spec = scan_spec(even_angles(120), 3, 128);
  const Array noise = random_array(spec, 2, -0.004, 0.004);
  const auto decay = [](Index view) {
    return 0.002 * static_cast<double>(view) + 0.02 * std::sin(view);
  };
  const auto found = [&](const std::vector<Disc>& discs, double strength) {
    const Array clean = project_discs(spec, 65.3, discs);
    return applied(backend, "find_beam_decay", array_from(spec, [&](Index i) {
                     return clean.at(i) + noise.at(i) + strength * decay(i / 384);
                   }));
  };
  EXPECT_THAT(found(rod, 1), near(values_of(array_from(image_spec({120}), decay)), 0.002));
  EXPECT_THAT(found(rod, 0), testing::Each(0));
  EXPECT_THAT(found({{0, 0, 90, 0.0005}}, 0), testing::Each(0));
  EXPECT_THAT(found({{0, 0, 20, 0.01}, {55, 0, 15, 0.01}}, 0), testing::Each(0));
}

const Registration find_beam_decay_suite(drawn("find_beam_decay", follows_the_beam_only_in_air));

}  // namespace
}  // namespace lockstep::test
