#include "core/stage/backend.hpp"

#include "core/stage/staging_buffer.hpp"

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

std::unique_ptr<StagingBuffer> Backend::open_staging_buffer() { return nullptr; }

}  // namespace lockstep
