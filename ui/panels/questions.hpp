#pragma once

#include <QWidget>

#include "core/execute/sweep.hpp"

// The dialogs that are about pipelines and data. Their callbacks may throw InputError, which the
// dialog then shows.
namespace lockstep::ui {

using Inputs = std::vector<InputDefinition>;

void askForStage(QWidget* parent, const std::function<void(const std::string& kind)>& then);

/// `arrays` are names with their specs.
void askForArray(QWidget* parent, const std::string& file,
                 const std::vector<std::pair<std::string, ArraySpec>>& arrays,
                 const std::function<void(const std::string& name)>& then);

/// Changes the first input, and the flats, darks and angles that go with it.
void askForScan(QWidget* parent, const Inputs& inputs,
                const std::function<void(const Inputs&)>& then);

/// `outputs` are the stages whose result may be looked at, the usual one first.
void askForSweep(QWidget* parent, const std::string& stage, const ParameterDeclaration& parameter,
                 std::optional<double> now, const Names& outputs,
                 const std::function<void(const explore::Sweep&, const std::string& output)>& then);

void askForText(QWidget* parent, const std::string& text,
                const std::function<void(const std::string&)>& then);

}  // namespace lockstep::ui
