// MATLAB's files are read and written through matio. An array keeps its index order, so a(i,j) is
// a[i,j].

#include <algorithm>
#include <cerrno>
#include <numeric>

#include <fmt/format.h>
#include <matio.h>
#include <zlib.h>

#include "core/io/format.hpp"
#include "core/io/hdf5_object.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// Both lists are in the order of DType.
constexpr std::array mat_classes{MAT_C_INT8,   MAT_C_UINT8,  MAT_C_INT16, MAT_C_UINT16,
                                 MAT_C_INT32,  MAT_C_UINT32, MAT_C_INT64, MAT_C_UINT64,
                                 MAT_C_SINGLE, MAT_C_DOUBLE};
constexpr std::array mat_types{MAT_T_INT8,   MAT_T_UINT8, MAT_T_INT16,  MAT_T_UINT16, MAT_T_INT32,
                               MAT_T_UINT32, MAT_T_INT64, MAT_T_UINT64, MAT_T_SINGLE, MAT_T_DOUBLE};

template <class List>
std::optional<DType> dtype_at(const List& list, typename List::value_type code) {
  const auto found = std::ranges::find(list, code);
  return found == list.end() ? std::nullopt
                             : std::optional(static_cast<DType>(found - list.begin()));
}

/// An open MAT file. It watches matio's log, since the library often logs an error and goes on with
/// zeros.
class MatFile {
 public:
  explicit MatFile(const Path& file, std::optional<mat_ft> create = {}) {
    Mat_LogInitFunc("", [](int level, auto* message) {
      if (level <= (MATIO_LOG_LEVEL_CRITICAL) && complaint().empty()) complaint() = message;
    });
    hdf5::prepare();
    complaint().clear();
    handle_.reset(create ? Mat_CreateVer(file.c_str(), nullptr, *create)
                         : Mat_Open(file.c_str(), MAT_ACC_RDONLY));
    require(handle_ != nullptr);
  }

  [[nodiscard]] mat_t* get() const { return handle_.get(); }

  static void require(bool succeeded) {
    if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT) throw InputError(system_message());
    if (!succeeded || !complaint().empty())
      throw InputError("it is damaged or cut short" +
                       (complaint().empty() ? "" : "; matio says: " + complaint()));
  }

  void close() { require(Mat_Close(handle_.release()) == 0); }

 private:
  static std::string& complaint() {
    thread_local std::string first;
    return first;
  }

  std::unique_ptr<mat_t, int (*)(mat_t*)> handle_{nullptr, Mat_Close};
};

/// Visits each array inside structs and cells, under the name that MATLAB would use for it.
void visit_leaves(matvar_t* variable, const std::string& name,
                  const std::function<void(matvar_t&, const std::string&)>& visit) {
  if (!variable) return;
  const bool cells = variable->class_type == MAT_C_CELL;
  if (!cells && variable->class_type != MAT_C_STRUCT) return visit(*variable, name);
  const std::size_t fields = cells ? 1 : Mat_VarGetNumberOfFields(variable);
  if (fields == 0) return;
  const std::span members(static_cast<matvar_t**>(variable->data),
                          variable->data ? variable->nbytes / sizeof(void*) : 0);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string place =
        members.size() == fields && !cells
            ? ""
            : fmt::format(fmt::runtime(cells ? "{{{}}}" : "({})"), i / fields + 1);
    const char* field = cells ? nullptr : Mat_VarGetStructFieldnames(variable)[i % fields];
    visit_leaves(members[i],
                 fmt::format("{}{}{}{}", name, place, field ? "." : "", field ? field : ""), visit);
  }
}

/// One array in a MAT file. `with` opens the file again and finds the array.
struct Leaf {
  Path file;
  std::string top;
  std::string name;

  void with(const std::function<void(mat_t*, matvar_t&)>& work) const {
    const MatFile opened(file);
    const Variable variable(Mat_VarReadInfo(opened.get(), top.c_str()), Mat_VarFree);
    bool found = false;
    visit_leaves(variable.get(), top, [&](matvar_t& leaf, const std::string& its_name) {
      if (its_name == name && !std::exchange(found, true)) work(opened.get(), leaf);
    });
    MatFile::require(found);
  }
};

