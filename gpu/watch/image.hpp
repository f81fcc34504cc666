#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/watch/driver.hpp"
#include "gpu/watch/kernels.hpp"

namespace lockstep::watch {

/// What a kernel's code says of it.
struct CodeFacts {
  struct Variable {
    std::string symbol;
    bool constant = false;
  };

  std::vector<Variable> variables;  ///< Those of its whole module.
  bool native = false;              ///< There is machine code for this GPU.
  bool has_effects = false;  ///< It prints, allocates or launches, which cannot be taken back.
  bool allocates = false;
  /// The rest is known only from PTX.
  bool has_ptx = false;
  bool reads_clock = false;
  bool writes_surfaces = false;
  bool calls_indirectly = false;
  bool reads_textures = true;
  bool may_wait = true;  ///< One of its blocks might wait for another.
  bool has_atomics = true;
  bool takes_slots =
      true;  ///< It uses the value that an atomic returns, as to find its place in a list.
  bool exchanges = false;  ///< Some of its atomics keep whichever value comes first or last.
  Type stores =
      Type::unknown;   ///< The type of all of its stores to global memory, if they share one.
  std::string source;  ///< "FILE:LINE", if it was compiled with -lineinfo.
};

/// A fatbin, cubin or PTX that the program gave to the driver.
class Image {
 public:
  /// Copies the image, unless it is a fatbin that the runtime registered, which stays in place.
  explicit Image(const void* start);

  [[nodiscard]] std::string_view bytes() const { return borrowed_.empty() ? own_ : borrowed_; }
  /// "fatbin", "cubin" or "ptx".
  [[nodiscard]] const char* form() const;

  /// Gives nothing if no part that this GPU can run holds the kernel.
  std::optional<CodeFacts> facts(const std::string& symbol, int architecture);

  /// The kernel's PTX for exactly that virtual architecture; empty if there is none.
  std::string_view ptx(const std::string& symbol, int virtual_architecture);

  /// The modules that `check --jit` has made of its PTX, by context and virtual architecture.
  std::map<std::pair<CUcontext, int>, CUmodule> jit_modules;

 private:
  struct Part {
    bool is_ptx = false;
    int architecture = 0;
    std::string_view stored;
    std::uint64_t flags = 0;
    std::uint64_t size = 0;
    std::string unpacked;

    std::string_view contents();
  };

  std::vector<Part>& parts();

  std::string own_;
  std::string_view borrowed_;
  std::vector<Part> parts_;  ///< The newest architecture comes first.
};

}  // namespace lockstep::watch
