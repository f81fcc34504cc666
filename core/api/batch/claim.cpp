#include "core/api/batch/claim.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/execute/workspace.hpp"
#include "core/io/descriptor.hpp"
#include "core/io/replacing.hpp"

namespace lockstep::batch {
namespace {

void write_record(const Descriptor& file, const Record& record) {
  const std::string text = record_text(record);
  io::write_at(file, 0, std::as_bytes(std::span(text)));
  if (ftruncate(file.get(), std::ssize(text)) != 0) throw InputError(system_message());
}

void remove_unfinished(const Path& output) {
  for (const Path& file : with_sidecar(output)) io::remove_hidden_for(io::target_of(file));
  std::error_code ignored;
  const Path slabs = execute::unfinished_folder(output);
  if (std::filesystem::exists(slabs / "lockstep-job", ignored))
    std::filesystem::remove_all(slabs, ignored);
}

}  // namespace

Claim::Claim(const BatchRequest& request, const Item& item) : item_(item) {
  for (const Path& output : item.outputs) {
    if (!request.overwrite && has_changed(output))
      throw InputError(output.string() +
                       " has changed since the batch wrote it; --overwrite replaces such files");
  }
  for (std::size_t i = 0; i < item.outputs.size(); ++i) {
    const Path& output = item.outputs[i];
    const std::optional<Record> before = read_record(output);
    io::writing(output, [&] {
      const Path file = record_file(output);
      std::error_code error;
      std::filesystem::create_directories(file.parent_path(), error);
      if (error) throw InputError(error.message());
      const Descriptor& opened = files_.emplace_back(io::open_or_throw(file, O_RDWR | O_CREAT));
      // Some parallel file systems have no locks.
      if (flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        throw InputError("another batch is writing it");
      if (before && !before->done) remove_unfinished(output);
      write_record(opened, records_.emplace_back(claim_for(request, item, i)));
    });
  }
}

Claim::~Claim() {
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (records_[i].done) continue;
    try {
      remove_unfinished(item_.outputs[i]);
      records_[i].claimed = !files_of_output(item_.outputs[i]).empty();
      write_record(files_[i], records_[i]);
    } catch (const std::exception&) {
      continue;  // The record is then as a kill leaves it.
    }
  }
}

void Claim::finish(const Fingerprint& made_from, const BatchItem& outcome) {
  Record& first = records_.front();
  first.made_from = made_from;
  first.outcome = outcome;
  for (std::size_t i = 0; i < records_.size(); ++i) {
    records_[i].done = true;
    records_[i].output_stamps = output_stamps(item_.outputs[i]);
    io::writing(item_.outputs[i], [&] { write_record(files_[i], records_[i]); });
  }
}

}  // namespace lockstep::batch
