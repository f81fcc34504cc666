#pragma once

#include "core/api/batch/record.hpp"

namespace lockstep::batch {

/// The files are stamped after they are opened and before they are read. A read fails if its file
/// has changed since it was opened, so the stamps are those of the data that is used. `opened` is
/// when planning began.
Fingerprint fingerprint_of(const BatchRequest& request, const api::PlannedPipeline& planned,
                           std::filesystem::file_time_type opened);

/// Says why an item has to be done again, given its first output's record; empty if it need not be.
std::string why_outdated(const BatchRequest& request, const Item& item, const Record& record);

api::PlannedPipeline plan_item(const BatchRequest& request, const Item& item);

}  // namespace lockstep::batch
