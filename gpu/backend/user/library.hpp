#pragma once

#include <deque>
#include <memory>
#include <string>

#include "core/backend/user/compiler.hpp"
#include "gpu/backend/user/driver.hpp"

namespace lockstep::gpu {

/// How users' code becomes machine code on this backend.
struct CompileTarget {
  int architecture = 0;
  bool jit = false;
  std::string driver;  ///< The driver's version, for reports.
};

/// A user's kernels, loaded on the GPU.
class Library {
 public:
  Library(const user::Compilation& compilation, const CompileTarget& target,
          const Monitor& monitor);

  [[nodiscard]] const user::Compilation& compilation() const { return compilation_; }
  [[nodiscard]] const std::string& compiler() const { return compiled_.compiler; }
  [[nodiscard]] const Signature& signature(const std::string& entry) const {
    return compiled_.kernels.at(entry);
  }
  [[nodiscard]] CUfunction function(const std::string& entry) const;

  /// The address and size of a __constant__ or __device__ variable.
  [[nodiscard]] std::pair<void*, Index> variable(const std::string& name) const;

  /// The signatures of all the module's kernels, in the driver's order.
  [[nodiscard]] std::vector<Signature> all_kernels() const;

 private:
  void make_image(const CompileTarget& target, const Monitor& monitor);
  void load(bool by_driver);

  user::Compilation compilation_;
  user::Compiled compiled_;
  std::shared_ptr<CUmod_st> module_;
};

/// Code stays loaded, as in a user's own program: what a kernel leaves in its variables, its next
/// call finds.
class Libraries {
 public:
  explicit Libraries(CompileTarget target) : target_(std::move(target)) {}

  const Library& load(const Program& program, const Monitor& monitor = {});

 private:
  CompileTarget target_;
  std::deque<Library> loaded_;
};

}  // namespace lockstep::gpu
