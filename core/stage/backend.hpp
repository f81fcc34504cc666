#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/array/array.hpp"
#include "core/base/monitor.hpp"
#include "core/stage/call.hpp"

namespace lockstep {

/// An array that a backend keeps, in whatever memory it works in.
struct BackendArray {
  explicit BackendArray(ArraySpec array_spec) : spec(std::move(array_spec)) {}
  BackendArray(const BackendArray&) = delete;
  BackendArray& operator=(const BackendArray&) = delete;
  virtual ~BackendArray() = default;

  ArraySpec spec;
};

/// Keeps a resident array alive. It serves only the backend that made it, and must not outlive it.
using Handle = std::shared_ptr<const BackendArray>;
using Handles = std::map<std::string, Handle>;

/// What a backend tells of a call besides its outputs.
struct CallStats {
  Counts counts;
  double seconds = 0;
  std::vector<Fault> faults;  ///< What the call's checks found.
  std::string compiler;  ///< What made the machine code of a user's kernel, or the libraries that a
                         ///< stage used.
};

struct CallResult : CallStats {
  std::vector<Handle> outputs;
};

struct BackendInfo {
  std::string name;
  Precision precision = Precision::float32;
  Names stages;
  Environment environment;
};

/// "cuda on NVIDIA H100 80GB HBM3"
std::string describe(const BackendInfo& info);

class StagingBuffer;

/// Runs stages: in this process, or as the near end of a worker.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual const BackendInfo& info() const = 0;

  /// False once its worker has crashed, or was killed because it hung or ignored a cancel.
  [[nodiscard]] virtual bool is_alive() const { return true; }

  virtual Handle put(const Array& array) = 0;
  virtual Array get(const Handle& handle) = 0;

  /// Returns when the outputs are complete.
  virtual CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) = 0;

  /// The kernels in a cubin or fatbin, which only a driver can read.
  virtual std::vector<Signature> inspect(const Code& code);

  /// For one other thread. Null if its arrays are in the host's memory, or it shares none with us.
  virtual std::unique_ptr<StagingBuffer> open_staging_buffer();

  /// Whether it is doing BoundedWork. Any thread may ask.
  [[nodiscard]] bool is_in_bounded_work() const { return bounded_work_ > 0; }

 private:
  friend class BoundedWork;
  std::atomic<int> bounded_work_ = 0;
};

/// Marks work that is known to end, such as a built-in stage's loops. While one lives, using the
/// CPU counts as progress, so that work which reports nothing is not called hung. A user's code and
/// a wait for our own kernels must not be marked, as both can spin for ever.
class BoundedWork {
 public:
  explicit BoundedWork(Backend& backend) : backend_(backend) { ++backend_.bounded_work_; }
  BoundedWork(const BoundedWork&) = delete;
  BoundedWork& operator=(const BoundedWork&) = delete;
  ~BoundedWork() { --backend_.bounded_work_; }

 private:
  Backend& backend_;
};

struct HostResult : CallStats {
  std::vector<Array> outputs;
};

InputSpecs specs_of(const Arrays& arrays);

}  // namespace lockstep
