#include "gpu/watch/ptx.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace lockstep::watch {
namespace {

constexpr std::size_t absent = std::string_view::npos;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != absent; }

/// Calls `f` with each line, without its indentation and any predicate.
template <class F>
void for_each_line(std::string_view text, const F& f) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    if (line.starts_with('@')) line.remove_prefix(line.find_first_of(" \t") + 1);
    f(line);
  }
}

/// The name in a declaration such as ".global .align 4 .b8 table[16] = {...};".
std::string_view declared_name(std::string_view line) {
  line = line.substr(0, line.find_first_of("[=;"));
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  return line.substr(line.find_last_of(" \t") + 1);
}

Type stored_type(std::string_view body) {
  std::set<std::string_view> types;
  for_each_line(body, [&](std::string_view line) {
    const std::string_view operation = line.substr(0, line.find_first_of(" \t"));
    const bool stores = operation.starts_with("st.") || operation.starts_with("atom.") ||
                        operation.starts_with("red.");
    if (stores && !holds(operation, ".shared") && !holds(operation, ".local") &&
        !holds(operation, ".param"))
      types.insert(operation.substr(operation.rfind('.') + 1));
  });
  if (types.size() != 1) return Type::unknown;
  if (types.contains("f32")) return Type::float32;
  return types.contains("f64") ? Type::float64 : Type::unknown;
}

bool takes_slots(std::string_view body) {
  bool found = false;
  for_each_line(body, [&](std::string_view line) {
    if (!holds(line, "atom.")) return;
    const std::size_t start = line.find_first_not_of(" \t", line.find_first_of(" \t"));
    const std::string_view result =
        line.substr(std::min(start, line.size()), line.find(',') - start);
    int mentions = 0;
    for (std::size_t at = body.find(result); mentions < 2 && at != absent;
         at = body.find(result, at + 1))
      mentions += std::isdigit(body[at + result.size()]) == 0;
    found = found || mentions > 1;
  });
  return found;
}

/// A thread can see another block's progress only through the result of an atomic, or a load that
/// is ordered or that passes the cache by.
bool may_wait(std::string_view body) {
  bool found = holds(body, "%dynamic_smem_size") || holds(body, "%total_smem_size");
  for_each_line(body, [&](std::string_view line) {
    const std::string_view operation = line.substr(0, line.find_first_of(" \t"));
    if (holds(operation, ".shared")) return;
    for (const char* word : {".volatile", ".acquire", ".relaxed", ".cv", ".cg", "membar", "fence",
                             "nanosleep", "cluster"})
      found = found || holds(operation, word);
  });
  // Inline PTX may stand anywhere in a line.
  return found || holds(body, "begin inline asm");
}

/// A body's first ".loc FILE LINE COLUMN" is the kernel's head, and ".file FILE "PATH"" names the
/// file.
std::string source_of(std::string_view ptx, std::string_view body) {
  const std::size_t at = std::min(body.find(".loc\t"), body.find(".loc "));
  if (at == absent) return "";
  char* rest = nullptr;
  const long file = std::strtol(body.data() + at + 4, &rest, 10);
  const long line = std::strtol(rest, nullptr, 10);
  for (std::size_t entry = ptx.find(".file"); entry != absent;
       entry = ptx.find(".file", entry + 1)) {
    const std::size_t quote = ptx.find('"', entry);
    if (quote == absent || std::strtol(ptx.data() + entry + 5, nullptr, 10) != file) continue;
    return std::string(ptx.substr(quote + 1, ptx.find('"', quote + 1) - quote - 1)) + ":" +
           std::to_string(line);
  }
  return "";
}

}  // namespace

bool is_literal(std::string_view symbol) {
  constexpr std::array starts{"$", "__unnamed_", "__cudart_", "__func__", "_$_", "__nv_"};
  return std::ranges::any_of(starts,
                             [&](const char* start) { return symbol.starts_with(start); }) ||
         (holds(symbol, "_INTERNAL_") && (holds(symbol, "6thrust") || holds(symbol, "4cuda3std")));
}

bool has_effects(std::string_view function) {
  return function == "vprintf" || function == "vfprintf" || function == "free" ||
         allocates(function) || starts_kernels(function);
}

bool allocates(std::string_view function) {
  return function == "malloc" || holds(function, "aligned_device_malloc");
}

bool starts_kernels(std::string_view function) {
  return function.starts_with("__cudaCDP2Launch") || function.starts_with("cudaLaunchDevice") ||
         function.starts_with("cudaGraphLaunch") || function.starts_with("cudaGraphSetConditional");
}

std::string_view kernel_body(std::string_view ptx, const std::string& symbol) {
  const std::string head = ".entry " + symbol;
  for (std::size_t at = ptx.find(head); at != absent; at = ptx.find(head, at + 1)) {
    const std::size_t open = ptx.find_first_of("{;", at);
    if (open == absent || ptx[open] == ';' || !holds("( \t\r\n", ptx.substr(at + head.size(), 1)))
      continue;
    return ptx.substr(open, std::min(ptx.find(".entry ", open), ptx.find(".func ", open)) - open);
  }
  return {};
}

std::optional<CodeFacts> ptx_facts(std::string_view ptx, const std::string& symbol) {
  const std::string_view body = kernel_body(ptx, symbol);
  if (body.empty()) return std::nullopt;
  // What the functions that it calls do may stand anywhere.
  std::size_t calls = 0;
  std::size_t named = 0;
  CodeFacts found{.has_ptx = true, .stores = stored_type(body), .source = source_of(ptx, body)};
  for_each_line(body, [&](std::string_view line) {
    calls += line.starts_with("call");
    named += holds(line, "__assertfail") || holds(line, "vprintf") || holds(line, "__internal_");
  });
  const std::string_view reached = calls > named ? ptx : body;
  if (calls > named) found.stores = Type::unknown;
  found.reads_clock = holds(reached, "%clock") || holds(reached, "%globaltimer");
  found.writes_surfaces = holds(reached, "sust.") || holds(reached, "sured.");
  found.has_atomics = holds(reached, "atom.") || holds(reached, "\tred.") ||
                      holds(reached, " red.") || holds(reached, "cp.reduce");
  found.exchanges = holds(reached, ".exch.") || holds(reached, ".cas.");
  found.reads_textures = holds(reached, "tex.") || holds(reached, "tld4.");
  found.takes_slots = calls > named ? found.has_atomics : takes_slots(body);
  found.may_wait = calls > named || found.takes_slots || may_wait(body);
  found.calls_indirectly = holds(reached, ".callprototype");
  for_each_line(ptx, [&](std::string_view line) {
    if (line.starts_with(".extern .func")) {
      line = line.substr(0, line.find_last_not_of("( \t\r") + 1);
      const std::string_view name = line.substr(line.find_last_of(" )") + 1);
      found.has_effects = found.has_effects || (has_effects(name) && holds(reached, name));
      found.allocates = found.allocates || (allocates(name) && holds(reached, name));
    }
    if (line.starts_with(".visible ") || line.starts_with(".weak ") || line.starts_with(".common "))
      line.remove_prefix(line.find(' ') + 1);
    if ((line.starts_with(".global ") || line.starts_with(".const ")) &&
        !is_literal(declared_name(line)))
      found.variables.push_back({std::string(declared_name(line)), line.starts_with(".const ")});
  });
  return found;
}

}  // namespace lockstep::watch
