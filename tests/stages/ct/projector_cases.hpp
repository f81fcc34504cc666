#pragma once

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/stages/ct/geometry.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {

/// The vectors of a helical cone scan, or of laminography. The detector is tilted in both.
inline Array helix(Index views, bool cone) {
  std::vector<double> numbers;
  for (Index view = 0; view < views; ++view) {
    const double c = std::cos(0.9 * static_cast<double>(view)),
                 s = std::sin(0.9 * static_cast<double>(view));
    const double z = 3 * static_cast<double>(view % 9 - 4);
    const double lean = cone ? 0.2 : 1.5 * c;
    numbers.insert(numbers.end(), {40 * s, 40 * c, cone ? z : 40 * lean, -20 * s, -20 * c,
                                   cone ? z : -20 * lean, c, -s, 0.1, -lean * s, -lean * c, 1.3});
  }
  return array_of({views, 12}, numbers, DType::float64);
}

inline std::vector<Case> curved_scans(const std::string& beam) {
  std::vector<Case> cases;
  const auto add = [&](const char* label, const ArraySpec& scan, const ParameterValues& placing) {
    cases.push_back({fmt::format("a curved {} {}", beam, label),
                     {{"input", random_array(curved(scan), 4, -1, 1)}},
                     placing});
  };
  const std::vector<double> eighths = even_angles(8, 360);
  add("at 0, 45 and 90", beam_spec(beam, eighths, 37, 21), {});
  add("with large voxels", beam_spec(beam, eighths, 5, 41), {{"voxel", 1.3}, {"size", Index{7}}});
  add("with small voxels", beam_spec(beam, {10, 100}, 9, 15), {{"voxel", 0.04}, {"x", 0.6}});
  add("on 4,201 columns", beam_spec(beam, {0, 33, 90}, 2, 4201),
      {{"size", Index{40}}, {"x", 500.0}});
  add("of 107 degrees", wide_arc(beam, even_angles(7, 360), 19, 121),
      {{"size", Index{35}}, {"voxel", 0.5}, {"center", 52.4}});
  add("of 101 rows", beam_spec(beam, even_angles(5, 360), 101, 29), {{"size", Index{9}}});
  return cases;
}

inline std::vector<Case> awkward_scans() {
  const auto noisy = [](const ArraySpec& spec) {
    return Arrays{{"input", random_array(spec, 4, -1, 1)}};
  };
  const std::vector<double> eighths = even_angles(8, 360);
  std::vector<Case> cases;
  for (const char* beam : {"parallel", "fan", "cone"}) {
    cases.push_back(
        {std::string(beam) + " at 0, 45 and 90", noisy(beam_spec(beam, eighths, 37, 21)), {}});
    cases.push_back({std::string(beam) + " with large voxels",
                     noisy(beam_spec(beam, eighths, 5, 41)),
                     {{"voxel", 1.3}, {"size", Index{7}}}});
    cases.push_back({std::string(beam) + " from 4,099 views",
                     noisy(beam_spec(beam, even_angles(4099, 360), 2, 5)),
                     {{"voxel", 0.2}}});
    cases.push_back({std::string(beam) + " on 4,201 columns",
                     noisy(beam_spec(beam, {0, 33, 90}, 2, 4201)),
                     {{"size", Index{40}}, {"x", 500.0}}});
  }
  cases.push_back(
      {"NaN", {{"input", with_values(cases[0].inputs.at("input"), {{3, nan}, {900, inf}})}}, {}});
  for (const char* beam : {"fan", "cone"}) {
    const std::vector<Case> arcs = curved_scans(beam);
    cases.insert(cases.end(), arcs.begin(), arcs.end());
    cases.push_back(
        {"NaN", {{"input", with_values(arcs[0].inputs.at("input"), {{3, nan}, {900, inf}})}}, {}});
  }
  return cases;
}

inline std::vector<Case> with_vectors() {
  std::vector<Case> cases = awkward_scans();
  for (const bool cone : {true, false}) {
    ArraySpec scan = scan_spec(even_angles(11), 14, 19);
    scan.attributes = {{"geometry", cone ? "cone" : "parallel"}};
    cases.push_back({cone ? "a helix" : "laminography",
                     {{"input", random_array(scan, 6, -1, 1)}, {"vectors", helix(11, cone)}},
                     {{"voxel", 0.8}}});
  }
  // Between two slices there is at most one row, one or two, and more than two.
  for (const double voxel : {0.2, 0.47, 0.7}) {
    const ArraySpec tall = beam_spec("cone", even_angles(7, 360), 131, 41);
    cases.push_back({fmt::format("a tall cone with voxels of {}", voxel),
                     {{"input", random_array(tall, 7, -1, 1)}},
                     {{"voxel", voxel}, {"size", Index{17}}}});
  }
  cases.push_back(
      {"a cone of two whole blocks of rows",
       {{"input", random_array(beam_spec("cone", even_angles(3, 360), 250, 150), 7, -1, 1)}},
       {{"voxel", 0.25}, {"size", Index{17}}, {"slices", Index{256}}}});
  // A slab's shadow lies in the first, the middle or the last of a warp's groups of rows.
  for (const double z : {-20.0, -3.0, 9.0, 24.0}) {
    const ArraySpec tall = beam_spec("cone", even_angles(3, 360), 131, 41);
    cases.push_back({fmt::format("a slab at {}", z),
                     {{"input", random_array(tall, 7, -1, 1)}},
                     {{"voxel", 0.47}, {"size", Index{41}}, {"slices", Index{20}}, {"z", z}}});
  }
  ArraySpec tilted = beam_spec("cone", even_angles(9, 360), 23, 41);
  tilted.attributes.set(attribute::tilt, 7);
  for (const double voxel : {0.2, 0.47, 1.1})
    cases.push_back({fmt::format("a tilted cone with voxels of {}", voxel),
                     {{"input", random_array(tilted, 7, -1, 1)}},
                     {{"voxel", voxel}, {"size", Index{19}}}});
  cases.push_back(
      {"a cone of several blocks",
       {{"input", random_array(beam_spec("cone", even_angles(13, 360), 70, 141), 7, -1, 1)}},
       {{"size", Index{35}}, {"x", 9.0}}});
  for (const char* beam : {"parallel", "fan"})
    cases.push_back(
        {std::string(beam) + " on many small slices",
         {{"input", random_array(beam_spec(beam, even_angles(5, 360), 103, 9), 7, -1, 1)}},
         {}});
  cases.push_back(
      {"rays for four warps",
       {{"input", random_array(beam_spec("cone", even_angles(5, 360), 101, 9), 7, -1, 1)}},
       {{"z", 4.0}}});
  cases.push_back(
      {"the Fourier pair",
       {{"input", random_array(beam_spec("parallel", even_angles(13, 360), 5, 75), 7, -1, 1)}},
       {{"projector", "fourier"}, {"center", 30.2}, {"x", 1.3}}});
  ArraySpec flipped = scan_spec(even_angles(2), 71, 19);
  flipped.attributes = {{"geometry", "cone"}};
  const Array downwards = array_of({2, 12}, {0,  60, 0, 0,   -40, 0, 1, 0,  0, 0, 0, -1,  //
                                             60, 0,  3, -40, 0,   3, 0, -1, 0, 0, 0, -1});
  cases.push_back({"rows that run against z",
                   {{"input", random_array(flipped, 8, -1, 1)}, {"vectors", downwards}},
                   {{"voxel", 0.7}}});
  return cases;
}

inline Case reversed(Case example) {
  const ArraySpec volume = ct::volume_of(specs_of(example.inputs), {example.parameters});
  example.inputs["scan"] = std::exchange(example.inputs["input"], random_array(volume, 9, -1, 1));
  example.parameters.erase("size");
  return example;
}

}  // namespace lockstep::test
