#include "core/pipeline/setting.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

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

void Setting::refuse(const std::string& message) const {
  throw InputError(origin + ": " + message);
}

}  // namespace lockstep
