#pragma once

#include "core/api/batch/item.hpp"
#include "core/api/batch/name_template.hpp"

// Each output has a record in a hidden folder beside it, which tells later batches whose it is and
// what it was made from. No record is shared, so ranks and other batches need no common file.
namespace lockstep::batch {

inline constexpr const char* records_folder = ".lockstep-batch";

/// What an item was made from. All but `watched` are digests.
struct Fingerprint {
  std::string settings;  ///< Lockstep's version, the pipeline with its paths, and the targets.
  std::string data;      ///< The size and date of every file that is read, and a user's code.
  /// Files and folders, of which one changes if the data does. They spare opening the inputs.
  Names watched;
  std::string watched_stamps;
};

struct Record {
  bool claimed = true;  ///< False if the item has failed, and has never written the output.
  bool done = false;
  std::string name_template;  ///< The last part of the template that named the output.
  std::string pipeline;       ///< The name of its file.
  std::string input;          ///< The item's, with its folder resolved.
  std::string table;          ///< The table that named that input, if one did.
  std::string output_stamps;
  // Only an item's first output has the rest.
  Fingerprint made_from;
  BatchItem outcome;
};

std::string digest_of(const std::string& text);

Path record_file(const Path& output);

/// A record that a kill has cut short is one that is claimed, and says no more.
std::optional<Record> read_record(const Path& output);
std::string record_text(const Record& record);

/// The record that claims one of an item's outputs.
Record claim_for(const BatchRequest& request, const Item& item, std::size_t output);

/// The file itself, and the one that its format keeps beside it, if any.
std::vector<Path> with_sidecar(const Path& file);

/// The files that an output consists of now.
std::vector<Path> files_of_output(const Path& output);

/// A digest of the sizes and dates of an output's files.
std::string output_stamps(const Path& output);

/// Whether an output is there, but not as the batch that finished it left it.
bool has_changed(const Path& output);

}  // namespace lockstep::batch
