#include "core/api/inputs/inputs.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/api/inputs/flats.hpp"
#include "core/api/inputs/kernels.hpp"
#include "core/api/inputs/open.hpp"
#include "core/api/inputs/raw_kspace.hpp"
#include "core/api/inputs/scan_series.hpp"
#include "core/api/inputs/scan_traits.hpp"
#include "core/api/inputs/trajectory.hpp"
#include "core/api/inputs/values.hpp"
#include "core/array/make.hpp"
#include "core/io/angles.hpp"
#include "core/io/folder/esrf.hpp"
#include "core/io/selected.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"
#include "core/pipeline/automatic.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/linalg/definitions.hpp"

namespace lockstep::io {
namespace {

/// Makes `count` evenly spaced angles from the input's start to its stop.
std::vector<double> angle_range(const InputDefinition& input, Index count) {
  if (!input.start || !input.stop) throw InputError("a range of angles needs both start and stop");
  const auto steps = static_cast<double>(std::max<Index>(1, input.endpoint ? count - 1 : count));
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i) {
    angles[i] = *input.start + (*input.stop - *input.start) * static_cast<double>(i) / steps;
  }
  return angles;
}

struct ArrayInFile {
  StoredArray array;
  Path file;
};

FileContents open_input(const InputDefinition& input) {
  if (input.contents) return *input.contents;
  if (input.values) return open_values(*input.values, input.type.value_or(DType::float32));
  if (input.path.empty()) throw InputError("it has no path");
  if (!input.type && input.shape.empty() && input.offset == 0 && !input.big_endian)
    return open_data(input.path, input.folder, input.dataset);
  if (!input.type || input.shape.empty())
    throw InputError("a raw file needs both a type and a shape; any other file has its own");
  return open_data(
      input.path, input.folder,
      fmt::format("{},{},offset={},{}", name_of(*input.type), fmt::join(input.shape, "x"),
                  input.offset, input.big_endian ? "big" : "little"));
}

/// The named part of a scan if the file has it, or else the file's main array.
ArrayInFile part_or_main(const FileContents& contents, const std::string& part) {
  const StoredArray* array = contents.part(part);
  return {array ? *array : contents.main_array(), contents.file};
}

bool is_part(const InputDefinition& input) {
  return std::ranges::count(scan_parts(), input.name) > 0;
}

/// The level of flats or darks given as a number, as in --input flats=60000, unless a file has that
/// name.
std::optional<double> level_of(const InputDefinition& frames) {
  std::error_code absent;
  if (frames.values) return frames.values->number;
  return std::filesystem::exists(frames.folder / frames.path, absent) ? std::nullopt
                                                                      : parse_number(frames.path);
}

/// Opens one input together with its flats, darks and angles.
class InputOpener {
 public:
  /// `given` holds the inputs that were given as this one's flats, darks or angles.
  InputOpener(InputDefinition input, std::vector<InputDefinition> given, const Pipeline& pipeline)
      : input_(std::move(input)),
        given_(std::move(given)),
        selections_(input_.select),
        contents_(open_input(input_)),
        main_(part_or_main(contents_, "scan")),
        is_kspace_(kspace_stage(pipeline, input_.name) != nullptr),
        one_by_one_(takes_one_scan(pipeline)) {
    StoredArray& scan = main_.array;
    // --select does not cut values written in the pipeline.
    for (const Selection& selection : input_.values ? std::vector<Selection>() : pipeline.select)
      selections_.push_back(is_kernel(pipeline, input_.name) ? for_kernel(selection, scan.spec)
                                                             : selection);
    if (contents_.scan_with_frames) apply_given_frames();
    if (!input_.axes.empty()) name_axes(scan, input_.axes);
    flats_ = find_part("flats");
    attach_angles(flats_);
    apply_description(scan, input_.name, input_.axes, input_.spacing, input_.unit);
    darks_ = find_part("darks");
    ArraySpec selectable = scan.spec;
    if (input_.views_per_volume > 0 ||
        (one_by_one_ && scan.spec.find_axis("t") && scan.spec.find_axis("angle"))) {
      series.emplace(scan, input_.views_per_volume, series_angles_, selections_);
      scan = series->scan(0);
      selectable.axes.push_back({"t"});
    }
    require_axes(selectable, input_.select);
    if (!flats_) recognise_unit();
  }

  /// This is set if the input is a series of scans, which go through the pipeline one by one.
  std::optional<ScanSeries> series;

