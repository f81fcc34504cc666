#pragma once

#include <string>
#include <vector>

#include "core/execute/sweep.hpp"
#include "core/verify/diagnose/diagnosis.hpp"
#include "core/verify/doctor.hpp"

// The JSON that users' programs read (docs/commands.md). Fields may be added, never changed.
namespace lockstep {

std::string report_json(const Reports& reports);

std::string diagnosis_json(const diagnose::Diagnosis& diagnosis);

std::string doctor_json(const doctor::DoctorReport& report);

std::string run_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                     const Names& passes = {}, const std::optional<Report>& check = {},
                     const std::map<Index, std::vector<StageRun>>& volumes = {});

std::string sweep_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                       const execute::Sweep& sweep);

}  // namespace lockstep
