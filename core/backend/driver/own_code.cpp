#include "core/backend/driver/compatibility.hpp"
#include "core/base/text.hpp"

namespace lockstep::doctor {

std::optional<GpuCode> own_code(bool jit) {
  GpuCode code{.toolkit = LOCKSTEP_CUDA_VERSION};
  if (code.toolkit == 0) return std::nullopt;
  for (const std::string& word : split(jit ? LOCKSTEP_JIT_TARGETS : LOCKSTEP_NATIVE_TARGETS, ' ')) {
    std::optional<Target> target = parse_target(word);
    if (!target) continue;
    if (!word.ends_with("-virtual")) code.machine_code.insert(*target);
    // CUDA 12.6 has the same PTX version as 12.5.
    target->needs = code.toolkit == 12060 ? 12050 : code.toolkit;
    if (!word.ends_with("-real")) code.ptx.insert(*target);
  }
  return code;
}

}  // namespace lockstep::doctor
