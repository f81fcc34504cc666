#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample remove_beam_hardening_example(Draw& draw) {
  StageExample example = parallel_example(draw, 180);
  example.parameters = {{"linear", draw.real(0.8, 1.2)},
                        {"quadratic", draw.real(0, 0.3)},
                        {"cubic", draw.real(-0.02, 0.05)},
                        {"quartic", draw.real(0, 0.01)},
                        {"limit", draw.real(0.5, 4)}};
  return example;
}

}  // namespace

StageDeclaration remove_beam_hardening() {
  constexpr Bounds any_coefficient{-1e18, 1e18};
  return {.name = "remove_beam_hardening",
          .summary = "Makes line integrals proportional to thickness, by a polynomial.",
          .definition =
              "From q = 0 to `limit`, a line integral q becomes\n"
              "  linear q + quadratic q^2 + cubic q^3 + quartic q^4.\n"
              "Beyond either end, the polynomial's tangent there continues it.",
          .citations = {"Herman (1979), Phys. Med. Biol. 24(1), 81"},
          .inputs = {{"input", "Line integrals, (angle, row, column)."}},
          .outputs = {{"output", "The line integrals of a beam of one energy."}},
          .parameters = {real("linear", 1.0, any_coefficient, "The coefficient of q."),
                         real("quadratic", 0.0, any_coefficient, "The coefficient of q^2."),
                         real("cubic", 0.0, any_coefficient, "The coefficient of q^3."),
                         real("quartic", 0.0, any_coefficient, "The coefficient of q^4."),
                         real("limit", deepest_line_integral, {0, 1e6},
                              "The greatest line integral for which the polynomial holds.")},
          .float32_on_gpu = true,
          .example = remove_beam_hardening_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            return Derivation{.outputs = {scan},
                              .splits = leading_splits(scan, 3),
                              .warnings = unless_logged(scan, "line_integrals")};
          }};
}

}  // namespace lockstep::ct
