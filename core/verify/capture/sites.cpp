#include "core/verify/capture/sites.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/process.hpp"
#include "core/verify/capture/events.hpp"

namespace lockstep::capture {
namespace {

using nlohmann::json;

bool holds_any(std::string_view text, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != text.npos; });
}

std::string site_key(const std::string& binary, Index address) {
  return fmt::format("{}+{:#x}", binary, address);
}

/// The large libraries of CUDA and Python take addr2line seconds each, and have no lines.
bool is_library(const std::string& binary) {
  return holds_any(binary, {"/libcu", "/libnv", "/libnpp", "/libnccl", "/libc.so", "/libstdc++",
                            "/libpython", "/bin/python", "/site-packages/", "/dist-packages/"});
}

/// A function's name without its return type, template arguments and parameters.
std::string plain_name(std::string function) {
  const std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = function.find(anonymous)) != std::string::npos;)
    function.erase(at, anonymous.size());
  function.resize(std::min(function.size(), function.find_first_of("<(")));
  return function.substr(function.rfind(' ') + 1);
}

/// nvcc gives each kernel a host function of the same name, which launches it.
bool is_stub(const Frame& frame, const Step& step) {
  const auto last_part = [](const std::string& name) {
    return split(plain_name(name), ':').back();
  };
  return step.kernel && last_part(frame.function) == last_part(step.kernel->name);
}

bool is_plumbing(const Frame& frame) {
  const std::string name = plain_name(frame.function);
  return name.empty() || name.starts_with("cuda") || name.starts_with("__") ||
         name.starts_with("std::") || name.starts_with("libcudart") ||
         holds_any(name, {"thrust::", "cub::", "__device_stub"}) ||
         holds_any(frame.place, {"/include/thrust/", "/include/cub/", "/include/cccl/",
                                 "/include/cuda", "/include/crt/", "/include/c++/", "tmpxft_"});
}

/// Parses lines such as `File "x.py", line 3 in main`.
std::vector<Frame> python_frames(const std::string& text) {
  std::vector<Frame> frames;
  for (const std::string& line : split(text, '\n')) {
    const std::size_t middle = line.rfind("\", line ");
    const std::size_t in = line.find(" in ", middle);
    if (!line.starts_with("File \"") || in == std::string::npos) continue;
    frames.push_back({line.substr(in + 4),
                      line.substr(6, middle - 6) + ":" + line.substr(middle + 8, in - middle - 8),
                      true});
  }
  return frames;
}

/// The addresses of all stacks, by binary.
std::map<std::string, std::set<Index>> own_addresses(const Path& folder) {
  std::map<std::string, std::set<Index>> wanted;
  for (const Path& file : files_of(folder)) {
    if (file.extension() != ".events") continue;
    for_each_event(read_file(file), [&](const std::string& event) {
      if (!event.starts_with(R"({"event":"stack")")) return;
      for (const auto& [binary, address] :
           stack_of(json::parse(event).at("frames"), "", json::object()).addresses) {
        if (!is_library(binary)) wanted[binary].insert(address);
      }
    });
  }
  return wanted;
}

}  // namespace

json find_sites(const Path& folder) {
  json sites = json::object();
  const auto addr2line = find_cuda_program("addr2line");
  for (const auto& [binary, addresses] : own_addresses(folder)) {
    if (!addr2line) break;
    Names command{*addr2line,  "--addresses", "--functions", "--demangle",
                  "--inlines", "--exe",       binary};
    for (const Index address : addresses) command.push_back(fmt::format("{:#x}", address));
    // Each address is followed by a function and a place, and by more of those where it was
    // inlined.
    Names lines = split(run_to_end(command, {}, {}).printed, '\n');
    std::erase_if(lines,
                  [](const std::string& line) { return line.find("addr2line: ") != line.npos; });
    std::string key;
    for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
      if (lines[i].starts_with("0x")) {
        key = site_key(binary, static_cast<Index>(std::stoull(lines[i], nullptr, 16)));
        continue;
      }
      const std::string& function = lines[i];
      const std::string& line = lines[++i];
      const std::string place = line.substr(0, line.find(" (discriminator"));
      const bool known =
          !place.starts_with("??") && !place.ends_with(":?") && !place.ends_with(":0");
      if (function != "??") sites[key].push_back({function.substr(0, 300), known ? place : ""});
    }
  }
  return sites;
}

Stack stack_of(const json& frames, const std::string& python, const json& sites) {
  Stack stack{frames, {}, python_frames(python)};
  for (const auto& [binary, address] : stack.addresses) {
    const std::string key = site_key(binary, address);
    for (const json& site : sites.value(key, json::array({{"", ""}}))) {
      const std::string place = site.at(1);
      stack.frames.push_back({site.at(0), place.empty() ? key : place, !place.empty()});
    }
  }
  return stack;
}

std::string site_of(const Step& step) {
  if (!step.stack) return "";
  const auto text = [](const Frame& frame) {
    const std::string name = plain_name(frame.function);
    const bool nameless = name.empty() || name.ends_with("operator") || name == "_FUN" ||
                          name.find('{') != std::string::npos;
    return nameless ? frame.place : fmt::format("{} ({})", frame.place, name);
  };
  const auto is_own = [&](const Frame& frame) {
    return !is_plumbing(frame) && !is_stub(frame, step);
  };
  const std::vector<Frame>& frames = step.stack->frames;
  const auto native = std::ranges::find_if(frames, is_own);
  if (native != frames.end() && native->has_line) return text(*native);
  for (const Frame& frame : step.stack->python) {
    if (!holds_any(frame.place, {"/site-packages/", "/dist-packages/", "<frozen"}))
      return text(frame);
  }
  if (!step.stack->python.empty()) return text(step.stack->python.front());
  return native == frames.end() ? "" : text(*native);
}

std::string definition_of(const Step& step) {
  if (!step.kernel || !step.kernel->source.empty() || !step.stack)
    return step.kernel ? step.kernel->source : "";
  for (const Frame& frame : step.stack->frames) {
    if (frame.has_line && is_stub(frame, step) && !is_plumbing(frame)) return frame.place;
  }
  return "";
}

Names stack_lines(const Step& step) {
  Names lines;
  if (!step.stack) return lines;
  for (const auto* frames : {&step.stack->frames, &step.stack->python}) {
    for (const Frame& frame : *frames)
      lines.push_back(frame.function.empty() ? frame.place : frame.place + " " + frame.function);
  }
  return lines;
}

}  // namespace lockstep::capture
