// This file makes axes of the counters of an ISMRMRD file's readouts.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/io/formats/ismrmrd.hpp"

namespace lockstep::io::ismrmrd {
namespace {

using Counter = std::uint16_t Acquisition::Counters::*;

double height_of(const Acquisition& head, const Acquisition& first) {
  return std::inner_product(head.position.begin(), head.position.end(),
                            first.slice_direction.begin(), 0.0);
}

/// The distance from each slice to the next, or 0 if it varies.
double slice_spacing(const Acquisitions& lines, const std::map<Index, Index>& indices) {
  Numbers heights(indices.size());
  for (const Acquisition& head : lines)
    heights[indices.at(head.counters.slice)] = height_of(head, lines[0]);
  const double mean = (heights.back() - heights.front()) / static_cast<double>(heights.size() - 1);
  const auto is_uneven = [&](double below, double above) {
    return !(std::abs(above - below - mean) < 0.01 * mean);
  };
  return std::ranges::adjacent_find(heights, is_uneven) == heights.end() ? mean : 0;
}

/// The index along its axis of each value of a counter. Slices are numbered as they were measured,
/// often interleaved, so they are put in the order of their positions.
std::map<Index, Index> indices_of_counter(const Acquisitions& lines, Counter counter) {
  std::map<Index, double> places;
  for (const Acquisition& head : lines) {
    const double height = height_of(head, lines[0]);
    const bool placed = counter == &Acquisition::Counters::slice && std::isfinite(height);
    places.emplace(head.counters.*counter, placed ? height : 0);
  }
  std::set<std::pair<double, Index>> ordered;
  for (const auto& [value, place] : places) ordered.emplace(place, value);
  std::map<Index, Index> indices;
  for (const auto& [place, value] : ordered) indices.emplace(value, std::ssize(indices));
  return indices;
}

}  // namespace

CountedAxes counted_axes(const Acquisitions& lines) {
  using Counters = Acquisition::Counters;
  CountedAxes made{{}, std::vector<Shape>(lines.size())};
  const bool cine = indices_of_counter(lines, &Counters::phase).size() > 1;
  for (const auto& [name, counter] : {std::pair("slice", &Counters::slice),
                                      {"echo", &Counters::contrast},
                                      {"set", &Counters::set},
                                      {cine ? "repetition" : "t", &Counters::repetition},
                                      {"t", &Counters::phase}}) {
    const std::map<Index, Index> indices = indices_of_counter(lines, counter);
    if (indices.size() == 1) continue;
    made.axes.push_back({name, std::ssize(indices),
                         counter == &Counters::slice ? slice_spacing(lines, indices) : 0});
    for (std::size_t i = 0; i < lines.size(); ++i)
      made.places[i].push_back(indices.at(lines[i].counters.*counter));
  }
  return made;
}

}  // namespace lockstep::io::ismrmrd
