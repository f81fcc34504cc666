#include "core/execute/workspace.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"
#include "core/io/outputs.hpp"

namespace lockstep::execute {

std::string Journal::text() const {
  nlohmann::json line{{"finished", nlohmann::json::array()}, {"stages", nlohmann::json::object()}};
  if (!offsets.empty()) line.update({{"axis", axis}, {"offsets", offsets}});
  for (const Range& range : finished) line["finished"].push_back({range.from, range.to});
  for (const auto& [id, totals] : stage_totals)
    line["stages"][id] = {
        {"seconds", totals.seconds}, {"counts", totals.counts}, {"compiler", totals.compiler}};
  return "\n" + line.dump();
}

void Journal::read(const std::string& lines) {
  for (const std::string& written : split(lines, '\n')) {
    const auto line = nlohmann::json::parse(written, nullptr, false);
    if (!line.is_object()) continue;
    axis = line.value("axis", axis);
    offsets = line.value("offsets", offsets);
    for (const auto& range : line.at("finished")) finished.push_back({range.at(0), range.at(1)});
    for (const auto& [id, totals] : line.at("stages").items())
      stage_totals[id].add({totals.at("seconds"), totals.at("counts"), totals.at("compiler")});
  }
}

Path unfinished_folder(const Path& output) {
  const Path target = io::target_of(output);
  Path beside = Path(target) += ".unfinished";
  // A folder that exists may be the only place with room, or with the right to write. A store is
  // replaced whole.
  std::error_code absent;
  const bool inside = !io::names_store(output) && std::filesystem::is_directory(target, absent) &&
                      !std::filesystem::exists(beside, absent);
  return inside ? target / ".unfinished" : beside;
}

void Workspace::claim(const std::string& job, bool resume, const Monitor& monitor) {
  namespace fs = std::filesystem;
  const Path mark = folder_ / "lockstep-job";
  std::error_code error;
  if (fs::exists(folder_, error) && !fs::is_empty(folder_, error) && !fs::exists(mark, error))
    throw InputError(folder_.string() + " is in the way, and no run of Lockstep left it");
  io::writing(folder_, [&] {
    // The output that its values are for may be private.
    if (mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) throw InputError(system_message());
    lock_ = io::open_or_throw(mark, O_RDWR | O_CREAT);
    // Some parallel file systems have no locks.
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw InputError("another run is using it");
  });
  const std::string earlier = read_file(mark);
  if (resume && earlier == job) return;
  if (resume && !earlier.empty()) {
    const Names before = split(earlier, '\n');
    const Names now = split(job, '\n');
    const auto [old, fresh] = std::ranges::mismatch(before, now);
    throw InputError(fmt::format(
        "cannot resume: {} is of a run that had '{}' where this one has '{}'; without --resume, "
        "it starts afresh",
        folder_.string(), old == before.end() ? "" : *old, fresh == now.end() ? "" : *fresh));
  }
  if (!earlier.empty())
    monitor.warn(folder_.string() + " is started afresh; --resume would have continued it");
  io::writing(folder_, [&] {
    for (const auto& entry : fs::directory_iterator(folder_)) {
      if (entry.path() != mark) fs::remove_all(entry);
    }
    write_file(mark, job);
    io::sync_to_disk(lock_);
  });
}

Index Workspace::room() const {
  auto bytes = static_cast<Index>(std::filesystem::space(folder_).available);
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    struct stat facts{};
    if (stat(entry.path().c_str(), &facts) == 0) bytes += facts.st_blocks * S_BLKSIZE;
  }
  return bytes;
}

std::vector<Path> Workspace::journal_files(const std::string& pass) const {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().stem() == pass + ".journal") files.push_back(entry.path());
  }
  return files;
}

Journal Workspace::journal(const std::string& pass) const {
  Journal all;
  for (const Path& file : journal_files(pass)) all.read(read_file(file));
  return all;
}

void Workspace::forget(const std::string& pass) const {
  for (const Path& file : journal_files(pass)) std::filesystem::remove(file);
}

void Workspace::note(const std::string& pass, int rank, const Journal& news) {
  const std::scoped_lock lock(noting_);
  const Path file = folder_ / fmt::format("{}.journal.{}", pass, rank);
  io::writing(file, [&] {
    const Descriptor opened = io::open_or_throw(file, O_WRONLY | O_CREAT);
    const std::string line = news.text();
    io::write_at(opened, lseek(opened.get(), 0, SEEK_END), std::as_bytes(std::span(line)));
    io::sync_to_disk(opened);
  });
}

}  // namespace lockstep::execute
