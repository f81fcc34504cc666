#pragma once

#include <optional>
#include <string>

#include "core/pipeline/pipeline.hpp"

// The library's names and messages, in the words of the window.
namespace lockstep::ui {

/// Returns "Min size" for min_size, and "PSF cleaning" for psf_cleaning.
std::string inWords(const std::string& name);

/// A time with two significant digits, such as "0.42 ms" or "14 s".
std::string briefTime(double seconds);

/// Gives "solver.cu:42" for "/src/solver.cu:42 (step)".
std::string shortSite(const std::string& site);

/// Rounds each number with a decimal point to five digits.
std::string withFewDigits(const std::string& text);

/// Names the window's fields where a message names the command line's options.
std::string withoutOptions(const std::string& message);

/// A field of an input's or a stage's settings.
struct FieldPlace {
  std::string row;
  std::string key;
};

/// The field that a message says to change. `culprit` is the row that it is about, if that is
/// known. The row may be a part of a scan that the pipeline does not have yet.
std::optional<FieldPlace> fieldToMend(const std::string& message, const Pipeline& pipeline,
                                      std::string culprit);

/// The text of a button that goes to the field.
inline std::string goToText(const FieldPlace& field) {
  return "Go to “" + inWords(field.key == "path" ? field.row : field.key) + "”";
}

}  // namespace lockstep::ui
