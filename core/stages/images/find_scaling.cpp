#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {
namespace {

StageExample find_scaling_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"type", draw.one_of({"uint8", "int16", "uint16"})}}};
}

}  // namespace

std::pair<double, double> scaling_for(double least, double most, Fractions fractions,
                                      const Parameters& parameters) {
  constexpr double enough_levels = 64;
  const auto [lowest, highest] =
      with_type(find_dtype(parameters.choice("type")).value_or(DType::uint8), []<class T>(T) {
        return std::pair<double, double>(std::numeric_limits<T>::lowest(),
                                         std::numeric_limits<T>::max());
      });
  const bool fits = std::round(least) >= lowest && std::round(most) <= highest;
  const bool resolved = most - least >= enough_levels && 100 * fractions.small < 99 * fractions.all;
  if (fits && (fractions.all == 0 || resolved)) return {1, 0};
  const double levels = std::min(highest, 65535.0);
  const double step = most / levels - least / levels;
  return {step > 1e-300 ? step : 1, least};
}

StageDeclaration find_scaling() {
  Names types = dtype_names();
  std::erase_if(types,
                [](const std::string& name) { return name.find("int") == std::string::npos; });
  return {.name = "find_scaling",
          .summary = "Finds how to store floats as integers without flattening them.",
          .definition =
              "The step is 1 and the offset 0 if the type holds all the finite values, and\n"
              "either they are whole numbers, or they span 64 of its levels and under 99% of\n"
              "those that are not whole lie between -1 and 1.\n"
              "Otherwise 0 stands for the least value, and the type's greatest integer, or\n"
              "65535 if that is less, for the greatest value. `cast` runs this stage\n"
              "automatically.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {port("step", Port::Role::given, "The step for `cast`, as float64."),
                      port("offset", Port::Role::given, "The offset for `cast`, as float64.")},
          .parameters = {choice("type", types,
                                "The integer type that the values are to be stored in.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = find_scaling_example,
          .derive = [](const InputSpecs&, const Parameters&) {
            return Derivation{.outputs = std::vector(2, scalar(DType::float64)), .tallies = true};
          }};
}

}  // namespace lockstep::images
