#pragma once

#include <string>
#include <vector>

#include "core/diagnose/diagnosis.hpp"
#include "core/doctor/doctor.hpp"
#include "core/explore/sweep.hpp"

// The JSON that users' programs read (docs/commands.md). Fields may be added, never changed.
namespace lockstep {

std::string report_json(const Reports& reports);

std::string diagnosis_json(const diagnose::Diagnosis& diagnosis);

std::string checkup_json(const doctor::Checkup& checkup);

std::string run_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                     const Names& passes = {}, const std::optional<Report>& check = {});

std::string sweep_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                       const explore::Sweep& sweep);

/// An array's shape, axes and attributes, on one line of ASCII.
std::string spec_json(const ArraySpec& spec);

/// Reads that back but for the type, or a mere {"shape": [...]}. Nothing if it is neither.
std::optional<ArraySpec> parse_spec_json(const std::string& text);

}  // namespace lockstep
