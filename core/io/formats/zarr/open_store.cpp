// This file finds the arrays in a store. Plates, wells and bioformats2raw's series are groups whose
// images lie below them, so one walk serves all.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/io/formats/zarr/chunk_reader.hpp"
#include "core/io/formats/zarr/multiscales.hpp"
#include "core/io/formats/zarr/store.hpp"
#include "core/io/numbering.hpp"

namespace lockstep::io::zarr {
namespace {

class StoreListing {
 public:
  StoreListing(Path store, bool fill_gaps) : store_(std::move(store)), fill_gaps_(fill_gaps) {}

  /// Lists all that is at or below a name.
  FileContents open(const std::string& name) {
    const Node top(folder_of(name));
    contents_.format = fmt::format("Zarr {}", top.version);
    reading_metadata([&] { top.is_array ? add_lone_array(name, top) : add_group(name, top, 0); });
    const Names names = names_of(contents_.arrays);
    const Names& candidates = images_.empty() ? names : images_;
    const bool clear = candidates.size() == 1 && !lost_member_;
    contents_.main = clear ? candidates[0] : name;
    for (const auto& [failed, cause] : contents_.problems) {
      if (names.empty() || failed == contents_.main)
        throw InputError(fmt::format("{}: {}", failed, cause));
    }
    if (clear) contents_.other_files.push_back(folder_of(contents_.main));
    return std::move(contents_);
  }

 private:
  [[nodiscard]] Path folder_of(const std::string& name) const {
    return name.empty() ? store_ : store_ / name;
  }

  static std::string below(const std::string& name, const std::string& child) {
    return name.empty() ? child : name + "/" + child;
  }

  /// What cannot be read does not affect the rest of the store.
  template <class Work>
  bool attempt(const std::string& name, const Work& work) try {
    reading_metadata(work);
    return true;
  } catch (const InputError& error) {
    contents_.problems[name] = error.what();
    return false;
  }

  void add_array(const std::string& name, const Node& node, const Node* image = nullptr,
                 const OmeLevel* level = nullptr) {
    StoredArray array =
        open_chunks(store_, node, !fill_gaps_ && node.attributes.contains("lockstep"));
    array.name = name;
    std::vector<FileStamp> stamps = node.stamps;
    if (image) {
      describe_level(array, *image, *level);
      stamps.insert(stamps.end(), image->stamps.begin(), image->stamps.end());
      const Json& version =
          member(image->version == 3 ? image->ome() : image->ome()["multiscales"][0], "version");
      contents_.format = "OME-Zarr" + (version.is_string() ? " " + version.get<std::string>() : "");
    } else {
      describe_plain(array, node);
    }
    watch(array, stamps);
    for (const FileStamp& stamp : stamps) contents_.other_files.push_back(stamp.file());
    contents_.arrays.push_back(std::move(array));
  }

  /// An array that is named alone may be a level of an image in a group above it.
  void add_lone_array(const std::string& name, const Node& node) {
    const Path folder = std::filesystem::weakly_canonical(node.folder);
    for (const Path& above : {folder.parent_path(), folder.parent_path().parent_path()}) {
      if (!has_metadata(above)) continue;
      const Node group(above);
      for (const OmeLevel& level : levels_of(group)) {
        if (above / level.path == folder) return add_array(name, node, &group, &level);
      }
    }
    add_array(name, node);
  }

  /// An image further down has only its finest level listed, as a plate has thousands.
  void add_image(const std::string& name, const Node& group, const std::vector<OmeLevel>& levels,
                 int depth) {
    std::set<std::string> paths;
    for (const OmeLevel& level : std::span(levels).first(depth <= 1 ? levels.size() : 1)) {
      const std::string path = below(name, level.path);
      if (!paths.insert(path).second) continue;
      attempt(path, [&] {
        if (!std::filesystem::exists(folder_of(path))) throw InputError("that level is missing");
        add_array(path, Node(folder_of(path)), &group, &level);
      });
    }
    if (labels_depth_ == 0) images_.push_back(below(name, levels[0].path));
    if (!has_metadata(group.folder / "labels")) return;
    ++labels_depth_;
    add_member(below(name, "labels"), depth + 1);
    --labels_depth_;
  }

  void add_group(const std::string& name, const Node& group, int depth) {
    if (const std::vector<OmeLevel> levels = levels_of(group); !levels.empty())
      return add_image(name, group, levels, depth);
    std::vector<Path> members;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(group.folder, error)) {
      if (!entry.path().filename().string().starts_with('.') && has_metadata(entry.path()))
        members.push_back(entry.path());
    }
    if (error) throw InputError(error.message());
    for (const NumberedFile& one : in_natural_order(members))
      add_member(below(name, one.file.filename()), depth + 1);
  }

  /// Links may lead in circles.
  void add_member(const std::string& name, int depth) {
    constexpr int deepest = 16;
    constexpr Index most_nodes = 50000;
    if (depth > deepest || ++nodes_ > most_nodes) return;
    const bool read = attempt(name, [&] {
      const Node node(folder_of(name));
      node.is_array ? add_array(name, node) : add_group(name, node, depth);
    });
    lost_member_ = lost_member_ || (!read && labels_depth_ == 0);
  }

  Path store_;
  bool fill_gaps_;
  FileContents contents_;
  Names images_;              ///< The finest level of each image that is no other image's labels.
  bool lost_member_ = false;  ///< A member that cannot be read may be the one that is wanted.
  int labels_depth_ = 0;
  Index nodes_ = 0;
};

}  // namespace

FileContents open_store(const Path& store, const std::string& dataset) try {
  if (!std::filesystem::is_directory(store))
    throw InputError("a Zarr store is a folder, and this is a file; unpack it if it is an archive");
  constexpr std::string_view fill = ",fill";
  const bool fill_gaps = dataset.ends_with(fill);
  Names steps = split(dataset.substr(0, dataset.size() - (fill_gaps ? fill.size() : 0)), '/');
  std::erase_if(steps, [](const std::string& step) { return step.empty() || step == "."; });
  const std::string name = join(steps, "/");
  StoreListing listing(store, fill_gaps);
  if (name.empty() || has_metadata(store / name)) return listing.open(name);
  throw InputError(unknown_name("array", name, names_of(listing.open("").arrays)));
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(error.code().message());
}

}  // namespace lockstep::io::zarr
