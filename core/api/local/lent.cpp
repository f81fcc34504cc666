#include "core/api/local/lent.hpp"

#include "core/execute/slab.hpp"

namespace lockstep::api {
namespace {

io::StoredArray as_stored(const std::string& name, const LentArray& array, Session& session,
                          const Venue& venue) {
  const auto read = [array, &session](const Box& box, const Monitor&) {
    return read_lent(session, array, box);
  };
  return {.name = name,
          .spec = array.spec,
          .read = read,
          .on_device = array.gpu && array.gpu == venue.gpu ? array.elements : nullptr};
}

}  // namespace

bool LentArray::overlaps(const void* start, Index bytes) const {
  const auto own = reinterpret_cast<std::uintptr_t>(elements);
  const auto other = reinterpret_cast<std::uintptr_t>(start);
  return own < other + bytes && other < own + spec.bytes();
}

Array read_lent(Session& session, const LentArray& array, const Box& box) {
  if (!array.gpu)
    return crop({array.spec, Memory::borrowed(array.elements, array.spec.bytes())}, box);
  const Session::Lease lease(session, {array.gpu, array.stream});
  GuestBackend& backend = lease.backend();
  const Handle part =
      cut_out(backend, backend.borrow(array.spec, array.elements), whole_box(array.spec), box);
  return {crop(array.spec, box), backend.get(part).memory()};
}

void attach(Pipeline& pipeline, const LentInputs& inputs, Session& session, const Venue& venue) {
  for (const auto& [name, input] : inputs) {
    // The name in brackets stands for a file's in messages.
    io::FileContents contents{.format = "arrays",
                              .file = "<" + name + ">",
                              .arrays = {as_stored("", input.values, session, venue)}};
    for (const auto& [role, part] : input.parts) {
      contents.arrays.push_back(as_stored(role, part, session, venue));
      contents.parts[role] = role;
    }
    contents.main = contents.arrays.front().name = "values";
    InputDefinition& definition = *find_named(pipeline.inputs, name);
    definition.path.clear();
    definition.contents = std::make_shared<io::FileContents>(std::move(contents));
  }
}

Pipeline with_lent_inputs(const Pipeline& pipeline, Overrides overrides, const LentInputs& inputs,
                          Session& session, const Venue& venue) {
  for (const auto& [name, input] : inputs) overrides.inputs.push_back(name + "=<array>");
  Pipeline changed = with_overrides(pipeline, overrides);
  attach(changed, inputs, session, venue);
  return changed;
}

}  // namespace lockstep::api
