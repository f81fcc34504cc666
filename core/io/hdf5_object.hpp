#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include "core/io/file.hpp"

// The HDF5 library behind values and exceptions.
namespace lockstep::io::hdf5 {

/// Keeps the library from printing its errors on this thread. Call it before any other use.
void prepare();

/// Throws InputError with the library's own cause if `status` is negative.
void check(std::int64_t status, const std::string& doing);

class Object {
 public:
  Object(hid_t id, const std::string& doing) : id_(id) { check(id, doing); }
  Object(Object&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Object& operator=(Object&&) = delete;
  ~Object() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t id() const { return id_; }

  /// Closing can write, and so can fail.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), "closing it"); }

  /// An attribute's strings, or numbers; none if it is absent or holds something else.
  [[nodiscard]] Names texts(const char* name) const;
  [[nodiscard]] std::vector<double> numbers(const char* name) const;

  void set(const char* name, const std::string& text) const;
  void set(const char* name, const Array& numbers) const;
  void set(const char* name, const Names& texts) const;

  /// As a string of fixed length.
  void set_fixed(const char* name, const std::string& text) const;

  [[nodiscard]] bool is_list(const char* name) const;
  [[nodiscard]] Names attribute_names() const;

  /// The paths of all that lies below a group.
  [[nodiscard]] Names links() const;

  /// The names in a group.
  [[nodiscard]] Names children() const;

  /// The file that it is in, at the end of any links.
  [[nodiscard]] Path file() const;

  /// `tune` may set how a dataset is accessed. `passed` gets the files whose links were followed.
  [[nodiscard]] Object open(const std::string& path, const std::function<void(hid_t)>& tune = {},
                            std::vector<Path>* passed = nullptr) const;

  /// It is made if it is absent.
  [[nodiscard]] Object group(const std::string& name) const;

 private:
  hid_t id_;
};

/// It takes no lock, so a program that merely has the file open is no obstacle. FileStamp notices
/// one that writes.
Object open_for_reading(const Path& file);

/// In the format of HDF5 1.8, which has checksums on its structure and attributes of any size.
Object create_file(const Path& file);

Object layout_of(const Object& dataset);

/// Its elements have their place in the file, and are not written.
Object reserve_dataset(const Object& group, const std::string& name, const ArraySpec& spec);

Object write_dataset(const Object& group, const std::string& name, const Array& array,
                     const Monitor& monitor);
Object write_text(const Object& group, const std::string& name, const std::string& text);

Shape shape_of(const Object& dataset);

Object native_type(DType dtype);
/// Likewise, with the names that the dataset has for the parts of a complex number.
Object native_type(DType dtype, const Object& dataset);

/// The type that a dataset's elements are read as; nothing if they are not real numbers.
std::optional<DType> dtype_of(const Object& dataset);

Object make_space(const Shape& shape);

/// Reads a box of a dataset into `array`, or writes it from there, in slabs with progress.
void transfer(const Object& dataset, const Box& box, const Array& array, bool writing,
              const Monitor& monitor);

}  // namespace lockstep::io::hdf5
