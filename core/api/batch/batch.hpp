#pragma once

#include "core/api/storage.hpp"
#include "core/execute/worker_pool.hpp"

// One pipeline over many inputs (docs/batches.md).
namespace lockstep::api {

/// An item that still waits when the batch ends was not run. One that is skipped was done before.
enum class ItemState { waiting, running, done, skipped, failed };

/// What has happened to one item of a batch so far.
struct BatchItem {
  std::size_t index = 0;  ///< Its place in the batch.
  std::string name;
  std::string input;
  std::vector<Path> outputs;
  ItemState state = ItemState::waiting;
  std::string message;                   ///< Why it failed, or why it is done again.
  ExitStatus status = ExitStatus::done;  ///< What `run` would have exited with.
  std::string backend;
  double seconds = 0;
  Names warnings;
  /// The stages' results that are one number, by ID or ID.OUTPUT.
  std::vector<std::pair<std::string, double>> values;
};

struct BatchOutput {
  Wire target;  ///< An empty source means the last stage's output.
  std::string name_template;
};

struct BatchRequest {
  Pipeline pipeline;
  /// These apply to every item, before its own. The paths of inputs are templates.
  Overrides overrides;
  Names inputs;      ///< Files, folders and globs, each match of which is an item.
  Path list;         ///< A text file with a further input on each line.
  Path table;        ///< A table with a row for each item.
  std::string each;  ///< The pipeline's input that the items are; by default `scan`, or the first.
  std::vector<BatchOutput> outputs;
  Names backends;  ///< These share the items. The default is that of `run`.
  bool dry_run = false;
  bool redo = false;       ///< Items that are up to date are done too.
  bool overwrite = false;  ///< Files that this batch did not write may be replaced.
  Path json;
  Path csv;
  /// Hears of every item before the work, and then of each change in its state. This and the
  /// context's callbacks are called from several threads, one at a time.
  std::function<void(const BatchItem&)> on_item;
  Storage storage;
};

struct BatchResult : Result {
  std::vector<BatchItem> items;
  std::string stopped;  ///< Why items were left waiting, if any were.
};

/// Throws before any work if the request is wrong or a backend is unavailable. After that, an item
/// that fails and a request to stop are both told by the result. Of several ranks, only the first
/// gets a result.
BatchResult batch(const Context& context, const BatchRequest& request,
                  const execute::Communicator& ranks = {});

}  // namespace lockstep::api
