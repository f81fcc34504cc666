#pragma once

#include "core/api/batch/batch.hpp"

namespace lockstep::batch {

using api::BatchItem;
using api::BatchRequest;
using api::ItemState;
using io::Path;

/// One run of a batch, before any of its data is opened.
struct Item {
  std::string name;
  std::string input;    ///< Its location, as `--input` takes it.
  std::string origin;   ///< What messages call it.
  Overrides overrides;  ///< The whole batch's, and then its own.
  std::vector<Path> outputs;
};

/// The request's items. Throws InputError if a template, the table or a name in a setting is wrong.
std::vector<Item> list_items(const api::Context& context, const BatchRequest& request);

std::vector<Wire> targets_of(const BatchRequest& request);

/// Gives an item the state, status and message of a failure.
void note_failure(BatchItem& state, const std::exception& error);

}  // namespace lockstep::batch