/// Interleaves the real and imaginary parts, which MATLAB stores separately.
void join_parts(const void* data, DType stored, const Array& into) {
  const bool complex = is_complex(into.spec().dtype);
  const auto halves = complex ? *static_cast<const mat_complex_split_t*>(data)
                              : mat_complex_split_t{const_cast<void*>(data)};
  if (!halves.Re || (complex && !halves.Im)) return MatFile::require(false);
  if (stored == into.spec().dtype)
    return void(std::memcpy(into.memory().bytes().data(), halves.Re, into.memory().bytes().size()));
  with_type(stored, [&]<class From>(From) {
    with_real_type(into.spec().dtype, [&]<class To>(To) {
      const auto out = Array(into).writable<To>();
      for (Index i = 0; i < into.size(); ++i) {
        out[complex ? 2 * i : i] = static_cast<To>(static_cast<const From*>(halves.Re)[i]);
        if (complex) out[2 * i + 1] = static_cast<To>(static_cast<const From*>(halves.Im)[i]);
      }
    });
  });
}

/// The box's axes are in row-major order, the reverse of MATLAB's.
void read_dense(mat_t* file, matvar_t& leaf, DType stored, const Box& box, bool whole,
                const Array& into) {
  if (whole || into.size() > std::numeric_limits<int>::max()) {
    MatFile::require(Mat_VarReadDataAll(file, &leaf) == 0 && leaf.data);
    const Array all = whole ? into
                            : Array({into.spec().dtype,
                                     unnamed_axes({std::reverse_iterator(leaf.dims + leaf.rank),
                                                   std::reverse_iterator(leaf.dims)}),
                                     {}});
    MatFile::require(leaf.nbytes >= static_cast<std::size_t>(all.size() * size_of(stored)));
    join_parts(leaf.data, stored, all);
    if (!whole) std::ranges::copy(crop(all, box).memory().bytes(), into.memory().bytes().begin());
    return;
  }
  std::vector<int> start;
  std::vector<int> edge;
  std::vector<int> stride(box.size(), 1);
  for (auto range = box.rbegin(); range != box.rend(); ++range) {
    start.push_back(static_cast<int>(range->from));
    edge.push_back(static_cast<int>(range->size()));
  }
  const Index bytes = into.size() * size_of(stored);
  const Memory parts(2 * bytes);
  mat_complex_split_t halves{parts.bytes().data(), &parts.bytes()[bytes]};
  void* data = leaf.isComplex != 0 ? &halves : halves.Re;
  MatFile::require(Mat_VarReadData(file, &leaf, data, start.data(), stride.data(), edge.data()) ==
                   0);
  join_parts(data, stored, into);
}

SparseMatrix read_sparse_leaf(mat_t* file, matvar_t& leaf, const ArraySpec& spec) {
  MatFile::require(Mat_VarReadDataAll(file, &leaf) == 0 && leaf.data);
  const auto& stored = *static_cast<const mat_sparse_t*>(leaf.data);
  const auto type = dtype_at(mat_types, leaf.data_type);
  MatFile::require(stored.jc && stored.njc == spec.extent(1) + 1);
  const std::span starts(stored.jc, stored.njc);
  SparseMatrix matrix{.spec = spec};
  MatFile::require(starts[0] == 0 && std::ranges::is_sorted(starts) &&
                   starts.back() <= std::min(stored.nir, stored.ndata));
  matrix.values = Array({spec.dtype, {{"entry", starts.back()}}, {}});
  if (starts.back() == 0) return matrix;
  MatFile::require(type && stored.ir && stored.data);
  matrix.rows.assign(stored.ir, stored.ir + starts.back());
  MatFile::require(std::ranges::max(matrix.rows) < spec.extent(0));
  for (Index column = 0; column < spec.extent(1); ++column)
    matrix.columns.resize(starts[column + 1], column);
  join_parts(stored.data, type.value_or(DType::float64), matrix.values);
  return matrix;
}

