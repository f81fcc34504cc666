#pragma once

#include "core/api/batch/item.hpp"

namespace lockstep::batch {

/// The table of what happened, or of what would, and a line of totals.
std::string summary_text(const api::BatchResult& result, bool dry_run, double seconds);
std::string summary_json(const api::BatchResult& result, bool dry_run, double seconds);
std::string summary_csv(const api::BatchResult& result, bool dry_run);

}  // namespace lockstep::batch
