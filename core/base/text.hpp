#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

using Names = std::vector<std::string>;

/// "unknown stage kind 'medain'; did you mean 'median'?", or the valid names if none is near.
std::string unknown_name(std::string_view what, std::string_view name, const Names& valid);

std::string join(const Names& parts, std::string_view separator = ", ");

/// The parts between separators, without surrounding blanks.
Names split(std::string_view text, char separator);

std::string lower_case(std::string text);

/// Whether it is made of letters, digits and underscores, and not empty.
bool is_identifier(std::string_view text);

/// Whether the word stands in the text, and not only as part of a longer one.
bool contains_word(std::string_view text, std::string_view word);

/// The number that the whole text spells, whatever the locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

std::string format_bytes(double bytes);
std::string format_seconds(double seconds);

/// A count with its noun, such as "1 byte" or "2 bytes".
std::string counted(std::int64_t count, std::string_view noun);

/// Gives the text a capital and a full stop.
std::string as_sentence(std::string text);

/// Lines of at most 100 columns. The first begins with `lead`, and the others with as many spaces.
std::string wrapped(const std::string& text, const std::string& lead);

/// Quotes the text if a shell would not read it as one plain word.
std::string shell_word(const std::string& text);

/// Replaces each byte that is not UTF-8, as a file's name may hold, by U+FFFD.
std::string valid_utf8(const std::string& text);

/// Fit for a terminal: with each control character but the newline and the tab as \u001b is in
/// JSON, and as valid_utf8 has it. Names in files could otherwise send the terminal commands.
std::string printable(const std::string& text);

/// Lines of left-aligned columns.
std::string format_table(const std::vector<Names>& rows, std::string_view indent = "");

/// The `name` member of each item.
template <class Items>
Names names_of(const Items& items) {
  Names names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

/// The item whose `name` member is `name`, or null.
template <class Items>
auto find_named(Items& items, std::string_view name) -> decltype(&*items.begin()) {
  for (auto& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

}  // namespace lockstep
