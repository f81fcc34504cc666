#include "core/api/inputs/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/api/inputs/trajectory_axes.hpp"
#include "core/api/inputs/trajectory_unit.hpp"
#include "core/array/make.hpp"
#include "core/io/source.hpp"
#include "core/stages/mri/arrange_samples.hpp"

namespace lockstep::io {
namespace {

/// The axes that are longer than one. Those whose names say nothing get an empty one.
std::vector<Axis> telling_axes(const ArraySpec& spec) {
  const bool from_bart = spec.attributes.has(attribute::bart_dimensions.name);
  const bool has_time =
      from_bart || !has_plain_axes(spec) || !spec.find_axis("z") || spec.attributes.has("time");
  const Names numbered = names_of(unnamed_axes(spec.shape()));
  std::vector<Axis> axes;
  for (Axis axis : spec.axes) {
    if (axis.size == 1) continue;
    if (axis.name == "c") axis.name = "coil";
    if (axis.name == "frame") axis.name = "t";
    const bool of_space = axis.name == "z" || axis.name == "y" || axis.name == "x";
    if (from_bart ? !of_space && axis.name != "t" && axis.name != "coil" && axis.name != "slice"
                  : axis.name == "echo" || axis.name == "set" || axis.name == "repetition")
      throw InputError(fmt::format("it has {0} along {1}, and takes one: --select {1}=0:1",
                                   axis.size, axis.name));
    if (of_space || (axis.name == "t" && !has_time) ||
        (spec.rank() > 4 && names_of(spec.axes) == numbered))
      axis.name.clear();
    axes.push_back(axis);
  }
  return axes;
}

Array reshaped(const Array& array, std::vector<Axis> axes) {
  return {{array.spec().dtype, std::move(axes), array.spec().attributes}, array.memory()};
}

/// A whole input as float64, with its telling axes. A complex one gets a last axis "k" of its two
/// parts, unless it has only real ones.
Array real_values_of(const Source& source, const char* what) {
  const bool complex = is_complex(source.spec.dtype);
  const Array stored = convert(source.read({}), complex ? DType::complex128 : DType::float64);
  if (const Index bad = count_not_finite(stored); bad > 0)
    throw InputError(fmt::format("its {} must be finite, but NaN or infinity is in {}", what,
                                 counted(bad, "place")));
  ArraySpec spec{
      DType::float64, telling_axes(source.spec),
      source.spec.attributes.only({attribute::bart_dimensions.name, "image", "oversampling"})};
  if (!complex) return {spec, stored.memory()};
  const std::span<const double> parts = stored.values<double>();
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    if (parts[i] == 0) continue;
    spec.axes.push_back({"k", 2});
    return {spec, stored.memory()};
  }
  return array_from(spec, [&](Index i) { return parts[2 * i]; });
}

int coordinates_axis(const ArraySpec& spec) {
  const auto may_be = [](const Axis& axis) {
    return axis.size <= 3 && axis.name != "t" && axis.name != "slice";
  };
  const auto named = spec.find_axis("k") ? spec.find_axis("k") : spec.find_axis("dimension");
  const auto first = std::ranges::find_if(spec.axes, may_be);
  if (spec.rank() > 1 && named && may_be(spec.axes[*named])) return *named;
  if (spec.rank() < 2 || first == spec.axes.end())
    throw InputError("its trajectory must be kx + i ky, or have an axis of kx, ky and perhaps kz");
  const bool as_bart = spec.attributes.has(attribute::bart_dimensions.name) && first->size == 3;
  return may_be(spec.axes.back()) && !as_bart ? spec.rank() - 1
                                              : static_cast<int>(first - spec.axes.begin());
}

/// The trajectory with its coordinates last, less a third that is always 0. BART's go along its
/// dimensions 0, 1 and 2, which are the image's axes in their order, so the last of them is kx.
Array points_of(const Source& trajectory, const std::string& stated_order) {
  const Array stored = real_values_of(trajectory, "trajectory");
  std::vector<int> order(stored.spec().axes.size());
  std::iota(order.begin(), order.end(), 0);
  const int axis = coordinates_axis(stored.spec());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const Array turned = transpose(stored, order);
  const std::span<const double> values = turned.values<double>();
  const Index count = turned.spec().extent(-1);
  Shape kept(count);
  std::iota(kept.begin(), kept.end(), 0);
  for (Index k = 2; k >= 0 && kept.size() == 3; --k) {
    bool moves = false;
    for (Index i = k; i < turned.size() && !moves; i += count) moves = values[i] != 0;
    if (!moves) kept.erase(kept.begin() + k);
  }
  ArraySpec spec = turned.spec();
  spec.attributes = stored.spec().attributes;
  spec.axes.back() = {"k", std::ssize(kept)};
  const bool arranged = spec.attributes.has("image");
  const bool from_bart = spec.attributes.has(attribute::bart_dimensions.name) && count == 3 &&
                         axis + 1 < spec.rank() && !arranged;
  if (!arranged)
    spec.attributes.set(attribute::bart_dimensions,
                        from_bart ? Numbers(kept.begin(), kept.end()) : Numbers());
  if (stated_order == "automatic" ? from_bart : stated_order == "kx_last")
    std::ranges::reverse(kept);
  return array_from(spec, [&, each = std::ssize(kept)](Index i) {
    return values[i / each * count + kept[i % each]];
  });
}

double narrowest_reach(const Array& points) {
  Numbers reach(points.spec().extent(-1));
  for (std::size_t i = 0; const double k : points.values<double>()) {
    double& own = reach[i++ % reach.size()];
    own = std::max(own, std::abs(k));
  }
  return std::ranges::min(reach);
}

/// The readout is the longest of the axes along which the distance from k = 0 changes much, on the
/// lines through the sample that is nearest to it.
int readout_axis(const Array& points, const Names& names) {
  if (const auto named = std::ranges::find(names, "readout"); named != names.end())
    return static_cast<int>(named - names.begin());
  const Numbers radii = radii_of(points);
  const ArraySpec spec = without_axis(points.spec(), points.spec().rank() - 1);
  const Index nearest = std::ranges::min_element(radii) - radii.begin();
  Numbers spans(names.size(), -1);
  for (int axis = 0; axis < std::ssize(names); ++axis) {
    const Index first = nearest - spec.position(nearest)[axis] * spec.stride(axis);
    for (Index i = 0; i < spec.extent(axis) && names[axis] != "t" && names[axis] != "slice"; ++i)
      spans[axis] = std::max(spans[axis], radii[first + i * spec.stride(axis)] - radii[nearest]);
  }
  const double widest = std::ranges::max(spans);
  if (widest < 0) throw InputError("its trajectory has no axis of samples");
  // A Cartesian axis may have another unit, so the measure is the narrowest coordinate's reach.
  const double least = std::min(widest, narrowest_reach(points)) / 8;
  int readout = -1;
  for (int axis = 0; axis < std::ssize(names); ++axis) {
    if (spans[axis] >= least && (readout < 0 || spec.extent(axis) > spec.extent(readout)))
      readout = axis;
  }
  return readout;
}

/// Names the samples' axes, of which `places` are the trajectory's.
void name_samples(std::vector<Axis>& axes, const std::vector<int>& places, const Array& points,
                  const std::string& question) {
  Names names;
  for (std::size_t i = 0; i < places.size(); ++i)
    names.push_back(axes[places[i]].name.empty() ? points.spec().axes[i].name
                                                 : axes[places[i]].name);
  names[readout_axis(points, names)] = "readout";
  bool has_shot = std::ranges::count(names, "shot") > 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(Names{"slice", "t", "shot", "readout"}, names[i]) == 0)
      names[i] = std::exchange(has_shot, true) ? fmt::format("shot_{}", i + 1) : "shot";
    axes[places[i]].name = names[i];
  }
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    std::string& name = axes[axis].name;
    if (std::ranges::count(places, axis) > 0 || name == "slice" || name == "t" || name == "coil")
      continue;
    if (find_named(axes, "coil")) throw InputError(question);
    name = "coil";
  }
  for (const char* name : {"coil", "shot"}) {
    if (!find_named(axes, name)) axes.push_back({name});
  }
}

