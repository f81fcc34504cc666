#include "core/io/hdf5_object.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <fmt/format.h>

extern "C" {
#include <liblzf/lzf.h>
}

namespace lockstep::io::hdf5 {
namespace {

/// A filter that reads h5py's LZF, whose third setting is a chunk's size. Debian's plugin for it
/// does not load.
std::size_t unpack_lzf(unsigned flags, std::size_t count, const unsigned* settings,
                       std::size_t bytes, std::size_t* capacity, void** chunk) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3) return 0;
  void* unpacked = H5allocate_memory(settings[2], false);
  if (!unpacked) return 0;
  const unsigned size = lzf_decompress(*chunk, static_cast<unsigned>(bytes), unpacked, settings[2]);
  const bool whole = size == settings[2];
  H5free_memory(whole ? std::exchange(*chunk, unpacked) : unpacked);
  if (whole) *capacity = size;
  return whole ? size : 0;
}

struct Attribute {
  Object attribute;
  Object type;
  std::size_t count;
};

std::optional<Attribute> open_attribute(hid_t owner, const char* name) {
  if (H5Aexists(owner, name) <= 0) return std::nullopt;
  const std::string doing = std::string("reading the attribute ") + name;
  Object attribute(H5Aopen(owner, name, H5P_DEFAULT), doing);
  Object type(H5Aget_type(attribute.id()), doing);
  const hssize_t count =
      H5Sget_simple_extent_npoints(Object(H5Aget_space(attribute.id()), doing).id());
  if (count <= 0) return std::nullopt;
  return Attribute{std::move(attribute), std::move(type), static_cast<std::size_t>(count)};
}

void write_attribute(hid_t owner, const char* name, hid_t type, const Shape& shape,
                     const void* data) {
  const std::string doing = std::string("writing the attribute ") + name;
  const Object attribute(
      H5Acreate2(owner, name, type, make_space(shape).id(), H5P_DEFAULT, H5P_DEFAULT), doing);
  check(H5Awrite(attribute.id(), type, data), doing);
}

void write_texts(hid_t owner, const char* name, Names texts, const Shape& shape) {
  const Object type(H5Tcopy(H5T_C_S1), "making a string type");
  H5Tset_size(type.id(), H5T_VARIABLE);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (std::string& text : texts) pointers.push_back((text = valid_utf8(text)).c_str());
  write_attribute(owner, name, type.id(), shape, static_cast<const void*>(pointers.data()));
}

/// The strings that `read` stores as that type; none if it is not a type of strings.
Names read_strings(const Object& type, std::size_t count, const std::function<void(void*)>& read) {
  if (H5Tget_class(type.id()) != H5T_STRING) return {};
  Names texts;
  if (H5Tis_variable_str(type.id()) > 0) {
    std::vector<char*> pointers(count);
    read(static_cast<void*>(pointers.data()));
    for (char* pointer : pointers) {
      texts.emplace_back(pointer ? pointer : "");
      H5free_memory(pointer);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type.id());
  std::string block(width * count, '\0');
  read(block.data());
  for (std::size_t at = 0; at < block.size(); at += width) {
    texts.emplace_back(&block[at], strnlen(&block[at], width));
  }
  return texts;
}

Object fixed_string_type(const std::string& text) {
  Object type(H5Tcopy(H5T_C_S1), "making a string type");
  H5Tset_size(type.id(), std::max<std::size_t>(1, text.size()));
  H5Tset_strpad(type.id(), H5T_STR_NULLPAD);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  return type;
}

template <class Info>
herr_t keep_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* list) {
  static_cast<Names*>(list)->emplace_back(name);
  return 0;
}

