// This file reads virtual datasets. The library keeps every source open, and gives the fill value
// for any that it cannot open, whatever the reason. So each source is read here as an array of its
// own.

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "core/array/piece.hpp"
#include "core/io/formats/hdf5.hpp"
#include "core/io/formats/hdf5_selection.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

/// Some elements of a source, and where they lie in the virtual dataset.
struct Mapping {
  std::shared_ptr<const StoredArray> source;
  SpaceSelection from;
  SpaceSelection to;
  Box bounds = to.bounds();
};

std::optional<Box> overlap(Box a, const Box& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = {std::max(a[i].from, b[i].from), std::min(a[i].to, b[i].to)};
    if (a[i].size() <= 0) return std::nullopt;
  }
  return a;
}

/// In a source's name, %b stands for the number of a block and %% for %.
std::string name_of_block(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool escape = pattern[i] == '%' && i + 1 < pattern.size();
    name += escape && pattern[++i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

class SourceFinder {
 public:
  SourceFinder(const Object& dataset, StoredArray& whole, const DatasetInspection& inspection)
      : holder_(dataset.file()), whole_(whole), inspection_(inspection) {
    const Object layout = layout_of(dataset);
    std::size_t count = 0;
    H5Pget_virtual_count(layout.id(), &count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto text = [&](const auto get) {
        std::string name(std::max<ssize_t>(0, get(layout.id(), i, nullptr, 0)), '\0');
        get(layout.id(), i, name.data(), name.size() + 1);
        return name;
      };
      add_mapping(text(H5Pget_virtual_filename), text(H5Pget_virtual_dsetname),
                  SpaceSelection({H5Pget_virtual_srcspace(layout.id(), i), "reading its sources"}),
                  SpaceSelection({H5Pget_virtual_vspace(layout.id(), i), "reading its sources"}));
    }
  }

  std::vector<Mapping> mappings;

 private:
  /// Looks for a source where the library would, except in the current folder, whose files may be
  /// unrelated.
  [[nodiscard]] std::optional<Path> locate(const Path& name) const {
    if (name == ".") return holder_;
    std::error_code absent;
    std::vector<Path> folders{holder_.parent_path(),
                              std::filesystem::canonical(holder_, absent).parent_path()};
    if (const char* prefixes = std::getenv("HDF5_VDS_PREFIX")) {
      for (const std::string& prefix : split(prefixes, ':')) {
        constexpr std::string_view origin = "${ORIGIN}";
        folders.emplace_back(prefix.starts_with(origin)
                                 ? folders[1].string() + prefix.substr(origin.size())
                                 : prefix);
      }
      std::rotate(folders.begin(), folders.begin() + 2, folders.end());
    }
    for (const Path& tail : {name, name.filename()}) {
      for (const Path& folder : folders) {
        if (std::filesystem::exists(folder / tail, absent)) return folder / tail;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool exists(const std::string& name, const std::string& path,
                            bool numbered_path) const {
    const std::optional<Path> file = locate(name);
    return file && (!numbered_path ||
                    H5Lexists(open_for_reading(*file).id(), path.c_str(), H5P_DEFAULT) > 0);
  }

  std::shared_ptr<const StoredArray> open_source(const std::string& name, const std::string& path) {
    std::shared_ptr<const StoredArray>& known = sources_[{name, path}];
    if (known) return known;
    const std::optional<Path> file = locate(name);
    if (!file)
      throw InputError(fmt::format("it is a virtual dataset whose source {} is missing", name));
    StoredArray array = naming(*file, [&, &found = *file] {
      const Object source = open_for_reading(found).open(path, {}, &inspection_.files);
      DatasetInspection deeper = inspection_;
      deeper.chain.push_back(std::filesystem::canonical(found).string() + ":" + path);
      if (std::ranges::count(deeper.chain, deeper.chain.back()) > 1)
        throw InputError(path + " is among its own sources");
      std::optional<StoredArray> opened = open_dataset(found, source, path);
      if (!opened || is_complex(opened->spec.dtype) != is_complex(whole_.spec.dtype))
        throw InputError(path + " holds no numbers of its kind");
      inspect(source, *opened, deeper);
      return *opened;
    });
    name_errors(array, *file);
    whole_.read_unit = array.read_unit;
    whole_.buffer = std::max(whole_.buffer, array.buffer);
    whole_.separable_axes = std::min(whole_.separable_axes, array.separable_axes);
    for (const std::string& warning : array.warnings)
      whole_.warnings.push_back(
          fmt::format("its source {}: {}", file->filename().string(), warning));
    return known = std::make_shared<StoredArray>(std::move(array));
  }

  void add_mapping(const std::string& name, const std::string& path, const SpaceSelection& from,
                   const SpaceSelection& to) {
    const std::string file = name_of_block(name, 0);
    const std::string dataset = name_of_block(path, 0);
    if (!to.unlimited_axis()) return add(file, dataset, from, to);
    if (const auto axis = from.unlimited_axis()) {
      const Shape shape = open_source(file, dataset)->spec.shape();
      const Range there{0, *axis < std::ssize(shape) ? from.indices_below(shape[*axis]) : 1};
      return add(file, dataset, from.part(there), to.part(there));
    }
    // Numbered sources end at the first that is absent, unless a later one shows that it is
    // missing.
    constexpr Index looked_ahead = 100;
    const bool numbered_path = name_of_block(path, 1) != dataset;
    if (!numbered_path && name_of_block(name, 1) == file)
      throw InputError("it is damaged: a source repeats without end");
    for (Index block = 0, next = 0; block <= next + looked_ahead; ++block) {
      if (block > 0 &&
          !exists(name_of_block(name, block), name_of_block(path, block), numbered_path))
        continue;
      for (; next <= block; ++next)
        add(name_of_block(name, next), name_of_block(path, next), from,
            to.part({next * to.block_length(), (next + 1) * to.block_length()}));
    }
  }

  void add(const std::string& file, const std::string& dataset, const SpaceSelection& from,
           const SpaceSelection& to) {
    if (to.count() == 0) return;
    const std::shared_ptr<const StoredArray> source = open_source(file, dataset);
    const std::optional<SpaceSelection> fitted = from.within(source->spec.shape());
    if (!fitted || fitted->count() != to.count()) {
      throw InputError(fmt::format(
          "its source {} in {} is {}, which is not what it takes from there; is that cut short?",
          dataset, file, describe(source->spec)));
    }
    mappings.push_back({source, *fitted, to});
  }

  Path holder_;
  StoredArray& whole_;
  const DatasetInspection& inspection_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const StoredArray>> sources_;
};

/// Reads the chosen elements of a source, in order, and converts them to `type`.
Memory gathered(const StoredArray& source, const SpaceSelection& chosen, DType type,
                const Monitor& monitor) {
  const Array around = source.read(chosen.bounds(), monitor);
  const SpaceSelection local =
      SpaceSelection(source.spec.shape(), chosen.bounds())
          .project(chosen, SpaceSelection(make_space(around.spec().shape())));
  const Object stored = native_type(source.spec.dtype);
  Memory values(chosen.count() * std::max(size_of(type), size_of(source.spec.dtype)));
  check(H5Dgather(local.id(), around.memory().bytes().data(), stored.id(), values.bytes().size(),
                  values.bytes().data(), nullptr, nullptr),
        "gathering a source");
  if (type == source.spec.dtype) return values;
  const Memory background(is_complex(type) ? std::ssize(values.bytes()) : 0);
  check(H5Tconvert(stored.id(), native_type(type).id(), chosen.count(), values.bytes().data(),
                   background.bytes().data(), H5P_DEFAULT),
        "converting a source");
  return values.slice(0, chosen.count() * size_of(type));
}

void scatter(std::span<std::byte> values, const SpaceSelection& places, const Array& into) {
  const auto give = [](const void** data, std::size_t* size, void* all) -> herr_t {
    *data = static_cast<std::span<std::byte>*>(all)->data();
    *size = static_cast<std::span<std::byte>*>(all)->size();
    return 0;
  };
  check(H5Dscatter(give, &values, native_type(into.spec().dtype).id(), places.id(),
                   into.memory().bytes().data()),
        "placing a source");
}

/// Reads the elements that a mapping supplies to `part`, a part of the `box` that `into` holds.
void read_mapped(const Mapping& mapping, const Shape& shape, Box part, const Box& box,
                 const Array& into, const Monitor& monitor) {
  constexpr Index most_at_once = Index{1} << 24;
  const SpaceSelection from = mapping.to.project({shape, part}, mapping.from);
  if (from.count() == 0) return;
  const ArraySpec& spec = into.spec();
  const SpaceSelection to = SpaceSelection(shape, box)
                                .project(mapping.from.project(from, mapping.to),
                                         SpaceSelection(make_space(spec.shape())));
  const ArraySpec around = crop(mapping.source->spec, from.bounds());
  Range run{0, 1};
  for (int axis = 0; const Range& range : to.bounds()) {
    run.from += range.from * spec.stride(axis);
    run.to += (range.to - 1) * spec.stride(axis++);
  }
  const Index width = size_of(spec.dtype);
  if (around.dtype == spec.dtype && around.size() == from.count() && run.size() == from.count())
    return read_into(*mapping.source, from.bounds(),
                     into.memory().slice(run.from * width, run.size() * width), monitor);
  if (around.bytes() <= most_at_once || part[0].size() == 1)
    return scatter(gathered(*mapping.source, from, spec.dtype, monitor).bytes(), to, into);
  const Range all = part[0];
  for (const Range half :
       {Range{all.from, all.from + all.size() / 2}, Range{all.from + all.size() / 2, all.to}}) {
    part[0] = half;
    read_mapped(mapping, shape, part, box, into, monitor);
  }
}

}  // namespace

void inspect_virtual(const Object& dataset, StoredArray& array,
                     const DatasetInspection& inspection) {
  const auto mappings =
      std::make_shared<std::vector<Mapping>>(SourceFinder(dataset, array, inspection).mappings);
  ArraySpec& spec = array.spec;
  for (const Mapping& mapping : *mappings) {
    if (std::ssize(mapping.bounds) != spec.rank())
      throw InputError("it is damaged: a source has other axes");
    for (int axis = 0; axis < spec.rank(); ++axis)
      spec.axes[axis].size = std::max(spec.extent(axis), mapping.bounds[axis].to);
  }
  const Shape shape = claimed_spec(spec.dtype, spec.shape()).shape();
  for (Mapping& mapping : *mappings) mapping.to = mapping.to.within(shape).value_or(mapping.to);

  array.fill = [mappings, shape](const Box& box, const Array& into, const Monitor& monitor) {
    for (const Mapping& mapping : *mappings) {
      const Monitor own = monitor.part(static_cast<double>(&mapping - mappings->data()),
                                       static_cast<double>(mappings->size()));
      if (const auto part = overlap(box, mapping.bounds))
        read_mapped(mapping, shape, *part, box, into, own);
    }
  };
  array.read = filled_by(spec, array.fill).read;

  const auto present = [mappings, shape](const Box& box) {
    std::vector<SpaceSelection> parts;
    for (const Mapping& mapping : *mappings) {
      if (!overlap(box, mapping.bounds)) continue;
      const SpaceSelection part = mapping.to.project({shape, box}, mapping.to);
      if (part.count() > 0) parts.push_back(part);
    }
    return count_in_any(parts);
  };
  if (spec.size() == 0) return;
  if (const Index count = present(whole_box(spec)); count < spec.size()) {
    guard_gaps(dataset, array,
               fmt::format("it is a virtual dataset whose sources give only {} of its {} elements",
                           count, spec.size()),
               present, inspection);
  }
}

}  // namespace lockstep::io::hdf5