/// Puts values that lie as the trajectory does, with one more axis, in the order of the arranged
/// samples. `samples` are named, and have lost the shots that fill no frame.
Array in_sample_order(const Array& values, const std::vector<int>& places, const ArraySpec& samples,
                      const Parameters& parameters) {
  const int rank = values.spec().rank() - 1;
  std::vector<int> order(rank + 1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order.begin(), order.end() - 1, {}, [&](int axis) { return places[axis]; });
  ArraySpec own{DType::float64, {}, {}};
  Box kept;
  for (int axis = 0; axis < rank; ++axis)
    kept.push_back({0, own.axes.emplace_back(samples.axes[places[order[axis]]]).size});
  kept.push_back({0, values.spec().extent(-1)});
  if (!own.find_axis("shot")) own.axes.push_back({"shot"});
  auto [seen, arranged] = mri::sample_order(own, parameters);
  arranged.push_back(seen.rank());
  seen.axes.push_back(values.spec().axes.back());
  const Array result =
      transpose(Array(seen, crop(transpose(values, order), kept).memory()), arranged);
  ArraySpec spec{DType::float64, {}, values.spec().attributes};
  for (const Axis& axis : result.spec().axes) {
    if (!axis.name.starts_with("shot")) {
      spec.axes.push_back({axis.name, axis.size});
    } else if (spec.find_axis("shot")) {
      spec.axes.back().size *= axis.size;
    } else {
      spec.axes.push_back({"shot", axis.size});
    }
  }
  return {spec, result.memory()};
}

