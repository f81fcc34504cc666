#include "python/src/batch.hpp"
#include "python/src/caller.hpp"
#include "python/src/casters.hpp"
#include "python/src/commands.hpp"
#include "python/src/files.hpp"
#include "python/src/functions.hpp"
#include "python/src/job.hpp"
#include "python/src/local.hpp"

NB_MODULE(_core, module) {
  using namespace lockstep::python;
  // The session holds its callbacks, and so the package, until the process ends.
  nb::set_leak_warnings(false);
  module.attr("version") = lockstep::version();
  bind_arrays(module);
  bind_caller(module);
  bind_job(module);
  bind_commands(module);
  bind_batch(module);
  bind_local(module);
  bind_functions(module);
  bind_files(module);
}
