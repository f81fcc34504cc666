#include "tests/stages/ct/fdk.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

void fans_give_the_attenuation(Backend& backend) {
  struct Sweep {
    std::vector<double> degrees;
    double center;
    const char* detector;
  };
  for (const auto& [degrees, center, detector] : {Sweep{even_angles(200, 360), 33.2, "centred"},
                                                  {even_angles(130, 215), 31.5, "centred"},
                                                  {even_angles(130, -215), 31.5, "centred"},
                                                  {even_angles(200, 360), 7.3, "offset"},
                                                  {even_angles(200, 360), 55.0, "offset"}}) {
    ArraySpec scan = beam_spec("fan", degrees, 1, 64);
    scan.attributes.set(attribute::center, center);
    const Array image = through_fdk(backend, scan, {{"detector", detector}}, {{"size", Index{40}}});
    EXPECT_LT(smooth_error(image, ellipsoids_on(image.spec(), true)), 0.01)
        << degrees.back() << " " << center;
  }
}

const Registration fdk_filter_suite(drawn("fdk_filter", fans_give_the_attenuation));

}  // namespace
}  // namespace lockstep::test
