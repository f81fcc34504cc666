#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/io/file.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep::io {

/// The files that one command writes. Each is written under a hidden name beside its own, and
/// `commit` renames them, so they appear whole or not at all and earlier files survive a failure.
class Outputs {
 public:
  /// No output may replace the pipeline's file or one of its inputs.
  Outputs(const Pipeline& pipeline, const Sources& inputs);
  Outputs() = default;
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Throw InputError now, before the work, if the file could not be written afterwards.
  void reserve(const Path& file);
  void reserve_array(const Path& file);

  /// For a format with no place for attributes, they go to FILE.json.
  void write(const Path& file, const Array& array, const Monitor& monitor);
  void write(const Path& file, const std::string& text);
  void write(const Path& file, const std::function<void(const Path& hidden)>& writer);

  void commit();

 private:
  struct Pending {
    Path hidden;
    Path target;
  };

  std::vector<Path> inputs_;
  std::vector<Path> reserved_;
  std::vector<Pending> pending_;
};

}  // namespace lockstep::io
