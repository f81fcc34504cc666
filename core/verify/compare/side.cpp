#include "core/verify/compare/side.hpp"

#include <algorithm>

#include "core/array/piece.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep {

Call StageCase::call_on(Precision backend) const {
  Call call = make_call(*stage, specs_of(inputs), parameters,
                        working_precision(*stage, inputs.at("input").spec(), backend));
  if (slab) slab->place(call);
  return call;
}

Array StageCase::trimmed(const Array& output) const {
  if (!slab) return output;
  Box box = within(slab->made, slab->valid);
  box.resize(output.spec().axes.size(), {0, 2});
  return crop(output, box);
}

const BackendInfo& Side::info() {
  if (!backend_) backend_ = open_(name_);
  return backend_->info();
}

bool Side::runs_kernels() { return std::ranges::count(info().stages, "kernel") > 0; }

Handles Side::send(const Arrays& inputs) {
  std::erase_if(sent_, [&](const auto& held) {
    const auto input = inputs.find(held.first);
    const Array& array = held.second.array;
    return input == inputs.end() || input->second.spec() != array.spec() ||
           input->second.memory().bytes().data() != array.memory().bytes().data();
  });
  Handles handles;
  for (const auto& [port, array] : inputs) {
    if (!sent_.contains(port)) sent_.emplace(port, Sent{array, backend_->put(array)});
    handles.emplace(port, sent_.at(port).handle);
  }
  return handles;
}

HostResult Side::run(const Call& call, const Arrays& inputs, const Monitor& monitor,
                     const HostResult* earlier) {
  info();
  try {
    const CallResult made = run_call(*backend_, call, send(inputs), monitor);
    HostResult result{made, {}};
    if (earlier && !made.digest.empty() && made.digest == earlier->digest) {
      result.outputs = earlier->outputs;
    } else {
      for (const Handle& output : made.outputs) result.outputs.push_back(backend_->get(output));
    }
    // Only a checked call works on copies, and a wild write can reach the originals even then.
    if (!call.checks || !result.faults.empty()) sent_.clear();
    return result;
  } catch (...) {
    restart();
    throw;
  }
}

HostResult Side::run(const StageCase& work, const std::optional<Checks>& checks,
                     const Monitor& monitor, const HostResult* earlier) {
  Call call = work.call_on(info().precision);
  call.checks = checks;
  call.digest = checks.has_value();
  return run(call, work.inputs, monitor, earlier);
}

std::vector<Signature> Side::inspect(const Code& code) {
  info();
  return backend_->inspect(code);
}

void Side::restart() {
  sent_.clear();
  backend_.reset();
}

}  // namespace lockstep
