#include "core/stages/filters/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/median.hpp"

namespace lockstep::gpu {

void remove_outliers(Task& task) {
  const std::string which = filters::spares_outliers(task.spec(), task.parameters())
                                ? "neither"
                                : task.parameters().choice("which");
  replace_by_median(task, {.bright = which == "bright" || which == "both",
                           .dark = which == "dark" || which == "both",
                           .threshold = task.parameters().real("threshold")});
}

}  // namespace lockstep::gpu
