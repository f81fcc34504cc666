#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/pointwise.hpp"

namespace lockstep::cpu {

void threshold(HostTask& task) {
  const double level = task.parameters().real("level");
  const bool above = task.parameters().choice("keep") == "above";
  map_values<std::uint8_t>(task,
                           [=](double value) { return above ? value > level : value <= level; });
}

}  // namespace lockstep::cpu
