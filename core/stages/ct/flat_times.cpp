// Works out when flats were taken, among the views of their scan.

#include <algorithm>

#include "core/stages/ct/scan_spec.hpp"

namespace lockstep::ct {

std::vector<Range> flat_runs(const ArraySpec& flats) {
  const Index frames = flats.size() / (flats.extent(-2) * flats.extent(-1));
  const Numbers& times = flats.attributes[attribute::views_before];
  if (std::ssize(times) != frames || !std::ranges::is_sorted(times)) return {{0, frames}};
  std::vector<Range> runs;
  for (Index frame = 0; frame < frames; ++frame) {
    if (frame == 0 || times[frame] != times[frame - 1]) runs.push_back({frame, frame});
    ++runs.back().to;
  }
  return runs;
}

Numbers places_among_flats(const ArraySpec& scan, const ArraySpec& flats) {
  const std::vector<Range> runs = flat_runs(flats);
  const Numbers& views = scan.attributes[attribute::views_before];
  const Numbers& times = flats.attributes[attribute::views_before];
  const Index frames = scan.size() / (scan.extent(-2) * scan.extent(-1));
  Numbers places(frames, static_cast<double>(runs.size() - 1) / 2);
  for (Index view = 0; runs.size() > 1 && std::ssize(views) == frames && view < frames; ++view) {
    places[view] = 0;
    for (std::size_t run = 1; run < runs.size(); ++run) {
      const double from = times[runs[run - 1].from];
      places[view] +=
          std::clamp((views[view] + 0.5 - from) / (times[runs[run].from] - from), 0.0, 1.0);
    }
  }
  return places;
}

}  // namespace lockstep::ct
