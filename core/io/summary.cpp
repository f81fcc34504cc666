#include "core/io/summary.hpp"

#include "core/io/angles.hpp"

namespace lockstep::io {
namespace {

std::string role_of(const FileContents& contents, const StoredArray& array) {
  for (const auto& [part, name] : contents.parts) {
    if (name == array.name) return " [" + part + "]";
  }
  return array.name == contents.main && !contents.parts.empty() ? " [scan]" : "";
}

std::vector<Names> details_of(const FileContents& contents, const StoredArray& array) {
  if (role_of(contents, array) != " [angles]") return describe_attributes(array.spec);
  try {
    return describe_attributes({.attributes = {.angles = read_angles(array, "")}});
  } catch (const InputError& error) {
    return {{"problem", error.what()}};
  }
}

}  // namespace

std::string summarize(const FileContents& contents) {
  std::string text = "format: " + contents.format + "\n";
  for (const StoredArray& array : contents.arrays) {
    text += (array.name.empty() ? "array" : array.name) + role_of(contents, array) + ": " +
            describe(array.spec) + ", " + format_bytes(static_cast<double>(array.spec.bytes())) +
            "\n" + format_table(details_of(contents, array), "  ");
  }
  return text;
}

}  // namespace lockstep::io
