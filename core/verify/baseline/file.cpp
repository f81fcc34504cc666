// HDF5 has checksums for a file's structure and attributes from its format 1.8 on, but none for
// strings of variable length. So a baseline has none of those, and a checksum on each dataset.

#include "core/verify/baseline/file.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <unistd.h>

#include "core/array/checksum.hpp"
#include "core/array/make.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/worker/protocol.hpp"
#include "core/io/format.hpp"
#include "core/io/stamp.hpp"

namespace lockstep::io {
namespace {

using baseline::Baseline;
using hdf5::Object;

constexpr int baseline_format = 1;
constexpr const char* format_attribute = "lockstep_baseline_format";

Array number(double value, DType type = DType::float64) {
  return array_from(image_spec({}, type), [=](Index) { return value; });
}

Array bytes_of(const std::string& text) {
  Array array(image_spec({std::ssize(text)}, DType::uint8));
  std::ranges::copy(text, array.writable<std::uint8_t>().begin());
  return array;
}

/// The most that is in memory at once while an array is written or held to its checksum.
constexpr Index portion = Index{1} << 24;

void write_checked(const Object& group, const std::string& name, const Source& array,
                   const Monitor& monitor, const char* attribute, const std::string& text) {
  Object dataset = hdf5::reserve_dataset(group, name, array.spec);
  const auto read_and_write = [&](const Box& box, const Monitor& own) {
    Array values = array.read_box(box, {own.stop});
    hdf5::transfer(dataset, box, values, true, own);
    return values;
  };
  dataset.set_fixed("xxh3", checksum({array.spec, read_and_write}, portion, monitor));
  dataset.set_fixed(attribute, text);
  dataset.close();
}

std::string text_attribute(const Object& owner, const char* name) {
  const Names texts = owner.texts(name);
  if (texts.size() != 1) throw InputError(fmt::format("the attribute {} cannot be read", name));
  return texts.front();
}

double number_attribute(const Object& owner, const char* name) {
  const std::vector<double> numbers = owner.numbers(name);
  if (numbers.size() != 1) throw InputError(fmt::format("the attribute {} cannot be read", name));
  return numbers.front();
}

template <class Work>
auto suspecting_damage(const Path& file, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: it is damaged or cut short: {}", file.string(), error.what()));
  }
}

void require_checksum(const Object& dataset, const std::string& sum, const std::string& name) {
  if (sum != text_attribute(dataset, "xxh3"))
    throw InputError(fmt::format("{} does not match its checksum", name));
}

std::string read_bytes(const Object& root, const std::string& name) {
  const Object dataset = root.open(name);
  const Object type(H5Dget_type(dataset.id()), "reading " + name);
  if (H5Tis_variable_str(type.id()) != 0) throw InputError(name + " has been rewritten");
  Array array(image_spec(
      {image_spec(hdf5::shape_of(dataset)).size() * static_cast<Index>(H5Tget_size(type.id()))},
      DType::uint8));
  const auto bytes = array.writable<std::uint8_t>();
  if (!bytes.empty())
    hdf5::check(H5Dread(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()),
                "reading " + name);
  require_checksum(dataset, checksum(array), name);
  return {bytes.begin(), bytes.end()};
}

Source recorded_array(const Path& file, const Object& root, const std::string& name) {
  const Object dataset = root.open(name);
  const FileStamp stamp(file);
  ArraySpec spec = protocol::parse_spec(text_attribute(dataset, "spec"));
  drop_misfit_lists(spec);
  if (hdf5::shape_of(dataset) != spec.shape() || hdf5::dtype_of(dataset) != spec.dtype)
    throw InputError(fmt::format("{} is not {}", name, describe(spec)));
  const auto read = [=, sound = std::make_shared<bool>()](const Box& box, const Monitor& monitor) {
    stamp.check();  // Another file in its place might have links.
    return guarded(
        [&] {
          return suspecting_damage(file, [&] {
            const Object again = hdf5::open_for_reading(file).open(name);
            const auto read_box = [&](const Box& part, const Monitor& own) {
              Array values(crop(spec, part));
              hdf5::transfer(again, part, values, false, own);
              return values;
            };
            Array array = read_box(box, monitor);
            if (box == whole_box(spec)) {
              require_checksum(again, checksum(array), name);
            } else if (!*sound) {
              require_checksum(again, checksum({spec, read_box}, portion, {monitor.stop}), name);
            }
            *sound = true;
            return array;
          });
        },
        {&stamp, 1});
  };
  return {spec, read, file};
}

void read_stages(const Object& root, Baseline& baseline) {
  for (const std::string& id : split(text_attribute(root.open("stages"), "order"), ' ')) {
    const std::string path = "stages/" + id;
    const Object group = root.open(path);
    baseline.stages.push_back({id, text_attribute(group, "kind"),
                               number_attribute(group, "seconds"),
                               text_attribute(group, "compiler")});
    if (const Numbers cut = group.numbers("slabs");
        cut.size() == 2 && std::abs(cut[0]) < 99 && std::abs(cut[1]) < 1e15)
      baseline.stages.back().cut = {static_cast<int>(cut[0]), static_cast<Index>(cut[1])};
    for (const std::string& output : group.links()) {
      baseline.outputs[fmt::format("{}.{}", id, output)] =
          recorded_array(baseline.file, root, fmt::format("{}/{}", path, output));
    }
  }
}

Baseline read_baseline(const Path& file, const Object& root) {
  Baseline baseline{.file = file,
                    .created = text_attribute(root, "created"),
                    .backend = {.name = text_attribute(root, "backend")},
                    .on_gpu = number_attribute(root, "on_gpu") != 0,
                    .pipeline = read_bytes(root, "pipeline"),
                    .coverage = number_attribute(root, "coverage"),
                    .part = text_attribute(root, "part")};
  const Numbers revision = root.numbers("definitions");
  baseline.definitions =
      revision.empty() ? 0 : static_cast<int>(std::fmin(std::fmax(revision[0], 0), 1e9));
  if (text_attribute(root, "precision") == "float64")
    baseline.backend.precision = Precision::float64;
  const Object environment = root.open("environment");
  for (const std::string& name : environment.attribute_names())
    baseline.backend.environment[name] = text_attribute(environment, name.c_str());
  for (const std::string& name : root.open("code").links()) {
    const std::string path = "code/" + name;
    baseline.code.push_back(
        {name, text_attribute(root.open(path), "origin"), read_bytes(root, path)});
  }
  for (const std::string& key : root.open("inputs").links())
    baseline.inputs[key] = recorded_array(file, root, "inputs/" + key);
  read_stages(root, baseline);
  return baseline;
}

/// A baseline may come from anyone, and must not pass off another file's data as its own. Nothing
/// is opened through a link before this has seen them all.
void require_self_contained(const Object& root) {
  const auto refuse = [](const std::string& name, const char* what) {
    throw InputError(fmt::format(
        "its {} is {}, but a baseline holds all its data itself and reads no other file", name,
        what));
  };
  for (const std::string& name : root.links()) {
    H5L_info_t link{};
    hdf5::check(H5Lget_info(root.id(), name.c_str(), &link, H5P_DEFAULT), "reading " + name);
    if (link.type != H5L_TYPE_HARD) refuse(name, "a link");
    const Object object = root.open(name);
    if (H5Iget_type(object.id()) != H5I_DATASET) continue;
    const Object layout = hdf5::layout_of(object);
    if (H5Pget_layout(layout.id()) == H5D_VIRTUAL) refuse(name, "a virtual dataset");
    if (H5Pget_external_count(layout.id()) != 0) refuse(name, "in external storage");
  }
}

/// Its code is beside it when it is unpacked, so any other path leads to another file.
void require_own_code(const Baseline& baseline) {
  for (const std::string& file : code_paths_in(baseline.pipeline, baseline.file)) {
    if (!file.starts_with(user::example_prefix) &&
        (!find_named(baseline.code, file) || Path(file).has_parent_path())) {
      throw InputError(
          fmt::format("{}: its pipeline names the file {}, but a baseline holds all its code "
                      "itself and reads no other file",
                      baseline.file.string(), file));
    }
  }
}

}  // namespace

