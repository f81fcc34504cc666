#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include "core/io/file.hpp"

// A wrapper around the HDF5 library, with RAII handles and exceptions.
namespace lockstep::io::hdf5 {

/// Stops the library from printing its errors on this thread, and registers the LZF filter. Call it
/// before any other use of HDF5.
void prepare();

/// Throws InputError with the library's own message if `status` is negative.
void check(std::int64_t status, const std::string& doing);

/// Owns an HDF5 identifier: a file, group, dataset, type, dataspace or property list.
class Object {
 public:
  Object(hid_t id, const std::string& doing) : id_(id) { check(id, doing); }
  Object(Object&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Object& operator=(Object&&) = delete;
  ~Object() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t id() const { return id_; }

  /// Closes the object and reports failure, since closing can write to the file.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), "closing it"); }

  /// These read an attribute's strings or numbers. The result is empty if the attribute is absent
  /// or holds something else.
  [[nodiscard]] Names texts(const char* name) const;
  [[nodiscard]] std::vector<double> numbers(const char* name) const;

  void set(const char* name, const std::string& text) const;
  void set(const char* name, const Array& numbers) const;
  void set(const char* name, const Names& texts) const;

  /// Writes an attribute as a fixed-length string.
  void set_fixed(const char* name, const std::string& text) const;

  [[nodiscard]] bool is_list(const char* name) const;
  [[nodiscard]] Names attribute_names() const;

  /// The paths of everything below a group, at any depth.
  [[nodiscard]] Names links() const;

  /// The names of a group's direct members.
  [[nodiscard]] Names children() const;

  /// The file that holds the object, after any external links.
  [[nodiscard]] Path file() const;

  /// Opens an object by its path. `tune` may set a dataset's access properties. `passed` gets the
  /// files whose external links were followed.
  [[nodiscard]] Object open(const std::string& path, const std::function<void(hid_t)>& tune = {},
                            std::vector<Path>* passed = nullptr) const;

  /// Opens a group, and creates it first if it is absent.
  [[nodiscard]] Object group(const std::string& name) const;

 private:
  hid_t id_;
};

/// Opens a file without locking it, so that another program may have it open. FileStamp detects a
/// program that writes to it.
Object open_for_reading(const Path& file);

/// Creates a file in the format of HDF5 1.8, which has checksums on its structure and allows
/// attributes of any size.
Object create_file(const Path& file);

/// A dataset's creation property list.
Object layout_of(const Object& dataset);

/// Creates a dataset whose storage is allocated in the file but not written.
Object reserve_dataset(const Object& group, const std::string& name, const ArraySpec& spec);

Object write_dataset(const Object& group, const std::string& name, const Array& array,
                     const Monitor& monitor);
Object write_text(const Object& group, const std::string& name, const std::string& text);

/// The one string that a dataset holds, or an empty one if it holds something else.
std::string read_text(const Object& dataset);

Shape shape_of(const Object& dataset);

Object native_type(DType dtype);
/// The native type, with the dataset's own names for the parts of a complex number.
Object native_type(DType dtype, const Object& dataset);

/// The type that a dataset's elements are read as; nothing if they are not numbers.
std::optional<DType> dtype_of(const Object& dataset);

Object make_space(const Shape& shape);

/// Reads a box of a dataset into `array`, or writes it from there, in slabs and reporting progress.
void transfer(const Object& dataset, const Box& box, const Array& array, bool writing,
              const Monitor& monitor);

}  // namespace lockstep::io::hdf5
