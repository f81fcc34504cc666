#include "app/publish.hpp"

#include <fmt/format.h>

#include "core/io/png.hpp"
#include "core/report/html.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/junit.hpp"

namespace lockstep {
namespace {

bool json_to_file(const Arguments& arguments) {
  return !arguments.json.empty() && arguments.json != "-";
}

}  // namespace

void reserve_reports(const Arguments& arguments, io::Outputs& outputs) {
  if (json_to_file(arguments)) outputs.reserve(arguments.json);
  for (const std::string& file : {arguments.html, arguments.junit}) {
    if (file == "-")
      throw InputError("only --json writes to standard output; give --html and --junit a file");
    if (!file.empty()) outputs.reserve(file);
  }
}

void publish(const Arguments& arguments, io::Outputs& outputs, const std::string& text,
             const std::string& json, const std::stop_token& stop) {
  if (json_to_file(arguments)) outputs.write(arguments.json, json);
  outputs.commit({stop});
  fmt::print(arguments.json == "-" ? stderr : stdout, "{}", printable(text));
  if (arguments.json == "-") fmt::print("{}", printable(json));
}

void write_pages(const Arguments& arguments, io::Outputs& outputs, const Reports& reports) {
  Names words{"lockstep", arguments.command, arguments.subject, arguments.other};
  std::erase(words, "");
  const std::string title = join(words, " ");
  if (!arguments.html.empty())
    outputs.write(arguments.html, report_html(reports, title, io::encode_png));
  if (!arguments.junit.empty()) outputs.write(arguments.junit, report_junit(reports, title));
}

ExitStatus publish(const Arguments& arguments, io::Outputs& outputs, const Reports& reports,
                   const std::stop_token& stop, const std::string& more) {
  write_pages(arguments, outputs, reports);
  publish(arguments, outputs, report_text(reports) + more, report_json(reports), stop);
  return decisive(reports).exit_status();
}

}  // namespace lockstep
