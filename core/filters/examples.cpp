#include "core/filters/border.hpp"
#include "core/selftest/families.hpp"

namespace lockstep::selftest {
namespace {

Example outliers(Draw& draw) {
  return {{{"input", draw.images()}}, {{"threshold", 0.2 * draw.scale()}, {"size", draw.window}}};
}

Example median(Draw& draw) {
  return {{{"input", draw.images()}}, {{"size", draw.window}, {"border", any_border(draw)}}};
}

Example gaussian(Draw& draw) {
  return {{{"input", draw.images()}}, {{"sigma", draw.real(0.5, 4)}, {"border", any_border(draw)}}};
}

}  // namespace

std::string any_border(Draw& draw) {
  return draw.one_of({filters::border_names.begin(), filters::border_names.end()});
}

Examples filter_examples() {
  return {{"remove_outliers", outliers}, {"median", median}, {"gaussian", gaussian}};
}

}  // namespace lockstep::selftest
