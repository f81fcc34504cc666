// MATLAB's version 7.3 is HDF5, with each variable's class in the attribute MATLAB_class. Arrays
// have their axes reversed, a struct is a group, and cells and arrays of structs hold references.

#include <algorithm>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/formats/hdf5.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

using hdf5::Object;

class VariableLister {
 public:
  explicit VariableLister(Path file)
      : file_(std::move(file)), root_(hdf5::open_for_reading(file_)) {
    for (const std::string& name : root_.children()) {
      // Groups such as #refs# hold the targets of references.
      if (!name.starts_with('#')) add(name, name, 0);
    }
  }

  FileContents contents{.format = "MATLAB 7.3"};

 private:
  StoredArray numbers_at(const std::string& path) {
    const Object dataset = root_.open(path);
    std::optional<StoredArray> array = hdf5::open_dataset(file_, dataset, path);
    if (!array) throw InputError(path + " holds no numbers");
    hdf5::inspect(dataset, *array, {contents.other_files});
    return *array;
  }

  /// The paths that a dataset's references point to; empty if it holds no references.
  Names referred_to(const Object& dataset) {
    if (H5Iget_type(dataset.id()) != H5I_DATASET ||
        H5Tget_class(Object(H5Dget_type(dataset.id()), "reading a type").id()) != H5T_REFERENCE)
      return {};
    const ArraySpec spec = claimed_spec(DType::uint64, hdf5::shape_of(dataset));
    require_room(spec, spec.bytes(), plain_bytes(file_).size, deflate_ratio);
    std::vector<hobj_ref_t> references(spec.size());
    if (!references.empty())
      hdf5::check(
          H5Dread(dataset.id(), H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()),
          "reading references");
    // The paths are indexed once, as H5Rget_name would search the whole file for each reference.
    for (const std::string& path : paths_.empty() ? root_.links() : Names()) {
      if (hobj_ref_t own{}; H5Rcreate(&own, root_.id(), path.c_str(), H5R_OBJECT, -1) >= 0)
        paths_[own] = path;
    }
    Names paths;
    paths.reserve(references.size());
    for (const hobj_ref_t reference : references) paths.push_back(paths_[reference]);
    return paths;
  }

  void add_struct(const Object& group, const std::string& path, const std::string& name,
                  int depth) {
    for (const std::string& field : group.children()) {
      const Object member = group.open(field);
      const Names elements = member.texts("MATLAB_class").empty() ? referred_to(member) : Names();
      if (elements.empty())
        add(fmt::format("{}/{}", path, field), fmt::format("{}.{}", name, field), depth + 1);
      for (std::size_t i = 0; i < elements.size(); ++i)
        add(elements[i],
            fmt::format("{}{}.{}", name, elements.size() > 1 ? fmt::format("({})", i + 1) : "",
                        field),
            depth + 1);
    }
  }

  /// Opens a compressed sparse column matrix. `jc` holds each column's start in the row indices
  /// `ir` and the values `data`.
  StoredArray sparse_at(const Object& group, const std::string& path, double rows) {
    const StoredArray starts = numbers_at(path + "/jc");
    std::vector<StoredArray> entries;
    if (H5Lexists(group.id(), "data", H5P_DEFAULT) > 0)
      entries = {numbers_at(path + "/ir"), numbers_at(path + "/data")};
    const DType type =
        entries.empty() ? DType::float64 : in_precision(entries[1].spec.dtype, DType::float64);
    const ArraySpec spec = claimed_spec(
        type, {rows >= 0 && rows < 1e15 ? static_cast<Index>(rows) : -1, starts.spec.size() - 1});
    return from_entries(spec, [=](const Monitor&) {
      const auto whole = [](const StoredArray& array) {
        return array.read(whole_box(array.spec), {});
      };
      SparseMatrix matrix{.spec = spec, .values = Array({type, {{"entry", 0}}, {}})};
      if (entries.empty()) return matrix;
      const Numbers ends = values_of(whole(starts));
      const Numbers places = values_of(whole(entries[0]));
      const auto is_row = [&](double row) { return row >= 0 && row < rows; };
      if (ends[0] != 0 || !std::ranges::is_sorted(ends) ||
          !(ends.back() <=
            static_cast<double>(std::min(std::ssize(places), entries[1].spec.size()))) ||
          !std::ranges::all_of(places, is_row))
        throw InputError("it is damaged: the indices of a sparse matrix do not fit it");
      const auto count = static_cast<Index>(ends.back());
      matrix.rows.assign(places.begin(), places.begin() + count);
      for (Index column = 0; column < spec.extent(1); ++column)
        matrix.columns.resize(static_cast<Index>(ends[column + 1]), column);
      matrix.values =
          Array({type, {{"entry", count}}, {}},
                convert(whole(entries[1]), type).memory().slice(0, count * size_of(type)));
      return matrix;
    });
  }

  void add(const std::string& path, const std::string& name, int depth) try {
    constexpr int deepest = 32;
    constexpr Index most_members = 50000;
    if (path.empty() || depth > deepest || ++members_ > most_members) return;
    const Object object = root_.open(path, {}, &contents.other_files);
    const std::string kind = join(object.texts("MATLAB_class"));
    const bool numeric =
        kind == "double" || kind == "single" || kind == "logical" || find_dtype(kind);
    if (!object.numbers("MATLAB_empty").empty() && object.numbers("MATLAB_empty")[0] != 0)
      return;  // An empty array's dataset holds only its shape.
    if (const Numbers rows = object.numbers("MATLAB_sparse"); !rows.empty()) {
      contents.arrays.emplace_back(sparse_at(object, path, rows[0])).name = name;
    } else if (H5Iget_type(object.id()) == H5I_GROUP) {
      add_struct(object, path, name, depth);
    } else if (numeric) {
      contents.arrays.emplace_back(column_major(numbers_at(path))).name = name;
    } else {
      for (Index i = 0; const std::string& cell : referred_to(object))
        add(cell, fmt::format("{}{{{}}}", name, ++i), depth + 1);
    }
  } catch (const InputError& error) {
    contents.problems[name] = name + ": " + error.what();
  }

  Path file_;
  Object root_;
  std::map<hobj_ref_t, std::string> paths_;
  Index members_ = 0;
};

}  // namespace

FileContents open_matlab_73(const Path& file, const std::string& dataset) {
  FileContents contents = VariableLister(file).contents;
  if (contents.problems.contains(dataset)) throw InputError(contents.problems[dataset]);
  if (contents.arrays.empty() && !contents.problems.empty())
    throw InputError(contents.problems.begin()->second);
  return contents;
}

}  // namespace lockstep::io
