#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/io/file.hpp"
#include "core/io/format.hpp"

namespace lockstep::io {

/// Runs `work`, and turns any InputError into one that says which file could not be written.
void writing(const Path& file, const std::function<void()>& work);

/// Finds the format by the file's ending; DIR/ means a folder of TIFF slices. Throws InputError if
/// no writable format matches.
const Format& format_to_write(const Path& file);

/// Resolves symbolic links, so that an output is written through a link and does not replace it.
Path target_of(const Path& file);

/// Whether the file would store the array exactly as it is in memory, so that Format::write_header
/// can be used and slabs can be written straight into it.
bool grows_in_place(const Path& file, const ArraySpec& spec);

/// The files that one command writes. Each is written under a hidden name in its target's folder,
/// and `commit` renames them, so they appear whole or not at all, and earlier files survive a
/// failure.
class Outputs {
 public:
  explicit Outputs(const std::vector<Path>& inputs = {}) { protect(inputs); }
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Marks files as inputs, which no output may replace.
  void protect(const Path& input) { inputs_.push_back(input); }
  void protect(const Source& input);
  void protect(const FileContents& input);
  void protect(const std::vector<Path>& inputs);
  [[nodiscard]] const std::vector<Path>& protected_files() const { return inputs_; }

  /// Throws InputError now, before the work, if the file could not be written afterwards.
  void reserve(const Path& file);

  /// Like `reserve`, for an array. Returns the type that the array would be stored as.
  DType reserve_array(const Path& file, const ArraySpec& spec);

  /// Writes an array, and warns if the format changes its values.
  void write(const Path& file, const Array& array, const Monitor& monitor,
             const Extras& extras = {});
  /// Writes an array part by part, where the format allows that.
  void write(const Path& file, const Source& array, const Monitor& monitor, const Extras& extras);
  void write(const Path& file, const std::string& text);
  void write(const Path& file, const std::function<void(const Path& hidden)>& writer);

  /// Takes over a file that was written in place, slab by slab. Without a commit, it stays where it
  /// is.
  void adopt(const Path& file, const Path& complete, const ArraySpec& spec);

  /// Returns the hidden path at which to write a file that grows during other work.
  Path begin(const Path& file);

  void commit(const Monitor& monitor = {});

 private:
  struct PendingFile {
    Path hidden;
    Path target;
    Path shown;
    bool adopted = false;
    bool is_store = false;
  };

  void reserve_target(const Path& file);
  void reserve_folder(const Path& folder);
  void reserve_store(const Path& store);
  void write_store(const Path& store, const Source& array, const Monitor& monitor,
                   const Extras& extras);
  void write_slices(const Path& folder, const Source& array, bool exact, const Monitor& monitor);
  void write_sidecar(const Path& file, const ArraySpec& spec);

  std::vector<Path> inputs_;
  std::vector<Path> reserved_;
  std::vector<PendingFile> pending_;
};

}  // namespace lockstep::io
