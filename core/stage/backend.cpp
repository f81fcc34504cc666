#include "core/stage/backend.hpp"

namespace lockstep {

std::string describe(const BackendInfo& info) {
  const auto device = info.environment.find("device");
  return info.name + (device == info.environment.end() ? "" : " on " + device->second);
}

InputSpecs specs_of(const Arrays& arrays) {
  InputSpecs specs;
  for (const auto& [name, array] : arrays) specs.emplace(name, array.spec());
  return specs;
}

HostResult run_on(Backend& backend, const Call& call, const Arrays& inputs,
                  const Monitor& monitor) {
  Handles handles;
  for (const auto& [name, array] : inputs) handles.emplace(name, backend.put(array));
  const CallResult result = backend.run(call, handles, monitor);
  HostResult fetched{.counts = result.counts, .seconds = result.seconds};
  for (const Handle& output : result.outputs) fetched.outputs.push_back(backend.get(output));
  return fetched;
}

}  // namespace lockstep
