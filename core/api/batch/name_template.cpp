#include "core/api/batch/name_template.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fnmatch.h>

namespace lockstep::batch {
namespace {

std::string as_pattern(const std::string& literal) {
  std::string pattern;
  for (const char letter : literal) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

}  // namespace

NameTemplate::NameTemplate(std::string text) : text_(std::move(text)), literals_(1) {
  for (std::size_t at = 0; at < text_.size(); ++at) {
    const char letter = text_[at];
    const bool brace = letter == '{' || letter == '}';
    if (!brace || text_[at + 1] == letter) {
      literals_.back() += letter;
      at += brace ? 1 : 0;
      continue;
    }
    const std::size_t end = text_.find_first_of("{}", at + 1);
    if (letter == '}' || end == std::string::npos || text_[end] == '{' || end == at + 1) {
      throw InputError(text_ +
                       ": braces must hold a field, as in {name}; {{ and }} stand for themselves");
    }
    fields_.push_back(lower_case(text_.substr(at + 1, end - at - 1)));
    literals_.emplace_back();
    at = end;
  }
}

std::string NameTemplate::fill(const Fields& values) const {
  std::string path = literals_.front();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const auto value = values.find(fields_[i]);
    if (value == values.end()) {
      Names known;
      for (const auto& [field, text] : values) known.push_back(field);
      throw InputError(text_ + ": " + unknown_name("field", fields_[i], known));
    }
    if (value->second.empty())
      throw InputError(fmt::format("{}: there is nothing to put for {{{}}}", text_, fields_[i]));
    path += value->second + literals_[i + 1];
  }
  return path;
}

std::string NameTemplate::last_part() const {
  return text_.substr(text_.rfind('/', text_.size() - 2) + 1);
}

Path NameTemplate::fixed_folder() const {
  if (text_.starts_with("{folder}")) return {};
  return resolved(Path(literals_.front()).parent_path() / ".");
}

bool NameTemplate::could_give(const Path& path) const {
  const Path folder = fixed_folder();
  std::string pattern = as_pattern(folder / Path(literals_.front()).filename());
  for (std::size_t i = 1; i < literals_.size(); ++i) pattern += "*" + as_pattern(literals_[i]);
  // A step up may leave the folder that a field stands for.
  if (const std::size_t up = pattern.rfind("/../"); up != std::string::npos)
    pattern.replace(0, up + 3, "*");
  pattern = Path(pattern).lexically_normal();
  if (pattern.ends_with('/')) pattern.pop_back();
  return fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
}

Path resolved(const Path& path) {
  std::error_code error;
  const Path absolute = std::filesystem::absolute(path, error);
  Path whole = std::filesystem::weakly_canonical(absolute, error);
  if (error) whole = absolute.lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Path entry_of(const Path& path) {
  const Path named = path.has_filename() ? path : path.parent_path();
  return (resolved(named.parent_path() / ".") / named.filename()).lexically_normal();
}

}  // namespace lockstep::batch