  /// Adds the input and its parts, and of a series the scan at `t`.
  void add_to(Sources& sources, Index t) const {
    StoredArray scan = t > 0 && series ? series->scan(t) : main_.array;
    scan.spec.attributes.set(attribute::unit, main_.array.spec.attributes[attribute::unit]);
    const auto frames_at_t = [&](std::optional<ArrayInFile> frames) {
      if (frames && series) frames->array = series->frames(frames->array, t);
      return frames;
    };
    const std::optional<ArrayInFile> flats = frames_at_t(flats_);
    std::vector<Selection> selections = selections_;
    Source& source = sources[input_.name] = make_source(scan, selections, main_.file);
    if (is_kspace_) correct_voxels(source.spec, scan.spec, selections);
    add_frames(sources, "flats", flats, selections);
    add_frames(sources, "darks", frames_at_t(darks_), selections);
    if (t == 0) source.other_files = files_;
    if (flats && !flats->file.empty()) set_flat_times(sources, t);
    for (const auto& [part, name] : contents_.parts) {
      if ((contents_.file.empty() || input_.contents) &&
          !sources.contains(input_.name + "." + part))
        sources[input_.name + "." + part] = make_source(*contents_.part(part), {}, {});
    }
    if (!flats && is_sinogram(scan.spec)) {
      std::erase_if(selections,
                    [](const Selection& selection) { return selection.axis == "column"; });
      sources[input_.name + ".flats"] =
          open_beam(make_source(scan, selections, main_.file), source.spec.extent(-1));
    }
  }

  /// Detects an offset detector and an object wider than the detector. That reads some views, so it
  /// is done only for a pipeline that uses the result.
  [[nodiscard]] Attributes find_traits(const Sources& sources, const Pipeline& pipeline) const {
    const Source& scan = sources.at(input_.name);
    const Numbers& angles = scan.spec.attributes[attribute::angles];
    if (angles.empty() ||
        !(is_automatic(pipeline, "margin") ||
          (is_automatic(pipeline, "detector") && ct::SortedAngles(angles).is_closed())))
      return {};
    const auto flats = sources.find(input_.name + ".flats");
    const bool used = flats != sources.end() && !ct::is_normalized(scan.spec, {});
    return traits_by_edges(scan, used ? &flats->second : nullptr);
  }

  /// Adds the separate calibration scan of raw MRI data, from which its coil maps are then made.
  void add_calibration(Sources& sources) const {
    const StoredArray* lines = find_named(contents_.arrays, "calibration");
    if (!lines || !is_raw_kspace(contents_, main_.array)) return;
    Source& source = sources[input_.name + ".calibration"] =
        make_source(*lines, selections_, main_.file);
    correct_voxels(source.spec, lines->spec, selections_);
  }

  /// Adds the noise scan and the trajectory that a file holds beside its k-space.
  void add_kspace_parts(Sources& sources, const Pipeline& pipeline) const {
    const StageDefinition* stage = kspace_stage(pipeline, input_.name);
    if (!stage) return;
    if (const StoredArray* noise = find_named(contents_.arrays, "noise");
        noise && contents_.format == "ISMRMRD") {
      std::vector<Selection> coils = selections_;
      std::erase_if(coils, [](const Selection& selection) { return selection.axis != "coil"; });
      sources[input_.name + ".noise"] = make_source(*noise, coils, main_.file);
    }
    const std::string& own = main_.array.name;
    const std::string name = "trajectory" + (own.starts_with("kspace_") ? own.substr(6) : "");
    if (const StoredArray* points = find_named(contents_.arrays, name);
        points && takes_trajectory(*stage))
      sources[input_.name + ".trajectory"] = make_source(*points, selections_, main_.file);
  }

  /// Adds the arrays of a sparse matrix. Its entries are read now, since nothing else gives their
  /// number.
  void add_sparse_parts(Sources& sources) const {
    const StoredArray& matrix = main_.array;
    if (!matrix.read_sparse || sources.at(input_.name).spec.shape() != matrix.spec.shape()) return;
    const SparseMatrix entries = naming(main_.file, [&] { return matrix.read_sparse({}); });
    for (const auto& [part, array] : linalg::sparse_parts(entries)) {
      sources[input_.name + "." + (part == "input" ? "entries" : part)] =
          watched({"", array.spec(), source_of(array).read_box}, main_.file);
    }
  }

