#include "core/io/formats/zarr/store.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/formats/zarr/node.hpp"
#include "core/io/series.hpp"

namespace lockstep::io {
namespace zarr {
namespace {

/// File managers leave hidden files in every folder that they show.
bool is_part_of_store(const std::filesystem::directory_entry& entry, bool in_array) {
  const std::string name = entry.path().filename();
  if (in_array && name.find_first_not_of("0123456789.", name.starts_with('c') ? 1 : 0) == name.npos)
    return true;
  return entry.is_regular_file() &&
         (name.starts_with('.') || name == "zarr.json" || name == "METADATA.ome.xml");
}

/// An array whose metadata is damaged can still be replaced.
bool holds_array(const Path& folder) try {
  return Node(folder).is_array;
} catch (const InputError&) {
  return has_metadata(folder) && !std::filesystem::exists(folder / ".zgroup");
}

void require_only_zarr(const Path& store, const Path& folder) {
  const bool in_array = holds_array(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (is_part_of_store(entry, in_array)) continue;
    if (entry.is_symlink() || !entry.is_directory())
      throw InputError(
          fmt::format("it holds {}, which is no part of a Zarr store and would be lost",
                      entry.path().lexically_relative(store).string()));
    require_only_zarr(store, entry.path());
  }
}

template <int Version>
Format format_of(const std::string& name, const Names& endings) {
  const auto write = [](const Path& folder, const Array& array, const Extras& extras,
                        const Monitor& monitor) {
    write_store(Version, folder, folder, source_of(array), extras, monitor);
  };
  const auto write_parts = [](const Path& folder, const Path& shown, const Source& array,
                              const Extras& extras, const Monitor& monitor) {
    write_store(Version, folder, shown, array, extras, monitor);
  };
  return {.name = name,
          .endings = endings,
          .open = open_store,
          .write = write,
          .write_store = write_parts};
}

}  // namespace

bool has_metadata(const Path& folder) {
  return std::ranges::any_of(Names{"zarr.json", ".zarray", ".zgroup"}, [&](const auto& name) {
    std::error_code absent;
    return std::filesystem::exists(folder / name, absent);
  });
}

bool is_store(const Path& path) {
  std::error_code absent;
  return std::filesystem::is_directory(path, absent) &&
         (has_metadata(path) || (names_store(path) && !holds_images(path)));
}

void require_replaceable(const Path& folder) try {
  if (!std::filesystem::exists(folder)) return;
  if (!std::filesystem::is_directory(folder)) throw InputError("it is a file");
  if (!has_metadata(folder) && !std::filesystem::is_empty(folder))
    throw InputError("it is a folder, but no Zarr store, so it is not replaced");
  require_only_zarr(folder, folder);
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.code().message());
}

}  // namespace zarr

std::vector<Format> zarr_formats() {
  return {zarr::format_of<3>("OME-Zarr 0.5",
                             {".v0.5.ome.zarr", ".v0.5.zarr", "_v0.5.ome.zarr", "_v0.5.zarr"}),
          zarr::format_of<2>("OME-Zarr", {".ome.zarr", ".zarr"})};
}

}  // namespace lockstep::io
