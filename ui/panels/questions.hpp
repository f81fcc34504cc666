#pragma once

#include <QWidget>

#include "core/api/scan_review.hpp"
#include "core/execute/sweep.hpp"

// Dialogs about pipelines and data. Their callbacks may throw InputError, which the dialog then
// shows.
namespace lockstep::ui {

using Inputs = std::vector<InputDefinition>;

void askForStage(QWidget* parent, const std::function<void(const std::string& kind)>& then);

/// Asks which of a file's arrays to use. `arrays` holds their names and specs.
void askForArray(QWidget* parent, const std::string& file,
                 const std::vector<std::pair<std::string, ArraySpec>>& arrays,
                 const std::function<void(const std::string& name)>& then);

/// Asks for the files of a scan and of its flats, darks and angles. It offers what the review has
/// found and suggests.
void askForScan(QWidget* parent, const Inputs& inputs,
                const std::function<void(const Inputs&)>& then, const api::ScanReview& review = {});

/// Asks for the values of a sweep. `outputs` lists the stages whose result can be viewed, with the
/// default first.
void askForSweep(QWidget* parent, const std::string& stage, const ParameterDeclaration& parameter,
                 std::optional<double> now, const Names& outputs,
                 const std::function<void(const execute::Sweep&, const std::string& output)>& then);

void askForText(QWidget* parent, const std::string& text,
                const std::function<void(const std::string&)>& then);

}  // namespace lockstep::ui
