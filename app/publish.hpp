#pragma once

#include "app/arguments.hpp"
#include "core/io/outputs.hpp"

// How a command hands over its results.
namespace lockstep {

/// Throws InputError now, before the work, if a report's file could not be written afterwards.
void reserve_reports(const Arguments& arguments, io::Outputs& outputs);

/// The HTML and the JUnit, if they were asked for.
void write_pages(const Arguments& arguments, io::Outputs& outputs, const Reports& reports);

/// Commits the files, then prints. With `--json -`, standard output holds the JSON alone.
void publish(const Arguments& arguments, io::Outputs& outputs, const std::string& text,
             const std::string& json, const std::stop_token& stop);

/// Likewise, in every form that was asked for. `more` follows the text.
ExitStatus publish(const Arguments& arguments, io::Outputs& outputs, const Reports& reports,
                   const std::stop_token& stop, const std::string& more = "");

}  // namespace lockstep
