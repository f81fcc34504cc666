#include "core/io/hdf5_object.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

extern "C" {
#include <liblzf/lzf.h>
}

namespace lockstep::io::hdf5 {
namespace {

/// Reads h5py's LZF, whose third setting is a chunk's size. Debian's plugin for it does not load.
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

/// How many indices of the first axis to move at once: whole chunks, or each would be decompressed
/// more than once.
Index slab_depth(const Object& dataset, const ArraySpec& spec) {
  constexpr Index slab_bytes = Index{1} << 25;
  const Object properties(H5Dget_create_plist(dataset.id()), "reading its layout");
  std::vector<hsize_t> chunk(spec.axes.size(), 1);
  if (H5Pget_layout(properties.id()) == H5D_CHUNKED)
    H5Pget_chunk(properties.id(), spec.rank(), chunk.data());
  const auto depth = static_cast<Index>(chunk[0]);
  return depth * std::max<Index>(1, slab_bytes / (depth * spec.stride(0) * size_of(spec.dtype)));
}

}  // namespace

void prepare() {
  H5dont_atexit();  // Its exit handler crashes on a file that failed to close.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
  H5Zregister(&lzf);
}

void check(std::int64_t status, const std::string& doing) {
  if (status >= 0) return;
  if (errno == ENOSPC || errno == EFBIG) throw InputError(system_message());
  std::string cause;
  const auto innermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    // A failed search for plugins lies below the error that names the missing filter.
    if (error->maj_num == H5E_PLUGIN) return 0;
    *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  std::erase(cause, '\n');
  throw InputError("HDF5 failed while " + doing + ": " + cause);
}

Names Object::texts(const char* name) const {
  const auto found = open_attribute(id_, name);
  if (!found || H5Tget_class(found->type.id()) != H5T_STRING) return {};
  const auto read = [&](void* into) {
    check(H5Aread(found->attribute.id(), found->type.id(), into), std::string("reading ") + name);
  };
  Names texts;
  if (H5Tis_variable_str(found->type.id()) > 0) {
    std::vector<char*> pointers(found->count);
    read(static_cast<void*>(pointers.data()));
    for (char* pointer : pointers) {
      texts.emplace_back(pointer ? pointer : "");
      H5free_memory(pointer);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(found->type.id());
  std::string block(width * found->count, '\0');
  read(block.data());
  for (std::size_t at = 0; at < block.size(); at += width) {
    texts.emplace_back(&block[at], strnlen(&block[at], width));
  }
  return texts;
}

std::vector<double> Object::numbers(const char* name) const {
  const auto found = open_attribute(id_, name);
  if (!found) return {};
  std::vector<double> numbers(found->count);
  if (H5Aread(found->attribute.id(), H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

void Object::set(const char* name, const std::string& text) const {
  const Object type(H5Tcopy(H5T_C_S1), "making a string type");
  H5Tset_size(type.id(), H5T_VARIABLE);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  const char* pointer = text.c_str();
  write_attribute(id_, name, type.id(), {}, static_cast<const void*>(&pointer));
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

Object Object::open(const std::string& path) const {
  return {H5Oopen(id_, path.c_str(), H5P_DEFAULT), "opening " + path};
}

Object Object::group(const std::string& name) const {
  if (H5Lexists(id_, name.c_str(), H5P_DEFAULT) > 0) return open(name);
  return {H5Gcreate2(id_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "creating " + name};
}

Object open_for_reading(const Path& file) {
  prepare();
  return {H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "opening it"};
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
  const hid_t part = types.at(static_cast<std::size_t>(part_of(dtype)));
  if (!is_complex(dtype)) return {H5Tcopy(part), "making a type"};
  Object pair(H5Tcreate(H5T_COMPOUND, size_of(dtype)), "making a type");  // As h5py has it.
  H5Tinsert(pair.id(), "r", 0, part);
  H5Tinsert(pair.id(), "i", size_of(part_of(dtype)), part);
  return pair;
}

std::optional<DType> dtype_of(const Object& dataset) {
  const Object type(H5Dget_type(dataset.id()), "reading a type");
  const auto bytes = static_cast<Index>(H5Tget_size(type.id()));
  if (H5Tget_class(type.id()) == H5T_FLOAT) return bytes <= 4 ? DType::float32 : DType::float64;
  if (H5Tget_class(type.id()) == H5T_COMPOUND && H5Tget_nmembers(type.id()) == 2) {
    for (const char* name : {"r", "i"}) {
      const int member = H5Tget_member_index(type.id(), name);
      if (member < 0 || H5Tget_member_class(type.id(), member) != H5T_FLOAT) return std::nullopt;
    }
    return find_dtype('c', bytes);
  }
  if (H5Tget_class(type.id()) == H5T_ENUM)
    return find_dtype(bytes == 1 ? 'u' : 'i', bytes);  // As h5py's bool.
  if (H5Tget_class(type.id()) != H5T_INTEGER) return std::nullopt;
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
  const Object type = native_type(spec.dtype);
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
