#include "python/src/job.hpp"

#include "core/api/local/run_here.hpp"
#include "python/src/casters.hpp"
#include "python/src/functions.hpp"

namespace lockstep::python {

void Job::limit(Caller& caller) const {
  caller.context.timeout = timeout;
  caller.context.memory = memory;
}

Overrides Job::all_overrides() const {
  Overrides all = overrides;
  for (const auto& [input, location] : locations)
    all.inputs.push_back(input + "=" + location.string());
  return all;
}

Pipeline Job::pipeline(Caller& caller, const api::Venue& venue) const {
  Pipeline written = text ? parse_pipeline(*text, name) : api::open_pipeline(caller.context, name);
  for (const FunctionEdit& edit : functions) {
    const api::BufferRule buffers = api::like_input(
        edit.shape, edit.type ? std::optional(dtype_named(*edit.type)) : std::nullopt);
    api::FunctionDefinition definition{.code = {array_function(caller, edit.function), buffers},
                                       .uses_fft = edit.uses_fft,
                                       .along = edit.along};
    if (edit.reference) definition.reference = {array_function(caller, *edit.reference), buffers};
    const Declared stage = api::declare_function(definition);
    edit.after.empty() ? api::replace_stage(written, edit.id, stage)
                       : api::insert_after(written, edit.after, edit.id, stage);
  }
  Pipeline pipeline =
      api::with_lent_inputs(written, all_overrides(), lent_inputs(arrays), session(), venue);
  api::warn_of_idle_settings(caller.context, pipeline, overrides);
  return pipeline;
}

api::PlannedPipeline Job::plan(Caller& caller, const Names& targets,
                               const api::Venue& venue) const {
  limit(caller);
  std::vector<Wire> wires;
  for (const std::string& target : targets) wires.push_back({target, "outputs"});
  return api::plan_pipeline(pipeline(caller, venue), wires);
}

void bind_job(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<FunctionEdit>(module, "FunctionEdit")
      .def(nb::init<std::string, std::string, nb::object, std::optional<nb::object>, std::string,
                    std::optional<Shape>, std::optional<std::string>, bool>(),
           "id"_a, "after"_a, "function"_a, "reference"_a.none(), "along"_a, "shape"_a.none(),
           "dtype"_a.none(), "uses_fft"_a);
  nb::class_<Overrides>(module, "Overrides")
      .def(nb::init<Names, Names, Names, Names, std::string>(), "inputs"_a, "settings"_a,
           "select"_a, "skip"_a, "until"_a);
  nb::class_<Job>(module, "Job")
      .def(nb::init<>())
      .def_rw("name", &Job::name)
      .def_rw("text", &Job::text)
      .def_rw("functions", &Job::functions)
      .def_rw("locations", &Job::locations)
      .def_rw("arrays", &Job::arrays)
      .def_rw("overrides", &Job::overrides)
      .def_rw("timeout", &Job::timeout)
      .def_rw("memory", &Job::memory)
      .def("toml",
           [](const Job& job) {
             Caller caller;
             return to_python(pipeline_text(job.pipeline(caller)));
           })
      .def("needs_worker", [](const Job& job) {
        Caller caller;
        return api::needs_worker(job.pipeline(caller));
      });
}

}  // namespace lockstep::python
