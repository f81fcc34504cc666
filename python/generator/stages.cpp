// Writes the module lockstep.stages, with a function for each stage's declaration.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/system.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/manual.hpp"

namespace {

using namespace lockstep;

constexpr const char* head =
    R"py("""A function for every built-in stage. This file is made from the stages' declarations.

A stage runs where its first input lives, and returns that library's kind of array. A parameter
that is None is left to the stage. Every function also takes these:

out
    An array for the first output, which is then returned.
full_output
    Where a stage has several outputs, this returns them all in a named tuple.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, SupportsFloat, SupportsIndex

from ._local import run_stage as _run_stage
)py";

std::string python_name(const std::string& name) {
  const Names taken{"from",   "lambda", "in",    "is",  "as",
                    "global", "with",   "class", "out", "full_output"};
  return std::ranges::count(taken, name) > 0 ? name + "_" : name;
}

std::string literal(const ParameterValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text ? fmt::format("{:?}", *text) : to_text(value);
}

std::string annotation(const ParameterDeclaration& parameter) {
  if (parameter.type == ParameterType::real) return "SupportsFloat";
  if (parameter.type == ParameterType::text)
    return "str | SupportsIndex | Sequence[str | SupportsIndex]";
  if (parameter.type != ParameterType::choice) return "SupportsIndex";
  Names choices;
  for (const std::string& choice : parameter.choices) choices.push_back(literal(choice));
  return "Literal[" + join(choices) + "]";
}

std::string docstring(const StageDeclaration& stage) {
  std::string text = R"(    r""")";
  const std::string help = stage_help(stage.name).substr(stage.name.size() + 2) +
                           "\nThe result lives where the input does, in `out` if that is given.\n";
  for (std::size_t i = 0; i < help.size(); ++i) {
    text += help[i];
    if (help[i] == '\n' && help[i + 1] != '\n') text += "    ";
  }
  return text + "\"\"\"\n";
}

std::string function_for(const StageDeclaration& stage) {
  Names signature;
  Names inputs;
  Names parameters;
  for (const Port& port : stage.inputs) {
    signature.push_back(python_name(port.name) + (signature.empty() ? ": Any" : ": Any = None"));
    inputs.push_back(fmt::format("{:?}: {}", port.name, python_name(port.name)));
  }
  signature.emplace_back("*");
  for (const ParameterDeclaration& parameter : stage.parameters) {
    const auto& usual = parameter.default_value;
    signature.push_back(fmt::format("{}: {}{}", python_name(parameter.name), annotation(parameter),
                                    usual ? " = " + literal(*usual) : " | None = None"));
    parameters.push_back(fmt::format("{:?}: {}", parameter.name, python_name(parameter.name)));
  }
  signature.emplace_back("out: Any = None");
  std::string text;
  std::string all_outputs = "None";
  if (stage.outputs.size() > 1) {
    signature.emplace_back("full_output: bool = False");
    all_outputs = fmt::format("_{}_outputs if full_output else None", stage.name);
    text = fmt::format("\n\nclass _{}_outputs(NamedTuple):\n", stage.name);

    for (const Port& port : stage.outputs)
      text += fmt::format("    {}: Any\n", python_name(port.name));
  }
  return text +
         fmt::format(
             "\n\ndef {0}(\n    {1},\n) -> Any:\n{2}    return _run_stage(\n        {0:?},\n       "
             " {{{3}}},\n        {{{4}}},\n        out,\n        {5},\n    )\n",
             stage.name, join(signature, ",\n    "), docstring(stage), join(inputs),
             join(parameters), all_outputs);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw InputError("usage: lockstep-python-stages FILE");
  std::string text = head;
  text += "\n__all__ = [\n";
  for (const StageDeclaration& stage : stage_catalog())
    text += fmt::format("    {:?},\n", stage.name);
  text += "]\n";
  for (const StageDeclaration& stage : stage_catalog()) text += function_for(stage);
  write_file(argv[1], text);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
