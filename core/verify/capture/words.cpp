#include "core/verify/capture/words.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/backend/user/signature.hpp"
#include "core/verify/capture/arguments.hpp"
#include "core/verify/capture/sites.hpp"

namespace lockstep::capture {

std::string stable_name(const std::string& name) {
  std::string stable;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end =
        std::max(at + 1, std::min(name.size(), name.find_first_of(" <>,:()*&", at)));
    const std::string_view word = std::string_view(name).substr(at, end - at);
    const bool versioned = word.starts_with("THRUST_") || word.starts_with("CUB_") ||
                           word.starts_with("_V_") || word.starts_with("_GLOBAL__N_") ||
                           word.starts_with("_INTERNAL_") ||
                           (word.starts_with("__") && parse_integer(word.substr(2)));
    const bool is_namespace = name.compare(end, 2, "::") == 0;
    if (!versioned || !is_namespace) stable += word;
    at = end + (versioned && is_namespace ? 2 : 0);
  }
  return stable;
}

std::string short_name(const std::string& name) {
  std::string outside;
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' || c == '(' || c == '[';
    if (depth == 0) outside += c;
    depth -= c == '>' || c == ')' || c == ']';
  }
  const std::size_t colons = outside.rfind("::");
  return colons == std::string::npos ? outside : outside.substr(colons + 2);
}

namespace {

/// Thrust runs most algorithms through a few kernels, which only the program's functor tells apart.
std::string functor_in(const std::string& name) {
  const std::string stable = stable_name(name);
  for (std::size_t at = stable.find('<'); at < stable.size();) {
    const std::size_t end = stable.find_first_of("<>,*& ", ++at);
    const std::string type = stable.substr(at, end - at);
    const bool foreign =
        std::ranges::any_of(std::array{"cub::", "thrust::", "cuda::", "std::", "::", "("},
                            [&](const char* start) { return type.starts_with(start); });
    if (!foreign && type != lower_case(type))
      return "<" + split(split(type, '(').front(), ':').back() + ">";
    at = end;
  }
  return "";
}

}  // namespace

std::string name_of(const Step& step) {
  constexpr std::array kinds{"launch", "upload", "download", "copy", "fill"};
  std::string name = step.kernel ? short_name(step.kernel->name).substr(0, 60) : "";
  if (name == "static_kernel" || name == "transform_kernel" || name == "_kernel_agent")
    name += functor_in(step.kernel->name);
  return name.empty() ? kinds.at(static_cast<std::size_t>(step.kind)) : name;
}

std::string mention(const Step& step) {
  return step.is_launch() ? fmt::format("launch {} ({})", step.number, name_of(step))
                          : fmt::format("{} {}", name_of(step), step.number);
}

std::string buffer_words(const std::string& label) {
  if (label == "source" || label == "destination") return "its data";
  if (label == "*") return "a buffer that it reaches through memory";
  const Names parts = split(label, '+');
  if (!parse_integer(parts.front()))
    return "the variable " + (user::demangle(label).empty() ? label : user::demangle(label));
  return parts.size() == 1
             ? "argument " + label
             : fmt::format("argument {} (the pointer at byte {})", parts[0], parts[1]);
}

StageReport report_on(const Step& step) {
  return {.id = name_of(step),
          .kind = step.is_launch() ? "launch" : name_of(step),
          .judgement = {.verdict = Verdict::identical, .basis = "same bits"},
          .iteration = step.number,
          .launch = LaunchReport{.kernel = step.kernel ? stable_name(step.kernel->name) : "",
                                 .site = site_of(step),
                                 .definition = definition_of(step)}};
}

StageReport report_on_end(const std::string& reason) {
  StageReport line;
  line.id = line.kind = "end";
  line.judgement = {.basis = "none", .reason = reason};
  return line;
}

bool note_failure(const Step& step, StageReport& report) {
  using diagnose::Cause;
  if (step.failure.empty() && !step.hung) return false;
  const auto says = [&](const char* text) { return step.failure.find(text) != std::string::npos; };
  Cause cause =
      says("ILLEGAL_ADDRESS") || says("MISALIGNED_ADDRESS") ? Cause::illegal_address : Cause::error;
  std::string reason =
      fmt::format("it {}: {}", step.refused ? "never began" : "failed", step.failure);
  if (step.hung) {
    cause = Cause::hang;
    reason =
        "it did not finish within the timeout, so the program was ended; if it needs longer, raise "
        "--timeout";
  }
  if (step.in_rerun)
    reason =
        "the program's own run of it ended, but in a rerun on other unwritten memory " + reason;
  report.judgement = {.verdict = Verdict::failed, .basis = "none", .reason = reason};
  report.hung = step.hung;
  if (report.launch) report.launch->cause = diagnose::name_of(cause);
  return true;
}

std::string reason_words(const std::string& reason) {
  const std::map<std::string, std::string> words{
      {"sampled", "left out by sampling (--all checks every launch)"},
      {"graph", "in a graph that cannot be taken apart, or beside the recording of one"},
      {"cooperating",
       "waiting for other work, or running beside a launch that does or that is very long"},
      {"unreachable", "using memory that its arguments do not lead to directly"},
      {"host memory", "writing to the host's memory, or reading what the host was changing"},
      {"size", "with buffers too large to copy on the GPU"},
      {"effects", "able to print, allocate or launch, which a rerun would do again"},
      {"clock", "reading the clock"},
      {"code", "of code that was loaded out of the watcher's sight"},
      {"refused", "refused by the driver on a rerun"},
      {"error", "lost to an error in the watcher"},
      {"failed", "failed"},
      {"unmatched", "with no counterpart in the other run"},
      {"not kept", "without their buffers or code in the capture"},
      {"clusters", "launched in clusters or cooperatively"},
      {"texture", "reading a kind of texture that a stage cannot have"},
      {"no code", "with no code that this GPU or backend can run"}};
  return words.contains(reason) ? words.at(reason) : reason;
}

Names coverage_notes(const LaunchCounts& counts, const char* verb) {
  if (counts.all == 0) return {"The program launched no kernel that Lockstep could see."};
  Names notes{fmt::format("{} of {} launch{} {} {}.", counts.judged(), counts.all,
                          counts.all == 1 ? "" : "es",
                          counts.judged() == 1 || counts.all == 1 ? "was" : "were", verb)};
  for (const auto& [reason, count] : counts.unjudged)
    notes.push_back(fmt::format("Not {}: {} {}.", verb, count, reason_words(reason)));
  return notes;
}

Names ending_notes(const Capture& capture, const std::string& whose) {
  Names notes;
  if (!capture.ending)
    notes.push_back(fmt::format("The capture {} was cut short, and holds the steps up to then.",
                                capture.folder.string()));
  if (capture.ending && capture.ending->status != 0)
    notes.push_back(fmt::format("{} {}.", whose, capture.ending->how));
  for (const std::string& trouble : capture.troubles)
    notes.push_back(as_sentence("the watcher reported: " + trouble));
  return notes;
}

std::string launch_text(const Step& step) {
  const std::span shape(step.shape);
  std::vector<Names> rows{{"kernel", step.kernel->name},
                          {"grid", fmt::format("{}", fmt::join(shape.first(3), ","))},
                          {"block", fmt::format("{}", fmt::join(shape.last(3), ","))},
                          {"shared", counted(step.shared, "byte")}};
  if (!definition_of(step).empty()) rows.push_back({"defined at", definition_of(step)});
  if (!step.unjudged.empty()) rows.push_back({"not captured", reason_words(step.unjudged)});
  if (!step.failure.empty()) rows.push_back({"failure", step.failure});
  for (const auto& [number, value] : number_arguments(step))
    rows.push_back({fmt::format("argument {}", number), value});
  for (const Use& use : step.uses) {
    if (!use.symbol.empty() && use.extent.empty()) continue;
    std::string text =
        counted(use.range.end - use.anchor, "byte") + (use.type.empty() ? "" : " of " + use.type);
    if (!use.extent.empty())
      text += fmt::format("; it changed bytes {} to {}, with the fingerprint {:016x}",
                          use.extent.begin - use.anchor, use.extent.end - use.anchor, use.print);
    rows.push_back(
        {use.symbol.empty() && use.label != "*" ? "argument " + use.label : buffer_words(use.label),
         text});
  }
  return format_table(rows) + "\nIt was called from:\n  " + join(stack_lines(step), "\n  ") + "\n";
}

std::string steps_text(const Capture& capture) {
  std::vector<Names> rows{{"step", "name", "grid", "block", "wrote", "kept", "from"}};
  for (const Step& step : capture.steps) {
    Index bytes = 0;
    bool kept = !step.is_launch() || step.inputs_kept;
    for (const Use& use : step.uses) {
      bytes += use.extent.size();
      kept = kept && use.has_values();
    }
    const auto sizes = [&](int from) {
      return step.is_launch() ? fmt::format("{},{},{}", step.shape[from], step.shape[from + 1],
                                            step.shape[from + 2])
                              : "-";
    };
    std::string wrote = format_bytes(static_cast<double>(step.is_launch() ? bytes : step.bytes));
    if (!step.unjudged.empty()) wrote = "(" + step.unjudged + ")";
    if (!step.failure.empty() || step.hung) wrote = "(failed)";
    rows.push_back({std::to_string(step.number), name_of(step), sizes(0), sizes(3), wrote,
                    kept ? "yes" : "no", site_of(step)});
  }
  std::vector<Names> facts;
  for (const auto& [name, value] : capture.environment) facts.push_back({name, value});
  std::string text = format_table(facts) + "\n" + format_table(rows);
  for (const std::string& note : ending_notes(capture, "The program")) text += note + "\n";
  return text;
}

}  // namespace lockstep::capture
