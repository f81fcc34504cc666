#include "gpu/watch/parameters.hpp"

#include <cstdlib>
#include <map>
#include <memory>

#include <cxxabi.h>

namespace lockstep::watch {
namespace {

/// The items of the last brackets of a demangled name.
std::vector<std::string> spelled_types(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string text = demangled ? demangled.get() : "";
  std::vector<std::string> types;
  int depth = 0;
  for (std::size_t at = text.size(), end = at - 1; text.ends_with(')') && at-- > 0;) {
    const char c = text[at];
    depth += static_cast<int>(c == ')' || c == '>') - static_cast<int>(c == '(' || c == '<');
    if (depth > 1 || (depth == 1 && c != ',')) continue;
    const std::size_t start = at + (c == ',' ? 2 : 1);
    types.insert(types.begin(), text.substr(start, end - start));
    end = at;
    if (depth == 0) break;
  }
  return types;
}

bool remove_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

Element element_spelled(std::string type) {
  using enum Type;
  static const std::map<std::string, Element> known{{"float", {"float32", float32}},
                                                    {"float2", {"complex64", float32}},
                                                    {"float3", {"float32", float32}},
                                                    {"float4", {"float32", float32}},
                                                    {"double", {"float64", float64}},
                                                    {"double2", {"complex128", float64}},
                                                    {"double3", {"float64", float64}},
                                                    {"double4", {"float64", float64}},
                                                    {"__half", {"float16", float16}},
                                                    {"__half2", {"float16", float16}},
                                                    {"c10::Half", {"float16", float16}},
                                                    {"__nv_bfloat16", {"bfloat16", bfloat16}},
                                                    {"c10::BFloat16", {"bfloat16", bfloat16}},
                                                    {"bool", {"uint8", integer}},
                                                    {"unsigned char", {"uint8", integer}},
                                                    {"short", {"int16", integer}},
                                                    {"unsigned short", {"uint16", integer}},
                                                    {"int", {"int32", integer}},
                                                    {"unsigned int", {"uint32", integer}},
                                                    {"long", {"int64", integer}},
                                                    {"long long", {"int64", integer}},
                                                    {"unsigned long", {"uint64", integer}},
                                                    {"unsigned long long", {"uint64", integer}}};
  remove_suffix(type, " volatile");
  const bool constant = remove_suffix(type, " const");
  const auto found = known.find(type);
  Element element = found == known.end() ? Element{} : found->second;
  element.constant = constant;
  return element;
}

}  // namespace

std::vector<Parameter> parameters_of(CUfunction function, const std::string& symbol) {
  std::vector<Parameter> parameters;
  // The driver has no call for their number: the list ends at the first index that it refuses.
  for (Parameter next; CU_TRY(cuFuncGetParamInfo, function, parameters.size(), &next.offset,
                              &next.size) == CUDA_SUCCESS;)
    parameters.push_back(next);
  std::vector<std::string> types = spelled_types(symbol);
  for (std::size_t i = 0; types.size() == parameters.size() && i < types.size(); ++i) {
    const bool pointer = remove_suffix(types[i], "*");
    const Element element = element_spelled(types[i]);
    if (pointer) {
      parameters[i].kind = Parameter::Kind::pointer;
      parameters[i].element = element;
    } else if (element.type != Type::unknown && element.name != "uint64") {
      parameters[i].kind = Parameter::Kind::number;  // An unsigned long may hold an address.
    }
  }
  return parameters;
}

}  // namespace lockstep::watch
