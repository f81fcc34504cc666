#pragma once

#include "core/api/context.hpp"

namespace lockstep::api {

/// A folder of results. It is written under a hidden name, and appears whole or not at all.
class NewFolder {
 public:
  /// Throws InputError now, before the work, if the folder holds anything or cannot be made. `what`
  /// names it in messages.
  NewFolder(const Path& folder, std::string what);

  /// Where its files are written.
  [[nodiscard]] Path path() const { return hidden_->path() / "new"; }
  [[nodiscard]] const Path& shown() const { return shown_; }

  void commit();
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  Path shown_;
  std::string what_;
  Path target_;
  std::unique_ptr<TemporaryFolder> hidden_;
};

}  // namespace lockstep::api
