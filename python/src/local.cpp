#include "python/src/local.hpp"

#include "core/api/local/operator.hpp"
#include "core/api/local/run_here.hpp"
#include "python/src/casters.hpp"
#include "python/src/job.hpp"

namespace lockstep::python {
namespace {

/// The end of some queued work, if it is known.
struct Mark {
  std::shared_ptr<const Completion> completion;
};

using Work = std::function<std::shared_ptr<const Completion>(Caller&, const api::Allocator&)>;

/// `allocate(index, spec)` gives the array for a result, and keeps it alive.
Mark run_at(const api::Venue& venue, const nb::callable& allocate, const Work& work) {
  Caller caller;
  Mark mark;
  caller.run_at(venue, [&] {
    mark.completion = work(caller, [&](std::size_t result, const ArraySpec& spec) {
      void* place = nullptr;
      caller.in_python([&] {
        place = destination_in(allocate(result, nb::cast(spec, nb::rv_policy::copy)), spec, venue);
      });
      return place;
    });
  });
  return mark;
}

Mark run_stage(api::StageRunner& runner, std::string kind, const nb::dict& operands,
               api::Spellings parameters, bool all_outputs, const api::Venue& venue,
               const nb::callable& allocate) {
  api::StageRequest request{std::move(kind), std::move(parameters), all_outputs, {}};
  for (const auto [port, operand] : operands)
    request.inputs.emplace(nb::cast<std::string>(port), nb::cast<const Operand&>(operand).input);
  return run_at(venue, allocate, [&](Caller& caller, const api::Allocator& allocator) {
    return runner.run(caller.context, venue, request, allocator);
  });
}

Mark run_job_here(const Job& job, const Names& targets, const api::Venue& venue,
                  const nb::callable& allocate) {
  return run_at(venue, allocate, [&](Caller& caller, const api::Allocator& allocator) {
    return api::run_here(caller.context, session(), venue, job.plan(caller, targets, venue).plan,
                         lent_inputs(job.arrays), allocator);
  });
}

Mark apply_operator(api::Operator& self, bool adjoint, const Operand& array,
                    const Operands& operands, const api::Venue& venue,
                    const nb::callable& allocate) {
  std::map<std::string, api::LentArray> fixed;
  for (const auto& [port, operand] : operands) fixed.emplace(port, operand.input.values);
  return run_at(venue, allocate, [&](Caller& caller, const api::Allocator& allocator) {
    return self.apply(caller.context, session(), venue, adjoint, array.input.values, fixed,
                      allocator);
  });
}

nb::object lend_memory(const ArraySpec& spec, const api::Venue& venue) {
  const api::Session::Lease lease(session(), venue);
  return device_array(lease.backend().lend(std::max<Index>(spec.bytes(), 1)), spec,
                      venue.gpu.value_or(0));
}

api::Venue venue_of(std::optional<int> gpu, StreamId stream, bool wide) {
  return {gpu, stream, wide ? Precision::float64 : Precision::float32};
}

}  // namespace

void bind_local(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<api::Venue>(module, "Venue")
      .def(
          "__init__",
          [](api::Venue* self, std::optional<int> gpu, StreamId stream, bool wide) {
            new (self) api::Venue(venue_of(gpu, stream, wide));
          },
          "gpu"_a.none(), "stream"_a, "wide"_a);
  nb::class_<Mark>(module, "Mark")
      .def(
          "precede",
          [](const Mark& self, StreamId stream) {
            if (self.completion) self.completion->precede(stream);
          },
          "stream"_a);
  nb::class_<api::Operator>(module, "Operator")
      .def_static("projector", &api::Operator::projector, "volume"_a, "angles"_a, "operands"_a,
                  "parameters"_a)
      .def_static("encoding", &api::Operator::encoding, "operands"_a)
      .def_static("nufft", &api::Operator::nufft, "image"_a, "operands"_a)
      .def_static("convolution", &api::Operator::convolution, "image"_a, "operands"_a,
                  "parameters"_a)
      .def("input", &api::Operator::input, "adjoint"_a, nb::rv_policy::copy)
      .def("apply", apply_operator, "adjoint"_a, "array"_a, "operands"_a, "venue"_a, "allocate"_a);
  nb::class_<api::StageRunner>(module, "StageRunner")
      .def("__init__", [](api::StageRunner* self) { new (self) api::StageRunner(session()); })
      .def("run", run_stage, "kind"_a, "operands"_a, "parameters"_a, "all_outputs"_a, "venue"_a,
           "allocate"_a);
  module.def("parameters_for_frames", api::parameters_for_frames, "kind"_a, "parameters"_a,
             "scan"_a, "frames"_a);
  module.def("run_here", run_job_here, "job"_a, "targets"_a, "venue"_a, "allocate"_a);
  module.def("lend_memory", lend_memory, "spec"_a, "venue"_a);
  module.def("synchronize", [] {
    Caller caller;
    caller.run_directly([&] { session().collect(caller.context, true); });
  });
  module.def("release_memory", [] {
    Caller caller;
    caller.run_directly([&] { session().release_memory(caller.context); });
  });
}

}  // namespace lockstep::python