Source with_note(Source source, const std::string& note) {
  source.read_box = [note, file = source.file, read = source.read_box](const Box& box,
                                                                       const Monitor& monitor) {
    if (!note.empty()) monitor.warn(file.empty() ? note : file.string() + ": " + note);
    return read(box, monitor);
  };
  return source;
}

Source in_place_of(const Source& stored, const Array& values) {
  return {values.spec(), source_of(values).read_box, stored.file, stored.other_files};
}

Source in_whole_frames(const Source& samples, const Parameters& parameters) {
  if (!parameters.has("shots_per_frame")) return samples;
  Box box = whole_box(samples.spec);
  Range& shots = box[samples.spec.find_axis("shot").value_or(0)];
  const Index over = shots.to % parameters.integer("shots_per_frame");
  if (over == 0 || over == shots.to) return samples;
  shots.to -= over;
  return with_note(
      crop(samples, box),
      fmt::format("its last frame would have only {}, and is left out", counted(over, "shot")));
}

}  // namespace

bool takes_trajectory(const StageDefinition& stage) {
  return stage.declaration->takes_raw_kspace && find_named(stage.declaration->inputs, "trajectory");
}

void match_trajectory(Sources& sources, const StageDefinition& stage, const std::string& name) {
  const auto wire = stage.inputs.find("trajectory");
  const std::string key = wire != stage.inputs.end()       ? wire->second.source
                          : sources.contains("trajectory") ? "trajectory"
                                                           : name + ".trajectory";
  if (!sources.contains(key)) return;
  const Parameters parameters = stage.declaration->with_defaults(stage.parameters);
  Source& samples = sources.at(name);
  Source& trajectory = sources.at(key);
  if (!is_complex(samples.spec.dtype))
    throw InputError("k-space is complex, but its input is " + describe(samples.spec));
  const Array stored = points_of(trajectory, parameters.choice("order"));
  std::vector<Axis> axes = telling_axes(samples.spec);
  const std::string question = fmt::format(
      "which axes of {} are those of its trajectory, {}? They must have the same lengths. Name "
      "them if there is more than one way or more than the coils', as in --set "
      "{}.axes=t,coil,shot,readout",
      describe(samples.spec), describe(trajectory.spec), name);
  const std::optional<MatchedAxes> matched = match_samples(stored, axes, samples);
  if (!matched) throw InputError(question);
  const auto& [points, places] = *matched;
  name_samples(axes, places, points, question);
  samples = in_whole_frames(with_axes(samples, axes).value_or(samples), parameters);

  if (const auto weights = sources.find("weights"); weights != sources.end()) {
    std::vector<Axis> shape = points.spec().axes;
    shape.back().size = 1;
    const Array each = weights_for(real_values_of(weights->second, "weights"), stored);
    const Array ordered = in_sample_order(reshaped(each, shape), places, samples.spec, parameters);
    const std::vector<Axis>& own = ordered.spec().axes;
    weights->second = in_place_of(weights->second, reshaped(ordered, {own.begin(), own.end() - 1}));
  }
  const auto [scaled, note] =
      in_cycles_per_pixel(in_sample_order(points, places, samples.spec, parameters),
                          samples.spec.attributes, stage.name, parameters);
  trajectory = with_note(in_place_of(trajectory, scaled), note);
}

}  // namespace lockstep::io
