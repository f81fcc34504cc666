#pragma once

#include "core/api/batch/item.hpp"

namespace lockstep::batch {

/// Throws InputError if a file is named for two outputs, is an output and an input, cannot be
/// written, or would be replaced though this batch did not make it; or if every item would fail for
/// want of an input.
void refuse_conflicts(const api::Context& context, const BatchRequest& request,
                      const std::vector<Item>& items);

}  // namespace lockstep::batch