 private:
  std::optional<ArrayInFile> find_part(const std::string& part) {
    const InputDefinition* given = find_named(given_, part);
    if (!given || (given->path.empty() && !given->values && !given->contents))
      return contents_.part(part) ? std::optional(part_or_main(contents_, part)) : std::nullopt;
    if (const auto level = part == "angles" ? std::nullopt : level_of(*given))
      return ArrayInFile{
          in_memory(array_from(image_spec({}, DType::float64), [&](Index) { return *level; })), {}};
    try {
      const FileContents contents = open_input(*given);
      files_.push_back(contents.file);
      files_.insert(files_.end(), contents.other_files.begin(), contents.other_files.end());
      const bool whole_file = given->dataset.empty() &&
                              (given->contents || contents.file == given->folder / given->path);
      ArrayInFile found = part_or_main(contents, whole_file ? part : "");
      const Path& first = contents.other_files.empty() ? contents.file : contents.other_files[0];
      if (part == "darks" && esrf::is_summed_dark(first))
        found.array = esrf::mean_dark(found.array, first);
      return found;
    } catch (const InputError& error) {
      throw InputError(fmt::format("its {}: {}", part, error.what()));
    }
  }

  void apply_given_frames() {
    Sources stored{{input_.name, make_source(main_.array, {}, {})}};
    for (const std::string part : {"flats", "darks"}) {
      if (find_named(given_, part)) add_frames(stored, part, find_part(part), {});
    }
    if (stored.size() > 1) main_.array = contents_.scan_with_frames(stored);
  }

  /// Guesses the unit of a scan of floats. The whole scan decides, whatever part of it is selected.
  void recognise_unit() {
    StoredArray& scan = main_.array;
    if (is_integer(scan.spec.dtype) || is_complex(scan.spec.dtype) ||
        scan.spec.attributes.has("unit") || !scan.spec.find_axis("angle"))
      return;
    const std::string unit = unit_by_profile(make_source(scan, {}, main_.file));
    if (unit.empty()) return;
    scan.spec.attributes.set(attribute::unit, unit);
    scan.warnings.push_back(
        fmt::format("it has no unit, and is taken for {}, as it is {} towards its edges; to change "
                    "that, use --set {}.unit",
                    unit == "transmission" ? unit : "line integrals",
                    unit == "transmission" ? "greater" : "less", input_.name));
  }

  void set_flat_times(Sources& sources, Index t) const {
    Source& scan = sources.at(input_.name);
    Source& flats = sources.at(input_.name + ".flats");
    const ArraySpec& whole = main_.array.spec;
    const auto axis = whole.find_axis("angle");
    if (!axis || flats.spec.attributes.has(attribute::views_before.name) ||
        !flats.spec.find_axis("frame") || !has_two_halves(flats))
      return;
    // Flats that are shared by a series of scans are from before and after all of it.
    const bool shared = series && flats_ && flats_->array.spec.rank() < 4;
    const SteppedRange kept = ranges_of(whole, selections_)[*axis];
    Numbers views(kept.size());
    for (Index i = 0; i < kept.size(); ++i)
      views[i] = static_cast<double>(kept.at(i) + (shared ? series->views_before(t) : 0));
    Numbers frames(flats.spec.extent(0));
    std::fill(frames.begin() + std::ssize(frames) / 2, frames.end(),
              static_cast<double>(shared ? series->all_views() : whole.extent(*axis)));
    scan = with_attributes(scan, {{attribute::views_before.name, views}});
    flats = with_attributes(flats, {{attribute::views_before.name, frames}});
    flats.read_box = [read = flats.read_box, file = flats.file](const Box& box,
                                                                const Monitor& monitor) {
      monitor.warn(file.string() +
                   ": its flats change halfway, so they are taken to be from before and after the "
                   "scan, and are interpolated");
      return read(box, monitor);
    };
    if (sources.contains("flats")) sources["flats"] = flats;
  }

  /// Names a scan's axes if the number of angles, or the flats' shape, leaves no doubt. A single
  /// image with a range of angles is a sinogram, with a line for each view.
  void infer_axes(Index angles, bool range, const std::optional<ArrayInFile>& flats) {
    const Shape shape = main_.array.spec.shape();
    if (one_by_one_ &&
        is_plain_series(main_.array.spec, angles, flats ? &flats->array.spec : nullptr))
      return name_axes(main_.array, ct::scan_axes(4));
    if (!has_plain_axes(main_.array.spec) || shape.size() < 2 || shape.size() > 3) return;
    bool views_first = shape[0] == angles && std::ranges::count(shape, angles) == 1;
    if (shape.size() == 2 && (range || shape[0] == angles)) views_first = true;
    if (shape.size() == 2 && !views_first && shape[1] == angles)
      return name_axes(main_.array, {"column", "angle"});
    if (flats && flats->array.spec.rank() >= 2 && shape.size() == 3 && shape[0] != shape[1]) {
      const ArraySpec& frames = flats->array.spec;
      views_first = views_first || (frames.extent(-2) == shape[1] && frames.extent(-1) == shape[2]);
    }
    if (!views_first) return;
    name_axes(main_.array, ct::scan_axes(main_.array.spec.rank()));
  }

