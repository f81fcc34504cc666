#include "core/backend/user/signature.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <memory>
#include <regex>

#include <cxxabi.h>
#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep::user {
namespace {

constexpr std::size_t nowhere = std::string::npos;

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; }

/// Replaces comments, preprocessor lines and all white space with plain spaces.
std::string bare(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::size_t end = i;
    if (text[i] == '#' || text.compare(i, 2, "//") == 0) end = text.find('\n', i);
    if (text.compare(i, 2, "/*") == 0) end = std::min(text.find("*/", i), text.size()) + 2;
    if (std::isspace(static_cast<unsigned char>(text[i])) != 0) end = i + 1;
    for (std::size_t j = i; j < std::min(end, text.size()); ++j) text[j] = ' ';
  }
  return text;
}

/// Splits a list at the commas that are outside all brackets.
Names list_items(std::string_view list) {
  std::string marked(list);
  int depth = 0;
  for (char& c : marked) {
    depth += static_cast<int>(c == '(' || c == '<') - static_cast<int>(c == ')' || c == '>');
    if (c == ',' && depth == 0) c = '\n';
  }
  Names items = split(marked, '\n');
  std::erase_if(items, [](const std::string& item) { return item.empty() || item == "void"; });
  return items;
}

std::size_t closing_bracket(const std::string& text, std::size_t open,
                            std::string_view pair = "()") {
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == pair[0]) - static_cast<int>(text[i] == pair[1]);
    if (depth == 0) return i;
  }
  return text.size();
}

/// The last word of a text, and what precedes it.
std::pair<std::string, std::string> last_word(std::string text) {
  while (!text.empty() && text.back() == ' ') text.pop_back();
  const auto start = std::find_if_not(text.rbegin(), text.rend(), in_word).base();
  return {{start, text.end()}, split(std::string(text.begin(), start), '\n').front()};
}

/// The namespaces that are open at an offset in the text, as in "outer::inner::".
std::string namespaces_at(const std::string& text, std::size_t place) {
  Names open;
  std::size_t start = 0;
  for (std::size_t i = text.find_first_of(";{}"); i < place;
       i = text.find_first_of(";{}", start = i + 1)) {
    const Names words = split(split(text.substr(start, i - start), '\n').front(), ' ');
    const bool named = words.size() > 1 && words.front() == "namespace";
    if (text[i] == '{') open.push_back(named ? words.back() + "::" : "");
    if (text[i] == '}' && !open.empty()) open.pop_back();
  }
  return join(open, "");
}

/// Arguments for the template parameters in a declaration's head; empty if it is no template.
std::string guess_template_arguments(const std::string& head) {
  if (!contains_word(head, "template")) return "";
  const std::size_t open = head.find('<') + 1;
  Names arguments;
  for (const std::string& item : list_items(head.substr(open, head.rfind('>') - open))) {
    if (item.find('=') != nowhere) break;
    const bool type = item.starts_with("class") || item.starts_with("typename");
    const char* value = item.starts_with("bool") ? "true" : "32";
    arguments.emplace_back(type ? "float" : value);
  }
  return "<" + join(arguments) + ">";
}

/// What a C++ symbol spells; empty for any other.
/// What a kernel's body does with the elements of a pointer that it indexes by name.
Access access_as_written(const std::string& body, const std::string& name) {
  bool reads = false;
  bool writes = false;
  const std::string indexed = name + "[";
  for (std::size_t at = body.find(indexed, 1); at != nowhere && !name.empty();
       at = body.find(indexed, at + 1)) {
    if (in_word(body[at - 1])) continue;
    if (body[at - 1] == '&') return Access::unknown;
    const std::size_t next =
        body.find_first_not_of(' ', closing_bracket(body, at + name.size(), "[]") + 1);
    const std::string after = next == nowhere ? "" : body.substr(next, 2);
    const bool updated = after == "+=" || after == "-=" || after == "*=" || after == "/=";
    const bool assigned = after.starts_with('=') && after != "==";
    if (after.starts_with('.')) return Access::unknown;
    writes = writes || updated || assigned;
    reads = reads || !assigned;
  }
  if (writes) return reads ? Access::updates : Access::writes;
  return reads ? Access::reads : Access::unknown;
}

KernelParameter source_parameter(std::string text) {
  text = text.substr(0, text.find('='));
  const bool array = text.find('[') != nowhere;
  const auto [name, type] = last_word(text.substr(0, text.find('[')));
  if (type.empty() || name.empty()) return {.type = text};
  return {name, array ? type + "*" : type};
}

/// Parses text such as ".param .align 8 .b8 name[24]" or ".param .u64 .ptr .global .align 4 name".
KernelParameter ptx_parameter(const std::string& text) {
  static const std::regex form(R"(\.([bsuf])(8|16|32|64)\b[^\[]*(?:\[ *(\d{1,9}) *\])?)");
  std::smatch match;
  if (text.size() > 4000 || !std::regex_search(text, match, form)) return {};
  const Index bytes = std::stoi(match[2]) / 8;
  if (match[3].matched) return {.size = bytes * std::stoi(match[3])};
  KernelParameter parameter{.size = bytes};
  if (match[1] == "f" && bytes >= 4) parameter.type = bytes == 4 ? "float" : "double";
  // A .u64 is left without a type, since it may be a pointer.
  if (match[1] == "s" || (match[1] == "u" && bytes < 8))
    parameter.type = "int" + match.str(2) + "_t";
  if (text.find(".ptr") != nowhere) parameter.type = "void*";
  return parameter;
}

}  // namespace

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return "";
  const std::unique_ptr<char, decltype(&std::free)> spelled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return spelled ? spelled.get() : "";
}

