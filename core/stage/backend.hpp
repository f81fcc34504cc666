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

/// A handle keeps a backend's array alive. It is valid only with the backend that made it, and must
/// not outlive that backend.
using Handle = std::shared_ptr<const BackendArray>;
using Handles = std::map<std::string, Handle>;

/// What a backend reports about a call besides its outputs.
struct CallStats {
  Counts counts;
  double seconds = 0;
  std::vector<Fault> faults;  ///< The stray writes that the call's checks found.
  /// The compiler of a user's kernel, or the libraries that a built-in stage used.
  std::string compiler;
  /// A checksum of the outputs, which spares fetching those of a repeat. It is empty if the backend
  /// made none, as one that works in host memory does not.
  std::string digest;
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

/// Returns text such as "cuda on NVIDIA H100 80GB HBM3".
std::string describe(const BackendInfo& info);

class StagingBuffer;

/// A backend runs stages, either in this process or as the client of a worker process.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual const BackendInfo& info() const = 0;

  /// Becomes false once the worker has crashed, or was killed because it hung or ignored a cancel.
  [[nodiscard]] virtual bool is_alive() const { return true; }

  virtual Handle put(const Array& array) = 0;
  virtual Array get(const Handle& handle) = 0;

  /// Runs one stage, and returns when its outputs are complete.
  virtual CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) = 0;

  /// Lists the kernels in a cubin or fatbin, which only a GPU driver can read.
  virtual std::vector<Signature> inspect(const Code& code);

  /// Opens a buffer through which one other thread can copy arrays while stages run. Returns null
  /// if the backend's arrays are in host memory, or if it shares no memory with this process.
  virtual std::unique_ptr<StagingBuffer> open_staging_buffer();

  /// Whether a BoundedWork exists for this backend. Any thread may call this.
  [[nodiscard]] bool is_in_bounded_work() const { return bounded_work_ > 0; }

 private:
  friend class BoundedWork;
  std::atomic<int> bounded_work_ = 0;
};

/// Marks work that is known to end, such as a built-in stage's loops. While the mark exists, using
/// the CPU counts as progress, so that work which reports nothing is not taken for a hang. A user's
/// code and a wait for a GPU kernel must not be marked, as both can spin for ever.
class BoundedWork {
 public:
  explicit BoundedWork(Backend& backend) : backend_(backend) { ++backend_.bounded_work_; }
  BoundedWork(const BoundedWork&) = delete;
  BoundedWork& operator=(const BoundedWork&) = delete;
  ~BoundedWork() { --backend_.bounded_work_; }

 private:
  Backend& backend_;
};

/// The result of a call whose outputs are in host memory.
struct HostResult : CallStats {
  std::vector<Array> outputs;
};

InputSpecs specs_of(const Arrays& arrays);

}  // namespace lockstep
