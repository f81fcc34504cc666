#include "core/pipeline/setting.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep {
namespace {

Setting read_word(const std::string& origin, std::string text) {
  const std::string shown = "'" + text + "'";
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') {
    text = text.substr(1, text.size() - 2);
  }
  Setting setting{origin, shown, {}, parse_integer(text), parse_number(text), text, {}};
  if (text == "true" || text == "false") setting.flag = text == "true";
  return setting;
}

}  // namespace

Setting Setting::from_argument(const std::string& origin, const std::string& text) {
  Setting setting = read_word(origin, text);
  setting.is_list = true;
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  for (const std::string& part : split(bracketed ? text.substr(1, text.size() - 2) : text, ',')) {
    setting.items.push_back(read_word(origin, part));
  }
  return setting;
}

bool Setting::as_flag(const std::string& key) const {
  if (!flag) refuse(key + " must be true or false, not " + shown);
  return *flag;
}

double Setting::as_number(const std::string& key) const {
  if (!number || !std::isfinite(*number)) refuse(key + " must be a number, not " + shown);
  return *number;
}

std::string Setting::as_text(const std::string& key) const {
  if (!text) refuse(key + " must be text in quotes, not " + shown);
  return *text;
}

ParameterValue Setting::as_parameter(const ParameterDeclaration& parameter) const {
  std::optional<ParameterValue> value;
  if (parameter.type == ParameterType::choice || parameter.type == ParameterType::text) {
    value = text;
    if (!text && parameter.type == ParameterType::text && (number || is_list)) {
      Names words;
      for (const Setting& item : as_list()) words.push_back(item.text.value_or(item.shown));
      value = join(words, ",");
    }
  } else if (parameter.type == ParameterType::real) {
    value = number;
  } else {
    value = integer;
  }
  if (!value)
    refuse(fmt::format("{} must be {}, not {}", parameter.name, parameter.allowed(), shown));
  try {
    parameter.check(*value);
  } catch (const InputError& error) {
    refuse(error.what());
  }
  return *value;
}

const std::vector<Setting>& Setting::as_table() const {
  if (!is_table) refuse("expected a table, { KEY = VALUE, ... }, not " + shown);
  return members;
}

const Setting& Setting::require(const std::string& key) const {
  const Setting* member = find(key);
  if (!member) refuse("the key '" + key + "' is missing");
  return *member;
}

void Setting::put(const std::string& key, Setting value) {
  erase(key);
  value.name = key;
  members.push_back(std::move(value));
}

void Setting::erase(const std::string& key) {
  std::erase_if(members, [&](const Setting& member) { return member.name == key; });
}

void Setting::allow_only(const Names& keys, const std::string& what) const {
  for (const Setting& member : as_table()) {
    if (std::ranges::count(keys, member.name) == 0)
      member.refuse(unknown_name(what, member.name, keys));
  }
}

std::string Setting::toml() const {
  Names parts;
  if (is_table) {
    for (const Setting& member : members) {
      parts.push_back((is_identifier(member.name) ? member.name : toml_string(member.name)) +
                      " = " + member.toml());
    }
    return "{ " + join(parts) + " }";
  }
  if (is_list && (!text || items.size() > 1)) {
    for (const Setting& item : items) parts.push_back(item.toml());
    return "[" + join(parts) + "]";
  }
  if (flag) return *flag ? "true" : "false";
  if (integer) return std::to_string(*integer);
  if (!number) return toml_string(text.value_or(""));
  const std::string digits = fmt::to_string(*number);
  return parse_integer(digits) ? digits + ".0" : digits;
}

void Setting::refuse(const std::string& message) const {
  throw PlacedError(origin + ": " + message);
}

std::string toml_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted +=
        (c >= 0 && c < ' ') || c == '\x7f' ? fmt::format("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return quoted + '"';
}

}  // namespace lockstep