std::optional<StoredArray> open_leaf(const matvar_t& variable, const Leaf& leaf, Index room) {
  const bool sparse = variable.class_type == MAT_C_SPARSE && variable.rank == 2;
  const auto stored = sparse ? DType::float64 : dtype_at(mat_classes, variable.class_type);
  if (!stored || !variable.dims || variable.rank < 1) return std::nullopt;
  const DType dtype = variable.isComplex != 0
                          ? complex_of(*stored == DType::float32 ? *stored : DType::float64)
                          : *stored;
  Shape shape(variable.dims, variable.dims + variable.rank);
  if (!sparse) std::ranges::reverse(shape);
  const ArraySpec spec = claimed_spec(dtype, shape);
  if (sparse) {
    return from_entries(spec, [=](const Monitor&) {
      SparseMatrix matrix;
      leaf.with(
          [&](mat_t* file, matvar_t& found) { matrix = read_sparse_leaf(file, found, spec); });
      return matrix;
    });
  }
  if (spec.size() > room)
    throw InputError(
        fmt::format("it is cut short, or its header is wrong: it is too small for {}, {}",
                    leaf.name, describe(spec)));
  return column_major(
      filled_by(spec, [=, type = *stored](const Box& box, const Array& into, const Monitor&) {
        leaf.with([&](mat_t* file, matvar_t& found) {
          read_dense(file, found, type, box, box == whole_box(spec), into);
        });
      }));
}

/// The number of values that a plain array really stores after its flags, shape and name. matio
/// would read as many as the shape claims. Returns nothing for any other kind of variable.
std::optional<Index> numbers_held(std::string head, bool packed, bool swapped) {
  if (packed) {
    std::string plain(512, '\0');
    uLongf size = plain.size();
    uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
               reinterpret_cast<const Bytef*>(head.data()), head.size());
    head = plain.substr(8);
  }
  const auto word = [&](std::size_t at) {
    return at + 4 <= head.size() ? number_at<std::uint32_t>(head, at, swapped) : 0;
  };
  if (!dtype_at(mat_classes,
                static_cast<matio_classes>(std::min<std::uint32_t>(word(8) & 0xffU, MAT_C_OPAQUE))))
    return std::nullopt;
  std::size_t at = 0;
  // A small data element has its length beside its type, and its bytes in the tag's second half.
  for (int part = 0; part < 3; ++part)
    at += word(at) >> 16U != 0 ? 8 : 8 + (std::size_t{word(at + 4)} + 7) / 8 * 8;
  const auto type =
      dtype_at(mat_types,
               static_cast<matio_types>(std::min<std::uint32_t>(word(at) & 0xffffU, MAT_T_MATRIX)));
  if (!type) return std::nullopt;
  return (word(at) >> 16U != 0 ? word(at) >> 16U : word(at + 4)) / size_of(*type);
}

/// Checks the variables' lengths against the file's. Returns the most elements that each could
/// have.
std::vector<Index> check_variables(const Bytes& bytes, bool swapped) {
  std::vector<Index> rooms;
  for (Index at = 128; at < bytes.size;) {
    const std::string tag = bytes.text(at, 8);
    const Index length = number_at<std::uint32_t>(tag, 4, swapped);
    const auto type = number_at<std::uint32_t>(tag, 0, swapped);
    if (type != MAT_T_COMPRESSED && type != MAT_T_MATRIX)
      throw InputError(fmt::format("it is damaged: no variable begins at byte {}", at));
    const bool packed = type == MAT_T_COMPRESSED;
    const auto held =
        numbers_held(bytes.text(at + 8, std::min<Index>(length, 1024)), packed, swapped);
    at += 8 + length;
    if (at > bytes.size)
      throw InputError(fmt::format("it is cut short: a variable ends at byte {}, and {} are there",
                                   at, bytes.size));
    const Index room = length * (packed ? deflate_ratio : 1);
    rooms.push_back(std::min(room, held.value_or(room)));
  }
  return rooms;
}

FileContents open_matlab(const Path& file, const std::string& dataset) {
  const Bytes bytes = plain_bytes(file);
  const std::string header = bytes.text(0, 128);
  if (header.size() < 128 || (!header.ends_with("IM") && !header.ends_with("MI")))
    throw InputError(
        "it is not a MATLAB file of version 5 to 7.3, or is cut short; in Octave, use save -v7");
  if (number_at<std::uint16_t>(header, 124, header.ends_with("MI")) == MAT_FT_MAT73)
    return open_matlab_73(file, dataset);
  const std::vector<Index> rooms = check_variables(bytes, header.ends_with("MI"));
  const MatFile opened(file);
  FileContents contents{.format = "MATLAB 5 to 7"};
  for (std::size_t i = 0; i < rooms.size(); ++i) {
    const Variable variable(Mat_VarReadNextInfo(opened.get()), Mat_VarFree);
    MatFile::require(variable != nullptr);
    if (!variable) break;
    // A variable with no name holds objects' internal data.
    if (!variable->name || *variable->name == '\0') continue;
    visit_leaves(variable.get(), variable->name,
                 [&](const matvar_t& leaf, const std::string& name) {
                   auto array = open_leaf(leaf, {file, variable->name, name}, rooms[i]);
                   if (array) contents.arrays.emplace_back(std::move(*array)).name = name;
                 });
  }
  return contents;
}

