#pragma once

#include <vector>

#include "core/verify/compare/report.hpp"

// The tables that both the terminal and the HTML report show. Each begins with its heading row.
namespace lockstep {

/// The stages to list. A long series of taps is cut to the first and the last of each name, and
/// those at which its verdict changes. Shorter reports are shown whole.
std::vector<const StageReport*> stages_to_show(const Report& report);

/// A table with a row for each of stages_to_show.
std::vector<Names> stage_table(const Report& report);

/// A table with a row for each stage and a column for each backend, headed by the backend's letter.
std::vector<Names> backend_table(const Reports& reports);

std::string backend_letter(std::size_t index);

/// Returns text such as "cuda on NVIDIA H100 (host gpu7, GPU-5e1f...)".
std::string identify(const BackendInfo& side);

}  // namespace lockstep
