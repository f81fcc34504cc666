#include "core/api/export.hpp"

#include "core/api/inputs/inputs.hpp"
#include "core/api/run.hpp"
#include "core/execute/partial_plan.hpp"
#include "core/execute/workspace.hpp"
#include "core/io/views.hpp"

namespace lockstep::api {
namespace {

void export_source(const Context& context, const ExportRequest& request, const Source& array,
                   io::Extras extras, const std::vector<Path>& inputs) {
  const ArraySpec spec = request.storage.spec_for(array.spec);
  io::Outputs outputs(inputs);
  outputs.reserve_array(request.output, spec);
  const execute::MemoryLimit limit = context.memory_limit();
  if (limit.strict) execute::require_format_fits(request.output, spec, limit.bytes);
  extras.room = limit.bytes;
  write_stored(context, outputs, request.output, array, request.storage, extras);
  outputs.commit({context.stop});
}

/// Nothing resumes an export, so its finished slabs are neither kept nor spoken of.
void export_result(const Context& context, const RunRequest& request) {
  Context own = context;
  own.on_print = [&context](const std::string& text) {
    if (!text.ends_with("--resume continues\n")) context.print(text);
  };
  std::error_code ignored;
  const Path slabs = execute::unfinished_folder(request.files.front());
  const bool anothers = std::filesystem::exists(slabs, ignored);
  try {
    run(own, request);
  } catch (const std::exception&) {
    if (!anothers) std::filesystem::remove_all(slabs, ignored);
    throw;
  }
}

}  // namespace

void export_array(const Context& context, const ExportRequest& request) {
  if (request.held)
    return export_source(context, request, source_of(*request.held), request.making, {});
  const execute::PartialPlan planned = execute::Planner(io::open_inputs)(request.pipeline);
  if (!planned.plan.specs.contains(request.key)) planned.require_complete();
  if (!planned.maker(request.key)) {
    return export_source(
        context, request, planned.plan.sources.at(request.key),
        {.pipeline = pipeline_text(request.pipeline), .environment = host_environment()},
        files_read(request.pipeline, planned.plan.sources));
  }
  export_result(context, {.subject = {request.pipeline, planned.plan_for(request.key)},
                          .files = {request.output},
                          .backends = request.backend.empty() ? Names() : Names{request.backend},
                          .storage = request.storage});
}

Index stored_bytes(const Path& file, const ArraySpec& spec) {
  const io::Format& format = io::format_to_write(file);
  const ArraySpec stored = transpose(spec, io::colour_order(spec, true));
  const DType type = format.holds ? format.holds(stored) : spec.dtype;
  // A format that holds any type narrows none unless every value allows it.
  return spec.as(format.holds_any_type && size_of(type) < size_of(spec.dtype) ? spec.dtype : type)
      .bytes();
}

}  // namespace lockstep::api
