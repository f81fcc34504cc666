#pragma once

#include <string>
#include <vector>

#include "core/stage/guest.hpp"

namespace lockstep {

/// The inputs, outputs and parameters of a stage that runs on the host.
struct HostTask {
  const Call& call;
  const Monitor& monitor;
  /// The inputs have the working precision, unless the stage takes them unconverted.
  Arrays inputs;
  std::vector<Array> outputs;  ///< The stage must write every element.
  Counts counts;

  [[nodiscard]] const Array& input() const { return inputs.at("input"); }
  [[nodiscard]] Array& output(std::string_view name) { return outputs[output_index(call, name)]; }
  [[nodiscard]] const Parameters& parameters() const { return call.parameters; }
};

/// The base class of all backends that work in host memory.
class HostBackend : public GuestBackend {
 public:
  explicit HostBackend(BackendInfo info) : info_(std::move(info)) {
    info_.stages.emplace_back("plugin");
  }

  [[nodiscard]] const BackendInfo& info() const override { return info_; }
  Handle put(const Array& array) override;
  Array get(const Handle& handle) override;
  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override;

  Handle borrow(const ArraySpec& spec, const void* elements) override;
  std::shared_ptr<void> lend(Index bytes) override;
  void deliver(const Handle& array, void* destination) override;
  QueuedResult queue(const Call& call, const Handles& inputs, const Provisions& provisions,
                     const Monitor& monitor) override;

 private:
  HostResult run_built_in(const Call& call, const Arrays& inputs,
                          const std::vector<void*>& destinations, const Monitor& monitor);
  virtual void compute(HostTask& task) = 0;

  BackendInfo info_;
};

}  // namespace lockstep
