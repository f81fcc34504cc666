#include "core/api/dataset.hpp"

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/stages/ct/scan_spec.hpp"

namespace lockstep::api {

Dataset read_dataset(const Context& context, const std::string& location,
                     const Overrides& overrides) {
  const Pipeline bare{.inputs = {{.name = dataset_input, .origin = "read()", .path = location}}};
  const Sources sources = io::open_inputs(with_overrides(bare, overrides));
  const Monitor monitor = context.monitor("reading " + location);
  Dataset dataset{sources.at(dataset_input).read(monitor), {}};
  const std::string prefix = std::string(dataset_input) + ".";
  for (const auto& [key, source] : sources) {
    // The open beam that stands in for a sinogram's flats is not in the file.
    if (key.starts_with(prefix) && source.spec.attributes[attribute::unit] != ct::open_beam_unit)
      dataset.parts[key.substr(prefix.size())] = source.read(monitor);
  }
  return dataset;
}

void write_dataset(const Context& context, const Path& file, const Dataset& dataset) {
  const ArraySpec& spec = dataset.values.spec();
  if (spec.size() == 0)
    throw InputError(fmt::format("cannot write {}: the array is empty", file.string()));
  Publication publication({}, {});
  publication.outputs.reserve_array(file, spec);
  const Monitor monitor = context.monitor("writing " + file.string());
  io::Extras extras{.environment = host_environment()};
  for (const auto& [role, part] : dataset.parts) {
    if (io::format_to_write(file).keeps_parts && (role == "flats" || role == "darks")) {
      extras.parts[role] = part;
    } else {
      monitor.warn(fmt::format("{}: it has no place for the {}; write them separately",
                               file.string(), role));
    }
  }
  publication.outputs.write(file, dataset.values, monitor, extras);
  publication.commit(context, {});
}

}  // namespace lockstep::api
