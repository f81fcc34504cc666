#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/watch/image.hpp"
#include "gpu/watch/memory.hpp"
#include "gpu/watch/parameters.hpp"

namespace lockstep::watch {

/// One of the program's kernels in one context.
struct Kernel {
  std::int64_t id = 0;  ///< The journal's name for it.
  std::string symbol;
  CUfunction function = nullptr;
  CUcontext context = nullptr;
  std::vector<Parameter> parameters;
  std::shared_ptr<Image> image;
  std::optional<CodeFacts> code;  ///< It is empty if the watcher did not see the code being loaded.
  std::vector<Address> variables;
  bool uses_shared_memory = false;

  bool cooperates = false;  ///< It may wait for other work.
  bool outlasted = false;   ///< That is known because a launch of it did not finish by itself.
  bool undone = false;      ///< It has been run apart from its graph.
  bool strays = false;      ///< It wrote to memory that its arguments do not lead to.
  /// The launches that have been watched for that, by which of their pointers lay inside a block.
  std::set<std::vector<bool>> surveyed;
  bool spares_the_host =
      false;           ///< A launch of it left alone the host memory that it had addresses of.
  int kept_const = 0;  ///< How many launches left their const buffers alone; -1 once one did not.
  bool code_is_kept = false;

  /// What `check` remembers between launches.
  std::map<std::array<unsigned, 6>, int> checks_by_shape;
  int checks = 0;
  int narrow_runs = 0;
  Json explanation;
  std::map<Address, std::string> first_values;
  std::optional<std::string> jit_obstacle;
  CUmodule jit_module = nullptr;
};

/// The code that the program has loaded.
class Catalog {
 public:
  Catalog(Journal& journal, Memory& memory) : journal_(journal), memory_(memory) {}

  /// A handle is a module, a library, a kernel or a function.
  void load(const void* handle, const void* image);
  void derive(const void* handle, const void* from);
  void name_kernel(CUkernel kernel, CUlibrary library, const char* symbol);
  void unload(const void* handle);
  void remove_all(CUcontext context);

  /// The kernel of a CUfunction or a CUkernel, which this loads into the current context.
  std::shared_ptr<Kernel> kernel(void* handle, CUcontext context, int architecture);

  /// The id of a kernel that is known only by its name.
  std::int64_t name(const std::string& symbol);

 private:
  std::shared_ptr<Image> image_of(const void* handle, CUmodule module, const std::string& symbol);
  void add_variables(Kernel& kernel, CUmodule module);

  Journal& journal_;
  Memory& memory_;
  std::map<const void*, std::shared_ptr<Image>> images_;
  std::map<std::pair<const void*, CUcontext>, std::shared_ptr<Kernel>> kernels_;
  std::map<std::string, std::set<CUkernel>> library_kernels_;
  std::map<std::string, std::int64_t> names_;
  std::int64_t written_ = 0;
};

}  // namespace lockstep::watch
