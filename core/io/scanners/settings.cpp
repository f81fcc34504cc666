#include "core/io/scanners/settings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/formats/lines.hpp"

namespace lockstep::io {

ScannerSettings::ScannerSettings(const Path& file, const Names& sections, const std::string& what) {
  LineReader lines(file);
  std::string section;
  while (const auto next = lines.next()) {
    const std::string_view line = trimmed(*next);
    if (line.starts_with(';') || line.starts_with('#')) continue;
    const bool first = section.empty();
    if (line.starts_with('[') && line.ends_with(']'))
      section =
          lower_case(std::string(line.substr(1, std::min<std::size_t>(line.size() - 2, 99)))) + "/";
    if (first && std::ranges::none_of(sections, [&](const std::string& name) {
          return lower_case(name) + "/" == section;
        }))
      throw InputError(fmt::format("it is not {}, which begins with [{}]", what, sections.front()));
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos)
      values_[section + lower_case(std::string(trimmed(line.substr(0, equals))))] =
          trimmed(line.substr(equals + 1));
  }
}

std::string ScannerSettings::text(const std::string& key) const {
  const auto found = values_.find(lower_case(key));
  return found == values_.end() ? "" : found->second;
}

bool ScannerSettings::says(const std::string& key, const std::string& word) const {
  return lower_case(text(key)).starts_with(lower_case(word));
}

std::optional<double> ScannerSettings::number(const std::string& key) const {
  const auto value = parse_setting(text(key));
  if (!value && !text(key).empty()) refuse(key, "a number");
  return value;
}

double ScannerSettings::length(const std::string& key) const {
  const double value = number(key).value_or(0);
  if (value < 1e-9) refuse(key, "a length above 0");
  return value;
}

Index ScannerSettings::count(const std::string& key, Index most) const {
  const double value = number(key).value_or(0);
  if (value < 1 || value > static_cast<double>(most) || value != std::floor(value))
    refuse(key, fmt::format("a whole number from 1 to {}", most));
  return static_cast<Index>(value);
}

void ScannerSettings::refuse(const std::string& key, const std::string& wanted) const {
  const std::size_t slash = key.find('/');
  if (text(key).empty())
    throw InputError(
        fmt::format("it has no {} in [{}]", key.substr(slash + 1), key.substr(0, slash)));
  throw InputError(fmt::format("its {} is {}, which is not {}", key.substr(slash + 1),
                               excerpt(text(key)), wanted));
}

std::optional<double> parse_setting(std::string_view text) {
  std::string spelled(text);
  std::ranges::replace(spelled, ',', '.');
  const auto value = parse_written(spelled);
  return value && std::abs(*value) <= 1e9 ? value : std::nullopt;
}

std::vector<Numbers> numbers_by_view(const Path& file, std::string_view separators, Index count) {
  return naming(file, [&] {
    LineReader lines(file);
    std::vector<Numbers> rows;
    std::vector<std::string_view> cells;
    while (const auto next = lines.next()) {
      std::string line(*next);
      // Where semicolons divide the cells, a comma is a decimal mark.
      const std::string_view used = line.find(';') == std::string::npos ? separators : ";";
      std::ranges::replace_if(
          line, [&](char c) { return used.find(c) != std::string_view::npos; }, ' ');
      split_words(line, cells);
      Numbers row;
      for (std::size_t i = 1; i < cells.size(); ++i) {
        if (const auto value = parse_setting(cells[i])) row.push_back(*value);
      }
      if (std::ssize(row) >= count && row.size() + 1 == cells.size()) {
        rows.push_back(row);
      } else if (!cells.empty()) {
        rows.clear();  // A heading may have numbers of its own, as _ctdata.txt's has.
      }
    }
    return rows;
  });
}

}  // namespace lockstep::io
