#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"

namespace lockstep {

/// A call as a stage on the host sees it.
struct HostTask {
  const Call& call;
  const Monitor& monitor;
  Arrays inputs;               ///< Converted to the type of the outputs.
  std::vector<Array> outputs;  ///< Zeros, to be filled.
  Counts counts;

  [[nodiscard]] const Array& input() const { return inputs.at("input"); }
  [[nodiscard]] const Parameters& parameters() const { return call.parameters; }
};

/// The part of a backend that is the same for all that work in host memory.
class HostBackend : public Backend {
 public:
  explicit HostBackend(BackendInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const BackendInfo& info() const override { return info_; }
  Handle put(const Array& array) override;
  Array get(const Handle& handle) override;
  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override;

 private:
  virtual void compute(HostTask& task) = 0;

  BackendInfo info_;
};

}  // namespace lockstep