/// How many indices of the first axis to transfer at once. It is a whole number of chunks, or a
/// chunk would be decompressed more than once.
Index slab_depth(const Object& dataset, const ArraySpec& spec) {
  constexpr Index slab_bytes = Index{1} << 25;
  const Object properties(H5Dget_create_plist(dataset.id()), "reading its layout");
  std::vector<hsize_t> chunk(spec.axes.size(), 1);
  if (H5Pget_layout(properties.id()) == H5D_CHUNKED)
    H5Pget_chunk(properties.id(), spec.rank(), chunk.data());
  const auto depth = static_cast<Index>(chunk[0]);
  Index layers = slab_bytes / (depth * spec.stride(0) * size_of(spec.dtype));
  // The library takes about 7 kB for each chunk that one call touches.
  constexpr Index most_chunks = 4096;
  if (H5Pget_layout(properties.id()) == H5D_CHUNKED) {
    Index chunks = 1;
    for (int axis = 1; axis < spec.rank(); ++axis)
      chunks *= 1 + (spec.extent(axis) - 1) / static_cast<Index>(chunk[axis]);
    layers = std::min(layers, most_chunks / chunks);
  }
  return depth * std::max<Index>(1, layers);
}

Object access_without_locks() {
  Object access(H5Pcreate(H5P_FILE_ACCESS), "opening it");
  H5Pset_file_locking(access.id(), false, true);
  // In SWMR mode a bad checksum is read again, after a wait that doubles from 1 ns. The default of
  // 100 attempts never ends on a damaged file.
  H5Pset_metadata_read_attempts(access.id(), 26);
  return access;
}

/// The library's message for why its last call failed.
std::string innermost_cause() {
  std::string cause;
  const auto innermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    // A failed search for plugins lies below the error that names the missing filter.
    if (error->maj_num == H5E_PLUGIN) return 0;
    *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  std::erase(cause, '\n');
  return cause;
}

/// Tries to open a file normally and then as a SWMR reader, since a file that is being written in
/// SWMR mode opens only that way.
Object open_also_swmr(const std::function<hid_t(unsigned flags)>& open, const std::string& doing) {
  hid_t id = open(H5F_ACC_RDONLY);
  if (id >= 0) return {id, doing};
  const hid_t first_errors = H5Eget_current_stack();
  id = open(H5F_ACC_RDONLY | H5F_ACC_SWMR_READ);
  id < 0 ? H5Eset_current_stack(first_errors) : H5Eclose_stack(first_errors);
  return {id, doing};
}

/// The names of a compound type's real and imaginary parts, as h5py, MATLAB and others spell them.
std::optional<std::pair<const char*, const char*>> complex_fields(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
  for (const auto& names : {std::pair("r", "i"), {"real", "imag"}, {"re", "im"}}) {
    if (H5Tget_member_index(type, names.first) >= 0 && H5Tget_member_index(type, names.second) >= 0)
      return names;
  }
  return std::nullopt;
}

Object complex_type(DType dtype, const char* real, const char* imaginary) {
  const hid_t part = dtype == DType::complex64 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  Object pair(H5Tcreate(H5T_COMPOUND, size_of(dtype)), "making a type");
  H5Tinsert(pair.id(), real, 0, part);
  H5Tinsert(pair.id(), imaginary, size_of(part_of(dtype)), part);
  return pair;
}

}  // namespace

void prepare() {
  H5dont_atexit();  // HDF5's exit handler crashes on a file that failed to close.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
  H5Zregister(&lzf);
}

void check(std::int64_t status, const std::string& doing) {
  if (status >= 0) return;
  if (errno == ENOSPC || errno == EFBIG) throw InputError(system_message());
  const std::string cause = innermost_cause();
  if (cause.find("already open for write") != std::string::npos) {
    throw InputError(
        "it is marked as open for writing, and not in SWMR mode; close it in the program that has "
        "it open or, if that crashed, clear the mark with h5clear -s");
  }
  if (contains_word(cause, "version") ||
      cause.find("unknown datatype class") != std::string::npos) {
    throw InputError(fmt::format(
        "it needs a newer HDF5 than this build's {}.{}.{}, unless it is damaged ({}); save it "
        "again with libver=('earliest', 'v110') in h5py",
        H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, cause));
  }
  throw InputError("HDF5 failed while " + doing + ": " + cause);
}

Names Object::texts(const char* name) const {
  const auto found = open_attribute(id_, name);
  if (!found) return {};
  return read_strings(found->type, found->count, [&](void* into) {
    check(H5Aread(found->attribute.id(), found->type.id(), into), std::string("reading ") + name);
  });
}

