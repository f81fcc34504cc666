// The datasets of a file, and the layout of Data Exchange: `data` beside `data_white`, `data_dark`
// and `theta`, each with the attributes `axes` and `units`.

#include "core/io/formats/hdf5.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/source.hpp"
#include "core/tomography/stages.hpp"

namespace lockstep::io {
namespace hdf5 {
namespace {

class Listing {
 public:
  Listing(const Path& file, const std::string& wanted)
      : file_(file), root_(open_for_reading(file)) {
    add_group(root_, "");
    if (!wanted.empty() && !find_named(contents.arrays, wanted) && !unopened_.contains(wanted)) {
      const hid_t id =
          H5Oopen(root_.id(), wanted.c_str(), H5P_DEFAULT);  // It may lie past the limits.
      if (id < 0) return;
      const bool dataset = H5Iget_type(id) == H5I_DATASET;
      add_dataset({id, wanted}, wanted);
      if (dataset && !find_named(contents.arrays, wanted))
        unopened_.emplace(
            wanted,
            "it holds text, records or nothing; complex numbers must have the fields r and i");
    }
  }

  /// Throws InputError if that name is a link that leads nowhere, or something damaged.
  void require_open(const std::string& name) const {
    if (unopened_.contains(name)) throw InputError(fmt::format("{}: {}", name, unopened_.at(name)));
  }

  void require_all_open() const {
    for (const auto& [name, cause] : unopened_) require_open(name);
  }

  void require_sound(const std::string& name) {
    require_open(name);
    naming(name, [&] {
      inspect(root_.open(name), *find_named(contents.arrays, name), contents.other_files);
    });
  }

  /// A part that is unsound matters only if it is used, and not replaced.
  void add_part(const std::string& part, const std::string& name) {
    if (!find_named(contents.arrays, name) && !unopened_.contains(name)) return;
    contents.parts[part] = name;
    try {
      require_sound(name);
    } catch (const InputError& error) {
      unsound_[part] = error.what();
    }
  }

  void mark_unsound_parts() {
    for (const auto& [part, cause] : unsound_) {
      const std::string& name = contents.parts[part];
      std::erase_if(contents.arrays, [&](const StoredArray& array) { return array.name == name; });
      contents.problems[part] = cause;
    }
  }

  FileContents contents{.format = "HDF5"};

 private:
  void add_dataset(const Object& object, const std::string& name) {
    try {
      if (auto array = open_dataset(file_, object, name))
        contents.arrays.push_back(std::move(*array));
    } catch (const InputError& error) {
      unopened_[name] = error.what();
    }
  }

  static std::string why_unopened(const Object& group, const std::string& child) {
    H5L_info_t link{};
    if (H5Lget_info(group.id(), child.c_str(), &link, H5P_DEFAULT) < 0 ||
        link.type == H5L_TYPE_HARD)
      return "it is damaged";
    std::string value(link.u.val_size, '\0');
    H5Lget_val(group.id(), child.c_str(), value.data(), value.size(), H5P_DEFAULT);
    const char* file = "this file";
    const char* path = value.c_str();
    if (link.type == H5L_TYPE_EXTERNAL)
      H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &path);
    return fmt::format("it links to {} in {}, which is missing or damaged", path, file);
  }

  /// Links to groups are followed, also into other files, but not round a loop.
  void add_group(const Object& group, const std::string& prefix) {
    constexpr Index most_links = 50000;
    constexpr std::size_t deepest = 32;
    H5G_stat_t status{};
    H5Gget_objinfo(group.id(), ".", true, &status);
    const std::array identity{status.fileno[0], status.objno[0], status.objno[1]};
    if (above_.size() > deepest || std::ranges::count(above_, identity) > 0) return;
    above_.push_back(identity);
    for (const std::string& child : group.children()) {
      if (++links_ > most_links) break;
      const hid_t id = H5Oopen(group.id(), child.c_str(), H5P_DEFAULT);
      if (id < 0) {
        unopened_[prefix + child] = why_unopened(group, child);
        continue;
      }
      const Object object(id, child);
      H5Iget_type(id) == H5I_GROUP ? add_group(object, prefix + child + "/")
                                   : add_dataset(object, prefix + child);
    }
    above_.pop_back();
  }

  const Path& file_;
  Object root_;
  std::map<std::string, std::string> unopened_;
  std::map<std::string, std::string> unsound_;
  std::vector<std::array<unsigned long, 3>> above_;
  Index links_ = 0;
};

void find_exchange_parts(Listing& listing) {
  FileContents& contents = listing.contents;
  if (Path(contents.main).filename() != "data") return;
  const Path group = Path(contents.main).parent_path();
  for (const auto& [part, name] :
       {std::pair("flats", "data_white"), {"darks", "data_dark"}, {"angles", "theta"}})
    listing.add_part(part, group / name);
  listing.mark_unsound_parts();
  if (!group.string().starts_with("exchange")) return;
  contents.format = "HDF5, Data Exchange";
  StoredArray& scan = *find_named(contents.arrays, contents.main);
  if (has_plain_axes(scan.spec) && scan.spec.rank() == 3)
    name_axes(scan, tomography::scan_axes(3));  // The standard's default order.
}

FileContents open_hdf5(const Path& file, const std::string& dataset) {
  std::string wanted = Path(dataset).relative_path();
  if (wanted.ends_with('/')) wanted.pop_back();
  Listing listing(file, wanted);
  FileContents& contents = listing.contents;
  listing.require_open(wanted);
  if (contents.arrays.empty()) listing.require_all_open();
  for (const std::string& usual :
       wanted.empty() ? Names{"exchange/data", "data"} : Names{wanted + "/data"}) {
    if (contents.main.empty()) listing.require_open(usual);
    if (contents.main.empty() && find_named(contents.arrays, usual)) contents.main = usual;
  }
  const auto require_sound = [&](const std::string& name) { listing.require_sound(name); };
  if (contents.main != "exchange/data" && find_nexus_scan(contents, wanted, require_sound))
    return contents;
  if (contents.arrays.empty()) return contents;
  contents.choose(wanted);
  if (contents.main.empty()) return contents;
  listing.require_sound(contents.main);
  find_exchange_parts(listing);
  return contents;
}

}  // namespace
}  // namespace hdf5

Format hdf5_format() {
  return {.name = "HDF5",
          .endings = {".h5", ".hdf5", ".hdf", ".nxs", ".nx"},
          .magic = {{0, "\x89HDF\r\n"}},
          .open = hdf5::open_hdf5,
          .write = hdf5::write_exchange,
          .lay_out = hdf5::lay_out_exchange,
          .keeps_parts = true};
}

}  // namespace lockstep::io
