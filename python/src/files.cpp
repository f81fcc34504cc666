#include "python/src/files.hpp"

#include "core/api/dataset.hpp"
#include "core/api/tap_writer.hpp"
#include "python/src/casters.hpp"
#include "python/src/job.hpp"

namespace lockstep::python {
namespace {

nb::tuple read_location(const Job& job) {
  Caller caller;
  api::Dataset dataset;
  caller.wait_for(
      [&] { dataset = api::read_dataset(caller.context, job.name, job.all_overrides()); });
  const nb::dict parts;
  for (const auto& [role, part] : dataset.parts) parts[role.c_str()] = to_python(part);
  return nb::make_tuple(to_python(dataset.values), parts);
}

void write_operand(const api::Path& file, const Operand& operand) {
  api::Dataset dataset{operand.on_host(), {}};
  for (const auto& [role, part] : operand.input.parts)
    dataset.parts[role] = api::read_lent(session(), part, whole_box(part.spec));
  Caller caller;
  caller.wait_for([&] { api::write_dataset(caller.context, file, dataset); });
}

std::optional<nb::tuple> save_tap(api::TapWriter& writer, const std::string& name,
                                  const Operand& operand) {
  Caller caller;
  std::optional<Array> good;
  caller.wait_for([&] { good = writer.tap(caller.context, name, operand.on_host()); });
  return good ? std::optional(to_python(*good)) : std::nullopt;
}

}  // namespace

void bind_files(nb::module_& module) {
  using namespace nb::literals;
  module.attr("dataset_input") = api::dataset_input;
  module.def("read", read_location, "job"_a);
  module.def("write", write_operand, "file"_a, "operand"_a);
  nb::class_<api::TapWriter>(module, "TapWriter")
      .def(
          "__init__",
          [](api::TapWriter* self, const api::Path& folder, const std::optional<api::Path>& replay,
             const Environment& environment) {
            new (self) api::TapWriter(folder, replay.value_or(""), environment);
          },
          "folder"_a, "replay"_a.none(), "environment"_a)
      .def("tap", save_tap, "name"_a, "operand"_a);
}

}  // namespace lockstep::python
