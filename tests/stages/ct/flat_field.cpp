#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

Arrays raw_scan(Index views, Index rows, Index columns, DType dtype) {
  const ArraySpec frames{dtype, {{"frame", 5}, {"row", rows}, {"column", columns}}, {}};
  return {
      {"input", random_array(scan_spec(even_angles(views), rows, columns).as(dtype), 1, 95, 20000)},
      {"flats", random_array(frames, 2, 20000, 30000)},
      {"darks", random_array(frames, 3, 90, 110)}};
}

std::vector<Case> flat_field_cases() {
  Arrays no_darks = raw_scan(3, 1, 7, DType::int32);
  no_darks.erase("darks");
  Arrays averaged = raw_scan(9, 2, 10, DType::uint16);
  averaged["flats"] = random_array({.axes = {{"row", 2}, {"column", 10}}}, 2, 20000, 30000);
  Arrays dead = raw_scan(7, 2, 6, DType::float32);
  dead["flats"] = with_values(dead["flats"], {{3, nan}, {4, -1e6}, {5, inf}});
  dead["input"] = with_values(dead["input"], {{0, nan}, {13, inf}, {14, 0}});
  Arrays unlit = raw_scan(5, 3, 11, DType::float32);
  unlit["flats"] = unlit["darks"];
  return {{"odd sizes", raw_scan(19, 7, 43, DType::float32), {}},
          {"16 bits, rows a multiple of 4", raw_scan(11, 6, 260, DType::uint16), {}},
          {"16 bits, odd", raw_scan(37, 3, 101, DType::uint16), {}},
          {"float64", raw_scan(5, 2, 8, DType::float64), {}},
          {"one pixel", raw_scan(1, 1, 1, DType::float32), {}},
          {"no darks", no_darks, {}},
          {"16 bits with one averaged flat", averaged, {}},
          {"dead pixels", dead, {}},
          {"flats equal to darks", unlit, {}}};
}

void flat_field_by_hand(Backend& backend) {
  const HostResult result =
      run_stage(backend, "flat_field",
                {{"input", array_of({1, 1, 5}, {60, 5, 50, 0, nan})},
                 {"flats", array_of({2, 1, 5}, {100, 110, 10, 0, 50, 120, 110, 10, 0, 50})},
                 {"darks", array_of({2, 1, 5}, {8, 10, 10, 10, 0, 12, 10, 10, 10, 0})}});
  EXPECT_THAT(values_of(result.outputs[0]), near({0.5, -0.05, 1, 1, 1}, 1e-7));
  EXPECT_EQ(result.counts, (Counts{{"dead_pixels", 2}, {"not_finite", 1}}));
}

/// The first pixel is sound, and the others have one and two zingers.
void flats_with_zingers(Backend& backend) {
  const Array flats = array_from(image_spec({10, 1, 3}), [](Index i) {
    if (i == 1 || i == 14 || i == 29) return 3000.0;
    return i / 3 % 2 == 0 ? 990.0 : 1010.0;
  });
  const Arrays inputs{{"input", array_of({1, 1, 3}, {1000, 1000, 1000})}, {"flats", flats}};
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", inputs).outputs[0]),
              near({1, 9000.0 / 9010, 1}, 1e-6));
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", inputs, {{"average", "mean"}}).outputs[0]),
              near({1, 1000.0 / 1201, 1000.0 / 1400}, 1e-6));
  // Of two flats, one that is a fifth brighter is sound and one three times as bright is not.
  const Arrays two{{"input", array_of({1, 1, 2}, {1100, 1000})},
                   {"flats", array_of({2, 1, 2}, {1000, 3000, 1200, 1000})}};
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", two).outputs[0]), near({1, 1}, 1e-6));
}

void tomopy_normalize(Backend& backend) {
  if (!have_data()) return;
  const HostResult result = run_stage(backend, "flat_field",
                                      {{"input", load(data_file("tomopy/tomo.npy"))},
                                       {"flats", load(data_file("tomopy/flat.npy"))},
                                       {"darks", load(data_file("tomopy/dark.npy"))}});
  EXPECT_THAT(values_of(result.outputs[0]),
              near(values_of(load(data_file("tomopy/normalize.npy"))), 1e-7));
}

const Registration flat_field_suite({"flat_field",
                                     flat_field_cases,
                                     {{"by hand", flat_field_by_hand},
                                      {"zingers", flats_with_zingers},
                                      {"TomoPy", tomopy_normalize}}});

}  // namespace
}  // namespace lockstep::test