bool is_baseline(const Path& file) try {
  std::error_code absent;
  return std::filesystem::is_regular_file(file, absent) &&
         format_inside(file) == format_for(".h5") &&
         !hdf5::open_for_reading(file).numbers(format_attribute).empty();
} catch (const InputError&) {
  return false;  // Whoever opens it says what is wrong.
}

Baseline open_baseline(const Path& file) {
  if (access(file.c_str(), R_OK) != 0)
    throw InputError(
        fmt::format("cannot read the baseline {}: {}", file.string(), system_message()));
  if (std::filesystem::is_directory(file))
    throw InputError(file.string() +
                     " is a folder, not a baseline; lockstep diff compares folders of taps");
  if (std::filesystem::is_regular_file(file) && format_inside(file) == format_for(".h5"))
    suspecting_damage(file, [&] { return hdf5::open_for_reading(file); });
  if (!is_baseline(file)) {
    throw InputError(
        fmt::format("{} is not a baseline, or is damaged at its start; lockstep record makes one",
                    file.string()));
  }
  const Object root = hdf5::open_for_reading(file);
  if (const double format = root.numbers(format_attribute).front(); format != baseline_format) {
    throw InputError(fmt::format(
        "{} is a baseline of format {}, which needs a newer Lockstep; this one reads format {}",
        file.string(), format, baseline_format));
  }
  suspecting_damage(file, [&] { return root.links(); });
  naming(file, [&] { require_self_contained(root); });
  Baseline baseline = suspecting_damage(file, [&] { return read_baseline(file, root); });
  require_own_code(baseline);
  return baseline;
}

