#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "core/execute/slab.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

using BackendOpener = std::function<std::unique_ptr<Backend>(const std::string& name)>;

/// A stage with all that it reads.
struct StageCase {
  Declared stage;
  Arrays inputs;
  Parameters parameters;
  std::optional<Slab> slab;  ///< Present if the inputs are parts of larger arrays.
  /// For a slab, finds the largest magnitude in the whole of the reference's output.
  std::function<double()> largest;

  /// Cuts a slab's overlap off an array of its output's shape, or of that output's complex parts.
  [[nodiscard]] Array trimmed(const Array& output) const;
  /// The call that a backend of that precision gets.
  [[nodiscard]] Call call_on(Precision backend) const;
  [[nodiscard]] Derivation derive() const { return stage->derive(specs_of(inputs), parameters); }
};

/// A backend that starts when it is first needed, and afresh after any failure: a crash or an
/// illegal address spoils a worker for good, and later stages still deserve a verdict.
class Side {
 public:
  Side(std::string name, BackendOpener open) : name_(std::move(name)), open_(std::move(open)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  const BackendInfo& info();
  bool runs_kernels();

  HostResult run(const Call& call, const Arrays& inputs, const Monitor& monitor,
                 const HostResult* earlier = nullptr);

  /// Runs the case at this side's own precision. Outputs that have the checksum of an `earlier`
  /// run's are not fetched, but taken from that.
  HostResult run(const StageCase& work, const std::optional<Checks>& checks, const Monitor& monitor,
                 const HostResult* earlier = nullptr);

  std::vector<Signature> inspect(const Code& code);

  /// The next run gets a new worker.
  void restart();

 private:
  struct Sent {
    Array array;
    Handle handle;
  };

  Handles send(const Arrays& inputs);

  std::string name_;
  BackendOpener open_;
  std::unique_ptr<Backend> backend_;
  std::map<std::string, Sent> sent_;  ///< The last inputs, which repeats need not send again.
};

constexpr Index usual_repeats = 3;

struct Sides {
  Side& tested;
  Side& reference;
  Side& cpu;  ///< Measures envelopes. It is the reference itself if that is a built-in CPU backend.
  bool require_identical = false;
  Index repeats = 1;
  std::optional<Precision> recorded;  ///< The precision of a baseline that results are held to.
  bool follow_solvers = false;        ///< The reference iterates on its own too, to measure drift.
  bool keep_limits = false;           ///< Each element's limit is wanted, as for a picture.
  double repeat_seconds = HUGE_VAL;   ///< A stage's repeats end after this long.
};

}  // namespace lockstep
