#include "python/src/batch.hpp"

#include "core/api/batch/batch.hpp"
#include "core/api/check.hpp"
#include "python/src/casters.hpp"
#include "python/src/commands.hpp"
#include "python/src/job.hpp"

namespace lockstep::python {
namespace {

Outcome run_batch(const Job& job, const std::vector<api::Path>& items,
                  const std::optional<api::Path>& table, const std::string& each,
                  const std::vector<std::pair<std::string, api::Path>>& outputs,
                  const api::CheckSettings& check, bool dry_run, bool redo, bool overwrite) {
  // No record could tell whether a function or an array has changed since the last start.
  if (!job.functions.empty() || !job.arrays.empty())
    throw InputError("a batch takes neither functions nor arrays; call run for each item");
  Caller caller;
  Outcome outcome;
  caller.wait_for([&] {
    job.limit(caller);
    api::BatchRequest request{.pipeline = job.text ? parse_pipeline(*job.text, job.name)
                                                   : api::open_pipeline(caller.context, job.name),
                              .overrides = job.all_overrides(),
                              .inputs = Names(items.begin(), items.end()),
                              .table = table.value_or(""),
                              .each = each,
                              .backends = check.backends,
                              .dry_run = dry_run,
                              .redo = redo,
                              .overwrite = overwrite};
    for (const auto& [id, name] : outputs) request.outputs.push_back({{id, "to"}, name});
    outcome.result = api::batch(caller.context, request);
  });
  return outcome;
}

}  // namespace

void bind_batch(nb::module_& module) {
  using namespace nb::literals;
  module.def("batch", run_batch, "job"_a, "items"_a, "table"_a.none(), "each"_a, "outputs"_a,
             "check"_a, "dry_run"_a, "redo"_a, "overwrite"_a);
}

}  // namespace lockstep::python