/// An array's elements as matio takes them, with real and imaginary parts separate.
class SplitValues {
 public:
  explicit SplitValues(const Array& values) : complex_(is_complex(values.spec().dtype)) {
    const Array flat =
        parts_of(Array({values.spec().dtype, {{"x", values.size()}}, {}}, values.memory()));
    apart_ = complex_ ? transpose(flat, {1, 0}) : flat;
    const std::span<std::byte> bytes = apart_.memory().bytes();
    halves_ = {bytes.data(), bytes.data() + bytes.size() / 2};
  }

  void* data() { return complex_ ? &halves_ : halves_.Re; }

 private:
  bool complex_;
  Array apart_;
  mat_complex_split_t halves_{};
};

void write_variable(const Path& file, const ArraySpec& spec, matio_classes kind, void* data,
                    Index bytes) {
  std::vector<std::size_t> extents;
  for (const Index extent : spec.shape()) extents.push_back(extent);
  extents.resize(std::max<std::size_t>(2, extents.size()), 1);
  constexpr Index version_5_limit = (Index{1} << 31) - 4096;
  MatFile opened(file, bytes < version_5_limit ? MAT_FT_MAT5 : MAT_FT_MAT73);
  const Variable variable(
      Mat_VarCreate("data", kind, mat_types.at(static_cast<std::size_t>(part_of(spec.dtype))),
                    static_cast<int>(extents.size()), extents.data(), data,
                    MAT_F_DONT_COPY_DATA | (is_complex(spec.dtype) ? MAT_F_COMPLEX : 0)),
      Mat_VarFree);
  MatFile::require(variable &&
                   Mat_VarWrite(opened.get(), variable.get(), MAT_COMPRESSION_NONE) == 0);
  opened.close();
}

void write_matlab(const Path& file, const Array& array, const Extras& /*extras*/,
                  const Monitor& /*monitor*/) {
  const ArraySpec& spec = array.spec();
  std::vector<int> order(spec.axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  SplitValues values(transpose(array, order));
  write_variable(file, spec, mat_classes.at(static_cast<std::size_t>(part_of(spec.dtype))),
                 values.data(), spec.bytes());
}

void write_matlab_sparse(const Path& file, const SparseMatrix& given, const Monitor& /*monitor*/) {
  const SparseMatrix matrix = by_columns(given);
  if (std::max({matrix.values.size(), matrix.spec.extent(0), matrix.spec.extent(1)}) >
      std::numeric_limits<int>::max())
    throw InputError("matio holds under 2^31 rows, columns and entries; .mtx holds more");
  std::vector<mat_uint32_t> rows(matrix.rows.begin(), matrix.rows.end());
  std::vector<mat_uint32_t> starts(matrix.spec.extent(1) + 1);
  for (const Index column : matrix.columns) ++starts[column + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  SplitValues values(matrix.values);
  mat_sparse_t stored{starts.back(),
                      rows.data(),
                      starts.back(),
                      starts.data(),
                      static_cast<mat_uint32_t>(starts.size()),
                      starts.back(),
                      values.data()};
  write_variable(file, matrix.spec, MAT_C_SPARSE, &stored,
                 matrix.values.spec().bytes() + 4 * std::ssize(rows) + 4 * std::ssize(starts));
}

}  // namespace

Format matlab_format() {
  return {.name = "MATLAB",
          .endings = {".mat"},
          .magic = {{0, "MATLAB 5.0 MAT"}, {0, "MATLAB 7.3 MAT"}},
          .open = open_matlab,
          .write = write_matlab,
          .write_sparse = write_matlab_sparse};
}

}  // namespace lockstep::io
