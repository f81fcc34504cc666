#include "core/api/new_folder.hpp"

#include <fmt/format.h>

#include "core/io/replacing.hpp"

namespace lockstep::api {

NewFolder::NewFolder(const Path& folder, std::string what)
    : shown_(folder), what_(std::move(what)) {
  namespace fs = std::filesystem;
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(folder / ""), error);
  if (error) refuse(error.message());
  if (!target_.has_filename()) target_ = target_.parent_path();
  if (fs::exists(target_) && !(fs::is_directory(target_) && fs::is_empty(target_)))
    refuse("it exists, and is not an empty folder");
  try {
    hidden_ =
        std::make_unique<TemporaryFolder>(fs::exists(target_) ? target_ : target_.parent_path());
    // One level down, it has the usual permissions rather than a temporary folder's.
    fs::create_directory(path());
  } catch (const std::runtime_error& cause) {
    refuse(cause.what());
  }
}

void NewFolder::refuse(const std::string& cause) const {
  throw InputError(fmt::format("cannot write {} {}: {}", what_, shown_.string(), cause));
}

void NewFolder::commit() try {
  const Path finished = io::hidden_in(hidden_->path().parent_path());
  std::filesystem::rename(path(), finished);
  io::replace_files(finished, target_, {});
} catch (const std::runtime_error& error) {
  refuse(error.what());
}

}  // namespace lockstep::api
