#pragma once

#include "core/api/batch/batch.hpp"

namespace lockstep::api {

/// The input of a pipeline that a batch's items take the place of.
const InputDefinition& item_input(const Pipeline& pipeline);

/// The ranges of that input which other items can share. One scan of a series is chosen only to be
/// looked at, so items run all of theirs.
std::vector<Selection> shared_selections(const Pipeline& pipeline, const ArraySpec& input);

/// A batch that reads each item as the pipeline reads its own input, but for the given ranges, and
/// writes the last stage's result to FOLDER/NAME_STAGE.ENDING. If two items have one name, the
/// names of their folders come first.
BatchRequest batch_like(Pipeline pipeline, const std::vector<Selection>& select, const Names& items,
                        const Path& folder, const std::string& ending);

}  // namespace lockstep::api
