#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/mri/definitions.hpp"

namespace lockstep::mri {
namespace {

/// The input's axes by their roles. An axis of length one has no role.
struct Roles {
  std::optional<int> slice;
  std::optional<int> time;
  std::optional<int> map;
  std::optional<int> coil;
  std::vector<int> space;
};

bool is_from_bart(const ArraySpec& spec) {
  return spec.attributes.has(attribute::bart_dimensions.name);
}

/// Whether the names of the axes tell the coils and the time from space.
bool has_telling_names(const ArraySpec& spec) {
  const auto is_named = [&](const char* name) { return spec.find_axis(name).has_value(); };
  return is_from_bart(spec) || is_named("slice") || is_named("coil") || is_named("c") ||
         is_named("frame") || (is_named("t") && !is_named("z"));
}

Roles roles_by_name(const ArraySpec& spec) {
  Roles roles;
  const bool from_bart = is_from_bart(spec);
  const bool named = has_telling_names(spec);
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const std::string& name = spec.axes[axis].name;
    if (spec.extent(axis) == 1) continue;
    if (name == "slice" || name == "map") {
      (name == "map" ? roles.map : roles.slice) = axis;
    } else if (named && (name == "coil" || name == "c")) {
      roles.coil = axis;
    } else if (named && (name == "t" || name == "frame")) {
      roles.time = axis;
    } else if (from_bart ? name != "z" && name != "y" && name != "x"
                         : name == "echo" || name == "set" || name == "repetition") {
      throw InputError(
          fmt::format("{2} '{0}' is no axis of k-space, and it has {1}; --select "
                      "{0}=0:1 takes one",
                      name, spec.extent(axis), from_bart ? "BART's dimension" : "the counter"));
    } else {
      roles.space.push_back(axis);
    }
  }
  return roles;
}

Roles roles_of(const ArraySpec& spec, const Parameters& parameters) {
  require_grid(spec);
  Roles roles = roles_by_name(spec);
  std::vector<int>& rest = roles.space;
  const auto take = [&](std::optional<int>& role) {
    if (role || rest.size() < 3) return;
    const bool last =
        2 * spec.extent(rest.back()) < std::min(spec.extent(rest[0]), spec.extent(rest[1]));
    role = last ? rest.back() : rest.front();
    std::erase(rest, *role);
  };
  if (parameters.choice("series") == "yes" && !is_from_bart(spec)) take(roles.time);
  if (!has_telling_names(spec)) take(roles.coil);
  if (rest.size() < 2 || rest.size() > 3) {
    throw InputError(
        fmt::format("which axes of {} are which? Name them in the file's order, as in --set "
                    "kspace.axes=t,coil,y,x",
                    describe(spec)));
  }
  return roles;
}

Derivation derive_arranged(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  if (!is_complex(spec.dtype)) {
    throw InputError(fmt::format(
        "k-space and maps are complex, but its input is {}; centred_fft makes k-space from images",
        describe(spec)));
  }
  const Roles roles = roles_of(spec, parameters);
  const auto length = [&](std::optional<int> axis) { return axis ? spec.extent(*axis) : 1; };
  if (parameters.choice("series") == "yes" && !roles.time)
    throw InputError(fmt::format("it takes a series, but {} has no axis of time", describe(spec)));
  ArraySpec result{spec.dtype, {{"coil", length(roles.coil)}}, acquisition_of(spec)};
  if (roles.time && !result.attributes.has("time")) result.attributes.set(attribute::time_start, 0);
  for (const auto& [name, axis] :
       {std::pair("map", roles.map), {"t", roles.time}, {"slice", roles.slice}}) {
    if (axis) result.axes.insert(result.axes.begin(), {name, length(axis)});
  }
  if (roles.slice) result.axes[0].spacing = spec.axes[*roles.slice].spacing;
  result.attributes.set(attribute::field_of_view, spec.attributes[attribute::field_of_view]);
  Shape lengths;
  for (const int axis : roles.space) lengths.push_back(spec.extent(axis));
  std::ranges::copy(unnamed_axes(lengths), std::back_inserter(result.axes));
  forget_place(result);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const Axis& from = spec.axes[roles.space[i]];
    Axis& to = result.axes[result.axes.size() - lengths.size() + i];
    to.spacing = from.spacing;
    if (const auto direction = direction_of(spec, from.name))
      set_direction(result, to.name, *direction);
  }
  for (const auto& [name, value] : spec.attributes.entries()) {
    if (name.starts_with("place.")) result.attributes.set(name, value);
  }
  return {.outputs = {result}};
}

StageExample arrange_kspace_example(Draw& draw) {
  return {
      {{"input", draw.array(image_spec({11 + draw.size(60), 11 + draw.size(60), draw.integer(1, 5)},
                                       DType::complex64))}},
      {}};
}

}  // namespace

std::vector<int> space_axes(const ArraySpec& spec, const Parameters& parameters) {
  return roles_of(spec, parameters).space;
}

std::vector<int> arranged_order(const ArraySpec& spec, const Parameters& parameters) {
  const Roles roles = roles_of(spec, parameters);
  std::vector<int> order;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (spec.extent(axis) == 1) order.push_back(axis);
  }
  for (const auto& axis : {roles.slice, roles.time, roles.map, roles.coil}) {
    if (axis) order.push_back(*axis);
  }
  order.insert(order.end(), roles.space.begin(), roles.space.end());
  return order;
}

StageDeclaration arrange_kspace() {
  return {
      .name = "arrange_kspace",
      .summary = "Puts k-space in the order (slice, t, coil, z, y, x), which the MRI stages take.",
      .definition =
          "Axes named slice, t or frame, map, and coil or c are taken by their names, and\n"
          "axes of length one are dropped. In a BART file, the format says what each axis\n"
          "is.\n"
          "Other axes are guessed, as long as more than two are left: first time (in a\n"
          "series) and then the coils. Each is the first axis left, or the last if that\n"
          "is under half as long as the first two, as in MATLAB files. The output always\n"
          "has an axis coil.",
      .inputs = {{"input", "Complex k-space, with 0 where nothing was measured."}},
      .outputs = {{"output", "The same samples."}},
      .parameters = {choice("series", {"no", "yes"}, "Whether one of its axes is time."),
                     added(
                         choice(
                             "origin", {"automatic", "middle"},
                             "Where k = 0 lies. With automatic, it is searched for in the file "
                             "that this stage reads, and is moved to the index N / 2 on reading."),
                         "middle")},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .takes_raw_kspace = true,
      .example = arrange_kspace_example,
      .derive = derive_arranged};
}

}  // namespace lockstep::mri
