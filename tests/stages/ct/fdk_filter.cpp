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
    for (ArraySpec scan :
         {beam_spec("fan", degrees, 1, 64), curved(beam_spec("fan", degrees, 1, 64))}) {
      scan.attributes.set(attribute::center, center);
      const Array image =
          through_fdk(backend, scan, {{"detector", detector}}, {{"size", Index{40}}});
      EXPECT_LT(smooth_error(image, ellipsoids_on(image.spec(), true)), 0.01)
          << degrees.back() << " " << center << " " << scan.attributes[attribute::detector_shape];
    }
  }
}

/// So wide a fan shows the terms in which a curved detector's weights and ramp differ.
void wide_arcs_give_the_attenuation(Backend& backend) {
  for (const auto& [span, center, detector] :
       {std::tuple(360.0, 33.2, "centred"), {250.0, 31.5, "centred"}, {360.0, 7.3, "offset"}}) {
    ArraySpec scan = wide_arc("fan", even_angles(240, span), 1, 64);
    scan.attributes.set(attribute::center, center);
    const Array image = through_fdk(backend, scan, {{"detector", detector}}, {{"size", Index{40}}});
    EXPECT_LT(smooth_error(image, ellipsoids_on(image.spec(), true)), 0.01)
        << span << " " << center;
  }
}

std::vector<Case> wide_arcs() {
  const Array scan = random_array(wide_arc("cone", even_angles(9, 330), 7, 151), 3, -1, 1);
  return {{"an arc of 134 degrees", {{"input", scan}}, {{"padding", "edge"}}}};
}

const Registration fdk_filter_suite({"fdk_filter",
                                     [] { return drawn_cases("fdk_filter", wide_arcs); },
                                     {{"fans", fans_give_the_attenuation},
                                      {"wide arcs", wide_arcs_give_the_attenuation}}});

}  // namespace
}  // namespace lockstep::test