  void attach_angles(const std::optional<ArrayInFile>& flats) {
    const InputDefinition* given = find_named(given_, "angles");
    const bool range = given && (given->start || given->stop);
    std::vector<double> angles;
    std::string unit = given ? given->unit : "";
    if (const auto stored = range ? std::nullopt : find_part("angles")) {
      StoredArray list = stored->array;
      if (list.spec.rank() == 1 && list.spec.size() == std::ssize(contents_.is_view))
        list = frames_of(list, indices_of(contents_.is_view));
      angles = read_angles(as_one_list(list, main_.array.spec), "radians");
      if (unit.empty()) unit = list.spec.attributes[attribute::unit];
    }
    infer_axes(std::ssize(angles), range, flats);

    ArraySpec& spec = main_.array.spec;
    const auto axis = spec.find_axis("angle");
    if (!axis && !given) return;
    if (!axis) {
      throw InputError(
          fmt::format("which axis of {} do the {}angles belong to? Name the axes in the file's "
                      "order, as in --set {}.axes={}",
                      describe(spec), range ? "" : fmt::format("{} ", angles.size()), input_.name,
                      join(ct::scan_axes(spec.rank()), ",")));
    }
    if (given && !range && !given->endpoint)
      throw InputError("angles.endpoint needs a start and a stop");
    if (range && !main_.array.gap.empty()) {
      throw InputError(
          fmt::format("{}, so evenly spaced angles would not be its frames'; give a list of them "
                      "with --input angles=FILE",
                      main_.array.gap));
    }
    if (range) angles = angle_range(*given, spec.extent(*axis));
    if (!angles.empty()) set_angles(angles, unit, *axis, range);
  }

  void set_angles(Numbers angles, const std::string& unit, int axis, bool range) {
    ArraySpec& spec = main_.array.spec;
    const auto t = one_by_one_ ? spec.find_axis("t") : std::nullopt;
    const Index views = input_.views_per_volume;
    angles = in_radians_by_first(angles, unit, t ? spec.extent(axis) : views);
    if (range && views > 0 && views < std::ssize(angles) &&
        std::abs(angles[views] - angles[0]) < 170 * degree)
      throw InputError(
          "the range of angles leaves a volume under half a turn; start and stop are those of all "
          "the views, over all turns");
    if (std::ssize(angles) == views) {
      for (Index i = views; i < spec.extent(axis); ++i) angles.push_back(angles[i % views]);
    }
    if (t && std::ssize(angles) == spec.extent(*t) * spec.extent(axis)) {
      series_angles_ = angles;
      return;
    }
    if (std::ssize(angles) != spec.extent(axis)) {
      throw InputError(
          fmt::format("it has {} frames but {} angles; if its axes are not ({}), name them with "
                      "--set {}.axes=...",
                      spec.extent(axis), angles.size(), join(names_of(spec.axes)), input_.name));
    }
    spec.attributes.set(attribute::angles, angles);
  }

  /// Whether only the order (frame, row, column) fits the scan's detector.
  [[nodiscard]] bool is_stack_of_frames(const ArraySpec& frames) const {
    const ArraySpec& scan = main_.array.spec;
    const auto row = scan.find_axis("row");
    return row && frames.rank() == 3 && scan.rank() == 3 &&
           frames.extent(*row) != scan.extent(*row) && frames.extent(1) == scan.extent(*row);
  }

  void add_frames(Sources& sources, const std::string& part, std::optional<ArrayInFile> frames,
                  std::vector<Selection> selections) const {
    const InputDefinition* given = find_named(given_, part);
    if (!frames) {
      if (given) throw InputError(fmt::format("its {} have no path", part));
      return;
    }
    StoredArray& array = frames->array;
    if (array.spec.size() == 1) {
      const Source level =
          level_frames(array.read(whole_box(array.spec), {}).at(0), sources.at(input_.name).spec);
      sources[input_.name + "." + part] = level;
      if (given) sources[part] = level;
      return;
    }
    if (given) {
      apply_description(array, given->name, given->axes, given->spacing, given->unit);
      selections.insert(selections.begin(), given->select.begin(), given->select.end());
    }
    // Flats and darks usually have the scan's axis order, and a selection of views does not cut
    // them.
    Names names = names_of(main_.array.spec.axes);
    if (array.spec.rank() + 1 == main_.array.spec.rank()) std::erase(names, "angle");
    if (is_stack_of_frames(array.spec)) names = {"frame", "row", "column"};
    if (has_plain_axes(array.spec) && std::ssize(names) == array.spec.rank())
      name_axes(array, names);
    if (const auto axis = array.spec.find_axis("angle")) array.spec.axes[*axis].name = "frame";
    array.spec.attributes.erase(attribute::angles);
    Source source = make_source(array, selections, frames->file);
    if (part == "flats") source = warn_of_saturation(warn_of_dark_flats(source));
    sources[input_.name + "." + part] = source;
    if (given) sources[part] = source;
  }

