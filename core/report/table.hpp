#pragma once

#include <vector>

#include "core/verify/compare/report.hpp"

// The tables that a terminal and a page both show. Each begins with its heading row.
namespace lockstep {

/// Of a long series of taps, the first and the last of a name and those that change its verdict;
/// otherwise all.
std::vector<const StageReport*> stages_to_show(const Report& report);

/// A row for each of those.
std::vector<Names> stage_table(const Report& report);

/// Stages by backends, which are lettered.
std::vector<Names> backend_table(const Reports& reports);

std::string backend_letter(std::size_t index);

/// "cuda on NVIDIA H100 (host gpu7, GPU-5e1f...)"
std::string identify(const BackendInfo& side);

}  // namespace lockstep