FileContents baseline_contents(const Path& file, const std::string& dataset) {
  const Baseline baseline = open_baseline(file);
  FileContents contents{.format = fmt::format("Lockstep baseline, recorded at {} with {}",
                                              baseline.created, describe(baseline.backend)),
                        .file = file};
  std::map<std::string, std::string> aliases;
  const auto add = [&](const std::string& key, const std::string& path, const Source& source) {
    contents.arrays.push_back({path, source.spec, source.read_box});
    aliases[key] = aliases[path] = path;
  };
  for (const auto& [key, source] : baseline.inputs) add(key, "inputs/" + key, source);
  const baseline::Unpacked unpacked(baseline);
  for (const Step& step : unpacked.plan.steps) {
    for (const std::string& key : step.outputs) {
      add(key, "stages/" + join(split(key, '.'), "/"), baseline.outputs.at(key));
      contents.main = aliases.emplace(step.name, aliases[key]).first->second;
    }
  }
  if (dataset.empty()) return contents;
  const auto wanted = aliases.find(Path(dataset).relative_path());
  if (wanted == aliases.end())
    throw InputError(fmt::format("{}: {}", file.string(),
                                 unknown_name("stage", dataset, names_of(baseline.stages))));
  contents.main = wanted->second;
  return contents;
}

BaselineWriter::BaselineWriter(const Path& file) : root_(hdf5::create_file(file)) {}

void BaselineWriter::add_input(const std::string& key, const Source& array,
                               const Monitor& monitor) {
  write_checked(root_.group("inputs"), key, array, monitor, "spec",
                protocol::spec_text(array.spec));
}

void BaselineWriter::add_output(const std::string& key, const Source& array,
                                const Monitor& monitor) {
  const Names parts = split(key, '.');
  write_checked(root_.group("stages").group(parts.at(0)), parts.at(1), array, monitor, "spec",
                protocol::spec_text(array.spec));
}

void BaselineWriter::finish(const Baseline& baseline) {
  root_.set(format_attribute, number(baseline_format, DType::int32));
  root_.set("definitions", number(baseline.definitions, DType::int32));
  root_.set_fixed("created", baseline.created);
  root_.set_fixed("backend", baseline.backend.name);
  root_.set_fixed("precision", name_of(storage_of(baseline.backend.precision)));
  root_.set("on_gpu", number(baseline.on_gpu ? 1 : 0, DType::int32));
  root_.set("coverage", number(baseline.coverage));
  root_.set_fixed("part", baseline.part);
  hdf5::write_text(root_, "pipeline", baseline.pipeline)
      .set_fixed("xxh3", checksum(bytes_of(baseline.pipeline)));
  for (const auto& [name, value] : baseline.backend.environment)
    root_.group("environment").set_fixed(name.c_str(), value);
  for (const char* name : {"environment", "code"}) root_.group(name).close();
  for (const baseline::RecordedCode& code : baseline.code)
    write_checked(root_.group("code"), code.name, source_of(bytes_of(code.content)), {}, "origin",
                  code.origin);
  root_.group("stages").set_fixed("order", join(names_of(baseline.stages), " "));
  for (const baseline::RecordedStage& stage : baseline.stages) {
    const Object group = root_.group("stages").group(stage.name);
    group.set_fixed("kind", stage.kind);
    group.set("seconds", number(stage.seconds));
    group.set_fixed("compiler", stage.compiler);
    const Shape cut{stage.cut.axis, stage.cut.thickness};
    if (stage.cut.axis >= 0)
      group.set("slabs", array_from(image_spec({2}, DType::int64),
                                    [&](Index i) { return static_cast<double>(cut[i]); }));
  }
  root_.close();
}

}  // namespace lockstep::io
