#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/io/file.hpp"
#include "core/io/format.hpp"

namespace lockstep::io {

/// Turns an InputError into one that says which file could not be written.
void writing(const Path& file, const std::function<void()>& work);

/// By the ending; DIR/ is a folder of TIFF slices. Throws InputError if there is none.
const Format& format_to_write(const Path& file);

/// A link is written through, not replaced.
Path target_of(const Path& file);

/// Whether the file would hold the array as it is in memory, so that Format::lay_out serves.
bool grows_in_place(const Path& file, const ArraySpec& spec);

/// The files that one command writes. Each is written under a hidden name beside its own, and
/// `commit` renames them, so they appear whole or not at all and earlier files survive a failure.
class Outputs {
 public:
  explicit Outputs(const std::vector<Path>& inputs = {}) { protect(inputs); }
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// No output may replace these files.
  void protect(const Path& input) { inputs_.push_back(input); }
  void protect(const Source& input);
  void protect(const FileContents& input);
  void protect(const std::vector<Path>& inputs);
  [[nodiscard]] const std::vector<Path>& protected_files() const { return inputs_; }

  /// Throw InputError now, before the work, if the file could not be written afterwards.
  void reserve(const Path& file);

  /// Returns the type that the array would be stored as.
  DType reserve_array(const Path& file, const ArraySpec& spec);

  /// Warns if the format changes its values.
  void write(const Path& file, const Array& array, const Monitor& monitor,
             const Extras& extras = {});
  void write(const Path& file, const Source& array, const Monitor& monitor, const Extras& extras);
  void write(const Path& file, const std::string& text);
  void write(const Path& file, const std::function<void(const Path& hidden)>& writer);

  /// Takes a file that grew in place. If there is no commit, it stays where it is.
  void adopt(const Path& file, const Path& complete, const ArraySpec& spec);

  /// Where to write a file that grows during other work.
  Path begin(const Path& file);

  void commit(const Monitor& monitor = {});

 private:
  struct Pending {
    Path hidden;
    Path target;
    Path shown;
    bool adopted = false;
  };

  void reserve_target(const Path& file);
  void reserve_folder(const Path& folder);
  void write_slices(const Path& folder, const Source& array, bool exact, const Monitor& monitor);
  void write_companion(const Path& file, const ArraySpec& spec);

  std::vector<Path> inputs_;
  std::vector<Path> reserved_;
  std::vector<Pending> pending_;
};

}  // namespace lockstep::io