  InputDefinition input_;
  std::vector<InputDefinition> given_;
  std::vector<Selection> selections_;
  FileContents contents_;
  ArrayInFile main_;
  std::vector<Path> files_ = contents_.other_files;
  bool is_kspace_;
  bool one_by_one_;  ///< The pipeline takes one scan at a time.
  std::optional<ArrayInFile> flats_;
  std::optional<ArrayInFile> darks_;
  Numbers series_angles_;  ///< The angles of all scans, if each has its own.
};

/// The sources of one input for each of its scans, if it is a series. The first scan's traits hold
/// for all, so that their volumes have one size.
std::optional<InputSeries> series_of(const std::shared_ptr<const InputOpener>& opener,
                                     const std::string& name, const Attributes& traits,
                                     bool allowed) {
  const std::optional<ScanSeries>& scans = opener->series;
  if (!scans) return std::nullopt;
  if (!allowed && scans->times().size() > 1) {
    throw InputError(
        fmt::format("it is a series of {} scans, which only a plain run takes, and only in one "
                    "input; --select t=0:1 takes one scan",
                    scans->times().size()));
  }
  const auto at = [=](Index t) {
    Sources own;
    opener->add_to(own, t);
    own[name] = with_attributes(own.at(name), traits);
    return own;
  };
  return InputSeries{scans->times(), at, scans->shares_angles()};
}

void check_selections(const Pipeline& pipeline, const Sources& sources, bool series) {
  Names axes;
  if (series) axes.emplace_back("t");
  for (const auto& [name, source] : sources) {
    for (const Axis& axis : source.spec.axes) {
      if (std::ranges::count(axes, axis.name) == 0) axes.push_back(axis.name);
    }
  }
  for (const Selection& selection : pipeline.select) {
    if (std::ranges::count(axes, selection.axis) > 0) continue;
    throw InputError(selection.origin + ": " + unknown_name("axis", selection.axis, axes));
  }
}

}  // namespace

Sources open_inputs(const Pipeline& pipeline) { return open_inputs_or_series(pipeline, nullptr); }

Sources open_inputs_or_series(const Pipeline& pipeline, std::optional<InputSeries>* series) {
  std::vector<InputDefinition> parts;
  std::vector<InputDefinition> others;
  for (const InputDefinition& input : pipeline.inputs)
    (is_part(input) ? parts : others).push_back(input);
  // With no scan to complete, the parts are ordinary inputs.
  if (others.empty()) std::swap(parts, others);
  const InputDefinition* scan = find_named(others, "scan");
  const bool sparse = std::ranges::any_of(pipeline.stages, [](const StageDefinition& stage) {
    return stage.enabled && linalg::takes_sparse(*stage.declaration);
  });

  Sources sources;
  std::optional<InputSeries> found;
  for (const InputDefinition& input : others) {
    const auto own_parts = &input == (scan ? scan : &others.front()) ? parts : decltype(parts)();
    try {
      const auto opener = std::make_shared<InputOpener>(input, own_parts, pipeline);
      opener->add_to(sources, 0);
      const Attributes traits = opener->find_traits(sources, pipeline);
      if (!traits.entries().empty())
        sources[input.name] = with_attributes(sources.at(input.name), traits);
      opener->add_calibration(sources);
      opener->add_kspace_parts(sources, pipeline);
      find_kspace_origins(sources, pipeline, input.name);
      if (sparse) opener->add_sparse_parts(sources);
      if (auto own = series_of(opener, input.name, traits, series && !found); own && !found)
        found = own;
    } catch (const PlacedError&) {
      throw;
    } catch (InputError& error) {
      error.locate(input.name, fmt::format("{}: input '{}'", input.origin, input.name));
      throw;
    }
  }
  check_selections(pipeline, sources, found.has_value());
  match_trajectories(sources, pipeline);
  if (!series || !found) return sources;
  found->at = [own_at = found->at, first = std::make_shared<const Sources>(sources)](Index t) {
    Sources all = t == 0 ? Sources() : own_at(t);
    all.insert(first->begin(), first->end());
    return all;
  };
  *series = found;
  return sources;
}

}  // namespace lockstep::io
