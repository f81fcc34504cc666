#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"

namespace lockstep {

/// A call as a stage on the host sees it.
struct HostTask {
  const Call& call;
  const Monitor& monitor;
  Arrays inputs;               ///< In the working precision, unless the stage takes them untouched.
  std::vector<Array> outputs;  ///< The stage must write every element.
  Counts counts;

  [[nodiscard]] const Array& input() const { return inputs.at("input"); }
  [[nodiscard]] Array& output(std::string_view name) { return outputs[output_index(call, name)]; }
  [[nodiscard]] const Parameters& parameters() const { return call.parameters; }
};

/// The part of a backend that is the same for all that work in host memory.
class HostBackend : public Backend {
 public:
  explicit HostBackend(BackendInfo info) : info_(std::move(info)) {
    info_.stages.emplace_back("plugin");
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }
  Handle put(const Array& array) override;
  Array get(const Handle& handle) override;
  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override;

 private:
  HostResult run_built_in(const Call& call, const Arrays& inputs, const Monitor& monitor);
  virtual void compute(HostTask& task) = 0;

  BackendInfo info_;
};

}  // namespace lockstep