std::string read_text(const Object& dataset) {
  const Object type(H5Dget_type(dataset.id()), "reading a text");
  const Shape shape = shape_of(dataset);
  if (std::ranges::count(shape, 1) != std::ssize(shape) ||
      H5Tget_size(type.id()) > H5Dget_storage_size(dataset.id()))
    return "";
  return join(read_strings(type, 1, [&](void* into) {
    check(H5Dread(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, into), "reading a text");
  }));
}

std::vector<double> Object::numbers(const char* name) const {
  const auto found = open_attribute(id_, name);
  if (!found) return {};
  std::vector<double> numbers(found->count);
  if (H5Aread(found->attribute.id(), H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

void Object::set(const char* name, const std::string& text) const {
  write_texts(id_, name, {text}, {});
}

void Object::set(const char* name, const Names& texts) const {
  write_texts(id_, name, texts, {std::ssize(texts)});
}

bool Object::is_list(const char* name) const {
  const auto found = open_attribute(id_, name);
  return found &&
         H5Sget_simple_extent_ndims(Object(H5Aget_space(found->attribute.id()), name).id()) > 0;
}

void Object::set(const char* name, const Array& numbers) const {
  write_attribute(id_, name, native_type(numbers.spec().dtype).id(), numbers.spec().shape(),
                  numbers.memory().bytes().data());
}

void Object::set_fixed(const char* name, const std::string& text) const {
  write_attribute(id_, name, fixed_string_type(text).id(), {}, text.c_str());
}

Names Object::attribute_names() const {
  Names names;
  check(H5Aiterate2(id_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, keep_name<H5A_info_t>, &names),
        "listing attributes");
  return names;
}

Names Object::links() const {
  Names names;
  check(H5Lvisit(id_, H5_INDEX_NAME, H5_ITER_INC, keep_name<H5L_info_t>, &names), "listing it");
  return names;
}

Names Object::children() const {
  Names names;
  check(H5Literate(id_, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_name<H5L_info_t>, &names),
        "listing it");
  return names;
}

Path Object::file() const {
  std::string name(std::max<ssize_t>(0, H5Fget_name(id_, nullptr, 0)), '\0');
  H5Fget_name(id_, name.data(), name.size() + 1);
  return name;
}

Object Object::open(const std::string& path, const std::function<void(hid_t)>& tune,
                    std::vector<Path>* passed) const {
  const Object access(H5Pcreate(H5P_DATASET_ACCESS), "opening " + path);
  if (tune) tune(access.id());
  const auto on_link = [](const char* holder, const char*, const char*, const char*, unsigned*,
                          hid_t file_access, void* files) -> herr_t {
    if (files) static_cast<std::vector<Path>*>(files)->emplace_back(holder);
    return H5Pset_file_locking(file_access, false, true);
  };
  H5Pset_elink_cb(access.id(), on_link, passed);
  return open_also_swmr(
      [&](unsigned flags) {
        H5Pset_elink_acc_flags(access.id(), flags);
        return H5Oopen(id_, path.c_str(), access.id());
      },
      "opening " + path);
}

Object Object::group(const std::string& name) const {
  if (H5Lexists(id_, name.c_str(), H5P_DEFAULT) > 0) return open(name);
  return {H5Gcreate2(id_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "creating " + name};
}

Object open_for_reading(const Path& file) {
  prepare();
  const Object access = access_without_locks();
  return open_also_swmr([&](unsigned flags) { return H5Fopen(file.c_str(), flags, access.id()); },
                        "opening it");
}

Object create_file(const Path& file) {
  prepare();
  const Object access = access_without_locks();
  H5Pset_libver_bounds(access.id(), H5F_LIBVER_V18, H5F_LIBVER_V18);
  return {H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()), "creating it"};
}

Object layout_of(const Object& dataset) {
  return {H5Dget_create_plist(dataset.id()), "reading a layout"};
}

Object reserve_dataset(const Object& group, const std::string& name, const ArraySpec& spec) {
  const Object layout(H5Pcreate(H5P_DATASET_CREATE), "creating a dataset");
  H5Pset_alloc_time(layout.id(), H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(layout.id(), H5D_FILL_TIME_NEVER);
  return {H5Dcreate2(group.id(), name.c_str(), native_type(spec.dtype).id(),
                     make_space(spec.shape()).id(), H5P_DEFAULT, layout.id(), H5P_DEFAULT),
          "creating a dataset"};
}

Object write_dataset(const Object& group, const std::string& name, const Array& array,
                     const Monitor& monitor) {
  Object dataset = reserve_dataset(group, name, array.spec());
  transfer(dataset, whole_box(array.spec()), array, true, monitor);
  return dataset;
}

Object write_text(const Object& group, const std::string& name, const std::string& text) {
  const Object type = fixed_string_type(text);
  Object dataset(H5Dcreate2(group.id(), name.c_str(), type.id(), make_space({}).id(), H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT),
                 "creating " + name);
  check(H5Dwrite(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, text.c_str()),
        "writing " + name);
  return dataset;
}

Shape shape_of(const Object& dataset) {
  const Object space(H5Dget_space(dataset.id()), "reading a shape");
  std::vector<hsize_t> extents(std::max(0, H5Sget_simple_extent_ndims(space.id())));
  H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

Object native_type(DType dtype) {
  const std::array types{H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                         H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  if (is_complex(dtype)) return complex_type(dtype, "r", "i");  // These are h5py's names.
  return {H5Tcopy(types.at(static_cast<std::size_t>(dtype))), "making a type"};
}

Object native_type(DType dtype, const Object& dataset) {
  const auto fields = complex_fields(Object(H5Dget_type(dataset.id()), "reading a type").id());
  return fields ? complex_type(dtype, fields->first, fields->second) : native_type(dtype);
}

std::optional<DType> dtype_of(const Object& dataset) {
  const Object type(H5Dget_type(dataset.id()), "reading a type");
  const auto bytes = static_cast<Index>(H5Tget_size(type.id()));
  if (H5Tget_class(type.id()) == H5T_FLOAT) return bytes <= 4 ? DType::float32 : DType::float64;
  if (complex_fields(type.id())) {
    const H5T_class_t part = H5Tget_member_class(type.id(), 0);
    if (part != H5Tget_member_class(type.id(), 1) || (part != H5T_FLOAT && part != H5T_INTEGER))
      return std::nullopt;
    return part == H5T_FLOAT && bytes <= 8 ? DType::complex64 : DType::complex128;
  }
  if (H5Tget_class(type.id()) != H5T_INTEGER && H5Tget_class(type.id()) != H5T_ENUM)
    return std::nullopt;
  if (H5Tget_member_index(type.id(), "TRUE") >= 0 && bytes == 1)
    return DType::uint8;  // This enum is h5py's bool.
  return find_dtype(H5Tget_sign(type.id()) == H5T_SGN_NONE ? 'u' : 'i', bytes);
}

Object make_space(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr),
          "making a shape"};
}

void transfer(const Object& dataset, const Box& box, const Array& array, bool writing,
              const Monitor& monitor) {
  const ArraySpec& spec = array.spec();
  const Object type = native_type(spec.dtype, dataset);
  const auto move = [&](hid_t memory, hid_t file, Index offset) {
    std::byte* data = array.memory().bytes().data() + offset * size_of(spec.dtype);
    check(writing ? H5Dwrite(dataset.id(), type.id(), memory, file, H5P_DEFAULT, data)
                  : H5Dread(dataset.id(), type.id(), memory, file, H5P_DEFAULT, data),
          writing ? "writing the data" : "reading the data");
  };
  if (spec.size() == 0) return;
  if (spec.rank() == 0) return move(H5S_ALL, H5S_ALL, 0);

  const Object file_space(H5Dget_space(dataset.id()), "reading a shape");
  std::vector<hsize_t> start;
  for (const Range& range : box) start.push_back(range.from);
  Shape slab = spec.shape();
  const Index depth = slab_depth(dataset, spec);
  for (Index done = 0; done < spec.extent(0); done += slab[0]) {
    monitor.report(static_cast<double>(done) / static_cast<double>(spec.extent(0)));
    start[0] = box[0].from + done;
    slab[0] = std::min(depth - (box[0].from + done) % depth, spec.extent(0) - done);
    const std::vector<hsize_t> count(slab.begin(), slab.end());
    check(H5Sselect_hyperslab(file_space.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                              nullptr),
          "selecting a slab");
    move(make_space(slab).id(), file_space.id(), done * spec.stride(0));
  }
}

}  // namespace lockstep::io::hdf5
