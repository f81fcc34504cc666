#include <algorithm>
#include <limits>

#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {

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
              "The step is 1 and the offset 0 if the type holds the finite values, and they are "
              "whole, or span 64 of its\n"
              "levels with under 99% of those that are not whole between -1 and 1.\n"
              "Otherwise they map 0 to the least value, and the type's greatest, "
              "or 65535 if that\n"
              "is less, to the greatest. `cast` runs this by itself.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {declare::port("step", Port::Role::given, "For `cast`, as float64."),
                      declare::port("offset", Port::Role::given, "Likewise.")},
          .parameters = {declare::choice("type", types, "That of the integers.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .derive = [](const InputSpecs&, const Parameters&) {
            return Derivation{.outputs = std::vector(2, declare::scalar(DType::float64)),
                              .tallies = true};
          }};
}

}  // namespace lockstep::images
