#include "core/backend/user/access.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace lockstep::user {
namespace {

struct Instruction {
  std::string operation;  ///< With its modifiers, as in "ld.global.f32".
  std::string result;     ///< The first operand.
  std::string operands;   ///< The others.
  std::string address;    ///< What stands in square brackets, without an offset.
};

/// The instructions of a kernel's definition, without their labels and predicates.
std::vector<Instruction> instructions_of(const std::string& ptx, const std::string& symbol) {
  const std::size_t entry = ptx.rfind(".entry " + symbol + "(");
  const std::size_t start = ptx.find("\n{", entry);
  if (start == std::string::npos) return {};
  const std::size_t end = std::min(ptx.find(".entry ", start), ptx.find(".func ", start));
  std::vector<Instruction> all;
  for (std::string line : split(ptx.substr(start, end - start), '\n')) {
    std::ranges::replace(line, '\t', ' ');
    if (line.starts_with('@')) line.erase(0, line.find(' ') + 1);
    const std::size_t blank = line.find(' ');
    const std::size_t comma = line.find(',');
    if (blank > comma || comma == std::string::npos) continue;
    const std::size_t bracket = line.find('[');
    all.push_back(
        {line.substr(0, blank), split(line.substr(blank), ',').front(), line.substr(comma + 1),
         bracket == std::string::npos
             ? ""
             : line.substr(bracket + 1, line.find_first_of("+]", bracket) - bracket - 1)});
  }
  return all;
}

bool mentions(const std::string& operands, const std::set<std::string>& registers) {
  return std::ranges::any_of(
      split(operands.substr(0, operands.find(';')), ','),
      [&](const std::string& operand) { return registers.contains(operand); });
}

/// The registers that may hold the parameter's value plus an offset.
std::set<std::string> registers_from(const std::vector<Instruction>& code,
                                     const std::string& parameter) {
  std::set<std::string> registers;
  std::set<std::string> differences;
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [operation, result, operands, address] : code) {
      // A difference is a pointer only if its second operand is none.
      const bool offset = operation.starts_with("sub") &&
                          mentions(operands.substr(operands.find(',') + 1), registers);
      const bool passes_on = address.empty() &&
                             (operation.ends_with("64") || operation.starts_with("mad.wide")) &&
                             !operation.starts_with("setp") && !operation.starts_with("sh") &&
                             mentions(operands, registers);
      if (offset) differences.insert(result);
      if (!differences.contains(result) &&
          (passes_on || (operation.starts_with("ld.param") && address == parameter)))
        grew = registers.insert(result).second || grew;
    }
  }
  return registers;
}

Access access_through(const std::vector<Instruction>& code,
                      const std::set<std::string>& registers) {
  bool reads = false;
  bool writes = false;
  bool accumulates = false;
  for (const auto& [operation, result, operands, address] : code) {
    if (operation.starts_with("st.") && mentions(operands, registers)) return Access::unknown;
    if (!registers.contains(address)) continue;
    reads = reads || operation.starts_with("ld");
    writes = writes || operation.starts_with("st.");
    const bool atomic = operation.starts_with("atom.") || operation.starts_with("red.");
    if (atomic && !contains_word(operation, "add") && !contains_word(operation, "inc"))
      return Access::updates;
    accumulates = accumulates || atomic;
  }
  if (accumulates) return Access::accumulates;
  if (writes) return reads ? Access::updates : Access::writes;
  return reads ? Access::reads : Access::unknown;
}

}  // namespace

void find_accesses(const std::string& ptx, const std::string& symbol,
                   std::vector<KernelParameter>& parameters) {
  const std::vector<Instruction> code = instructions_of(ptx, symbol);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Access access =
        access_through(code, registers_from(code, fmt::format("{}_param_{}", symbol, i)));
    if (access != Access::unknown) parameters[i].access = access;
  }
}

}  // namespace lockstep::user
