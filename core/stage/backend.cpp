#include "core/stage/backend.hpp"

#include "core/stage/ferry.hpp"
#include "core/stage/integers.hpp"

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

std::vector<Signature> Backend::inspect(const Code& code) {
  throw Unavailable(code.file + " holds machine code, which only a GPU backend can read");
}

std::unique_ptr<Ferry> Backend::open_ferry() { return nullptr; }

HostResult run_and_fetch(Backend& backend, const Call& call, const Handles& inputs,
                         const Monitor& monitor) {
  const CallResult result = run_call(backend, call, inputs, monitor);
  HostResult fetched{result, {}};
  for (const Handle& output : result.outputs) fetched.outputs.push_back(backend.get(output));
  return fetched;
}

HostResult run_on(Backend& backend, const Call& call, const Arrays& inputs,
                  const Monitor& monitor) {
  Handles handles;
  for (const auto& [name, array] : inputs) handles.emplace(name, backend.put(array));
  return run_and_fetch(backend, call, handles, monitor);
}

}  // namespace lockstep
