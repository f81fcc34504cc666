#include "core/io/replacing.hpp"

#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"
#include "core/io/layout.hpp"

namespace lockstep::io {
namespace {

namespace fs = std::filesystem;

void copy_access_list(const Path& file, const Path& model) {
  constexpr const char* name = "system.posix_acl_access";
  std::string list(1 << 16, '\0');
  const ssize_t size = getxattr(model.c_str(), name, list.data(), list.size());
  size > 0 ? setxattr(file.c_str(), name, list.data(), size, 0) : removexattr(file.c_str(), name);
}

/// Copies one file over another. The space is allocated first, so that a full disk leaves the
/// earlier file whole.
void copy_over(const Path& hidden, const Path& target) {
  constexpr Index at_once = 1 << 24;
  const Bytes bytes = plain_bytes(hidden);
  const Descriptor file = open_or_throw(target, O_WRONLY);
  if (bytes.size > 0 && fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, bytes.size) != 0 &&
      errno != EOPNOTSUPP)
    throw InputError(system_message());
  for (Index offset = 0; offset < bytes.size; offset += at_once) {
    const std::string part = bytes.text(offset, at_once);
    write_at(file, offset, std::as_bytes(std::span(part)));
  }
  if (ftruncate(file.get(), bytes.size) != 0) throw InputError(system_message());
  sync_to_disk(file);
  std::error_code ignored;
  fs::remove(hidden, ignored);
}

/// How the hidden names that are to become a target begin.
std::string hidden_prefix(const Path& target) {
  return fmt::format(".lockstep-{:016x}-", std::hash<std::string>()(target.filename()));
}

Path hidden_for(const Path& target, const Path& folder) {
  return folder / fmt::format("{}{:08x}.part", hidden_prefix(target), std::random_device()());
}

}  // namespace

Path hidden_in(const Path& folder) {
  return folder / fmt::format(".lockstep-{:08x}.part", std::random_device()());
}

Path create_hidden_for(const Path& target) {
  Path hidden = hidden_for(target, target.parent_path());
  const mode_t mode = access(target.c_str(), F_OK) == 0 ? 0600 : 0666;
  if (!Descriptor(open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)))
    throw InputError(system_message());
  return hidden;
}

void remove_hidden_for(const Path& target) {
  const std::string prefix = hidden_prefix(target);
  std::error_code absent;
  for (const Path& folder : {target.parent_path(), target}) {
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      if (entry.path().filename().string().starts_with(prefix)) fs::remove_all(entry, absent);
    }
  }
}

bool take_permissions(const Path& file, const Path& model) {
  struct stat wanted{};
  struct stat own{};
  if (stat(model.c_str(), &wanted) != 0 || stat(file.c_str(), &own) != 0) return true;
  const bool owned = (own.st_uid == wanted.st_uid && own.st_gid == wanted.st_gid) ||
                     chown(file.c_str(), wanted.st_uid, wanted.st_gid) == 0;
  // The rights of the model's group must not pass to another group.
  const bool grouped = owned || chown(file.c_str(), -1, wanted.st_gid) == 0;
  if (grouped) copy_access_list(file, model);
  chmod(file.c_str(),
        wanted.st_mode & (grouped ? 07777 : 0707));  // Some file systems have no modes.
  return owned;
}

void replace_file(const Path& hidden, const Path& target) {
  if (!take_permissions(hidden, target)) return copy_over(hidden, target);
  if (std::rename(hidden.c_str(), target.c_str()) == 0) return;
  if (errno != EBUSY && errno != EXDEV) throw InputError(system_message());
  copy_over(hidden, target);
}

Path create_hidden_folder_for(const Path& target) {
  const bool exists = access(target.c_str(), F_OK) == 0;
  Path hidden = hidden_for(target, exists ? target : target.parent_path());
  if (mkdir(hidden.c_str(), exists ? 0700 : 0777) != 0) throw InputError(system_message());
  return hidden;
}

void replace_files(const Path& hidden, const Path& target, const std::vector<Path>& outdated) {
  std::vector<std::pair<Path, Path>> moved;
  const auto move = [&](const Path& from, const Path& to) {
    fs::rename(from, to);
    moved.emplace_back(from, to);
  };
  std::error_code ignored;
  try {
    if (hidden.parent_path() != target) return move(hidden, target);
    const std::vector<Path> fresh(fs::directory_iterator(hidden), {});
    for (const Path& file : fresh) {
      const Path earlier = target / file.filename();
      take_permissions(file, outdated.empty() || fs::exists(earlier) ? earlier : outdated[0]);
    }
    const Path aside = hidden_in(hidden);
    fs::create_directory(aside);
    for (const Path& file : outdated) move(file, aside / file.filename());
    for (const Path& file : fresh) move(file, target / file.filename());
  } catch (const fs::filesystem_error& error) {
    for (; !moved.empty(); moved.pop_back())
      fs::rename(moved.back().second, moved.back().first, ignored);
    throw InputError(error.code().message());
  }
  fs::remove_all(hidden, ignored);
}

Path create_hidden_store_for(const Path& target) {
  Path hidden = hidden_for(target, target.parent_path());
  struct stat earlier{};
  struct stat parent{};
  const bool exists = stat(target.c_str(), &earlier) == 0;
  if (exists && stat(target.parent_path().c_str(), &parent) == 0 && earlier.st_dev != parent.st_dev)
    throw InputError("it is a mount point, which cannot be replaced; name a store inside it");
  if (mkdir(hidden.c_str(), exists ? 0700 : 0777) != 0) throw InputError(system_message());
  return hidden;
}

void replace_store(const Path& hidden, const Path& target) {
  const Path aside = hidden_for(target, target.parent_path());
  take_permissions(hidden, target);
  if (std::rename(target.c_str(), aside.c_str()) != 0 && errno != ENOENT)
    throw InputError(system_message());
  std::error_code ignored;
  if (std::rename(hidden.c_str(), target.c_str()) != 0) {
    const std::string cause = system_message();
    fs::rename(aside, target, ignored);
    throw InputError(cause);
  }
  fs::remove_all(aside, ignored);
}

}  // namespace lockstep::io