std::vector<Signature> source_signatures(const std::string& source) {
  const std::string text = bare(source);
  std::vector<Signature> kernels;
  for (std::size_t at = text.find("__global__"); at != nowhere;
       at = text.find("__global__", at + 1)) {
    // Attributes such as __launch_bounds__(256) may come before the name.
    for (std::size_t open = text.find('(', at); open != nowhere;) {
      const std::size_t close = closing_bracket(text, open);
      const std::string name = last_word(text.substr(at, open - at)).first;
      if (name.starts_with("__")) {
        open = text.find('(', close);
        continue;
      }
      const std::size_t start = text.find_last_of(";{}", at) + 1;
      Signature kernel{.name = namespaces_at(text, at) + name,
                       .symbol = name,
                       .template_guess = guess_template_arguments(text.substr(start, at - start))};
      for (const std::string& item : list_items(text.substr(open + 1, close - open - 1))) {
        kernel.parameters.push_back(source_parameter(item));
      }
      const std::size_t next = text.find_first_of("{;", close);
      if (name.empty() || next == nowhere || text[next] != '{') break;
      const std::string body = text.substr(next, closing_bracket(text, next, "{}") - next);
      for (KernelParameter& parameter : kernel.parameters)
        parameter.access = access_as_written(body, parameter.name);
      kernels.push_back(std::move(kernel));
      break;
    }
  }
  return kernels;
}

std::vector<Signature> ptx_signatures(const std::string& ptx) {
  constexpr std::string_view keyword = ".entry ";
  const std::string text = bare(ptx);
  std::vector<Signature> kernels;
  for (std::size_t at = text.find(keyword); at != nowhere; at = text.find(keyword, at + 1)) {
    const std::size_t from = at + keyword.size();
    const std::size_t end = text.find_first_of("({.;", from);
    if (end == nowhere) break;
    Signature kernel{.symbol = split(text.substr(from, end - from), '\n').front()};
    if (text[end] == '(') {
      for (const std::string& item :
           list_items(text.substr(end + 1, closing_bracket(text, end) - end - 1))) {
        kernel.parameters.push_back(ptx_parameter(item));
      }
    }
    // A kernel whose address is taken is declared before it is defined.
    if (std::ranges::count(kernels, kernel.symbol, &Signature::symbol) == 0)
      kernels.push_back(demangled(std::move(kernel)));
  }
  return kernels;
}

std::string qualified_name(const std::string& source, const std::string& name) {
  const std::string plain = name.substr(0, name.find('<'));
  if (plain.find("::") != nowhere) return name;
  const std::string text = bare(source);
  std::string found;
  for (std::size_t at = text.find(plain); at != nowhere; at = text.find(plain, at + 1)) {
    const std::size_t start = text.find_last_of(";{}", at) + 1;
    const std::string head = text.substr(start, at - start);
    const bool declares =
        (contains_word(head, "__global__") || contains_word(head, "__constant__") ||
         contains_word(head, "__device__")) &&
        std::ranges::count(head, '(') == std::ranges::count(head, ')');
    if (!declares || in_word(head.back()) || in_word(text[at + plain.size()])) continue;
    const std::string namespaces = namespaces_at(text, at);
    if (namespaces.empty()) return name;
    if (found.empty()) found = namespaces;
  }
  return found + name;
}

std::string variable_symbol(const std::string& image, const std::string& name) {
  std::map<std::string, std::string> fitting;
  for (std::size_t at = image.find("_Z"); at != nowhere; at = image.find("_Z", at + 1)) {
    const auto start = image.begin() + static_cast<Index>(at);
    const std::string symbol(start, std::find_if_not(start, image.end(), in_word));
    const std::string spelled = demangle(symbol);
    if (spelled == name) return symbol;
    if (spelled.ends_with("::" + name)) fitting[spelled] = symbol;
  }
  if (fitting.empty() || contains_word(image, name)) return name;
  if (fitting.size() == 1) return fitting.begin()->second;
  throw CodeError(
      fmt::format("several variables are named {}, such as {} and {}; give its namespace", name,
                  fitting.begin()->first, fitting.rbegin()->first));
}

Signature demangled(Signature signature) {
  signature.name = signature.symbol;
  const std::string text = demangle(signature.symbol);
  std::size_t open = text.find('(');
  while (open != nowhere && closing_bracket(text, open) + 1 < text.size()) {
    open = text.find('(', closing_bracket(text, open));
  }
  if (open == nowhere) return signature;
  const std::size_t start = text.starts_with("void ") ? 5 : 0;
  signature.name = text.substr(start, open - start);
  const Names types = list_items(text.substr(open + 1, text.size() - open - 2));
  for (std::size_t i = 0; i < types.size() && types.size() == signature.parameters.size(); ++i) {
    signature.parameters[i].type = types[i];
  }
  return signature;
}

Signature with_source(Signature signature, const std::string& source) {
  const std::string name = last_word(signature.name.substr(0, signature.name.find('<'))).first;
  for (const Signature& written : source_signatures(source)) {
    if (written.symbol != name || written.parameters.size() != signature.parameters.size())
      continue;
    for (std::size_t i = 0; i < written.parameters.size(); ++i) {
      signature.parameters[i].name = written.parameters[i].name;
      if (signature.name == signature.symbol)
        signature.parameters[i].type = written.parameters[i].type;
    }
    break;
  }
  return signature;
}

}  // namespace lockstep::user
