#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/beam_hardening.hpp"

namespace lockstep::gpu {

void remove_beam_hardening(Task& task) {
  const auto given = [&](const char* name) {
    return static_cast<float>(task.parameters().real(name));
  };
  linearize(task.input<float>(), task.spec().size(),
            {given("linear"), given("quadratic"), given("cubic"), given("quartic"), given("limit")},
            task.output<float>());
}

}  // namespace lockstep::gpu
