#pragma once

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

inline Volumes volumes_of(const HostTask& task) {
  return images::volumes_of(task.input().spec(), task.parameters());
}

inline Border border_of(const HostTask& task) {
  return filters::border_named(task.parameters().choice("border"));
}

}  // namespace lockstep::cpu
