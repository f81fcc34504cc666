#include "core/stages/catalog.hpp"
#include "core/stages/examples/families.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"

namespace lockstep::selftest {
namespace {

Array any_scan(Draw& draw) {
  const Index columns = draw.size(200);
  const Index rows = draw.depth(3);
  return draw.array(ct::scan_spec(ct::even_angles(draw.size(90)), rows, columns));
}

Example raw_scan(Draw& draw) {
  const Array frames = any_scan(draw);
  const ArraySpec spec{
      .axes = {{"frame", draw.size(20)}, frames.spec().axes[1], frames.spec().axes[2]}};
  const double unit = draw.scale();
  return {{{"input", frames},
           {"flats", draw.plain(spec, 0.6 * unit, unit)},
           {"darks", draw.plain(spec, 0, 0.05 * unit)}},
          {}};
}

/// A search needs something to find: discs, with the case's values as noise on them.
Example discs(Draw& draw) {
  const Index columns = 60 + draw.size(200);
  const auto width = static_cast<double>(columns);
  const Index rows = draw.depth(3);
  const ArraySpec spec = ct::scan_spec(ct::even_angles(40 + draw.size(100)), rows, columns);
  const Array clean =
      ct::project_discs(spec, width * draw.real(0.45, 0.55),
                        {{0, 2, 0.3 * width, 1}, {0.1 * width, 0, 0.08 * width, 2}});
  const Array noise = draw.array(spec);
  const double unit = draw.values == Draw::Values::all_decades ? 1e12 : draw.scale();
  return {{{"input",
            array_from(noise.spec(),
                       [&](Index i) { return clean.at(i) / width * unit + 0.02 * noise.at(i); })}},
          {}};
}

Example filtering(Draw& draw) {
  return {{{"input", any_scan(draw)}},
          {{"window", draw.one_of(find_stage("fbp_filter").parameters[0].choices)}}};
}

}  // namespace

Examples tomography_examples() {
  return {
      {"flat_field", raw_scan},
      {"minus_log",
       [](Draw& draw) { return Example{{{"input", draw.images()}}, {{"floor", 1e-20}}}; }},
      {"remove_stripes",
       [](Draw& draw) { return Example{{{"input", any_scan(draw)}}, {{"size", draw.window}}}; }},
      {"find_center", discs},
      {"fbp_filter", filtering},
      {"backproject", [](Draw& draw) { return Example{{{"input", any_scan(draw)}}, {}}; }}};
}

}  // namespace lockstep::selftest
