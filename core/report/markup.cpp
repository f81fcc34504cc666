#include "core/report/markup.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace lockstep {

std::string escape_markup(const std::string& text) {
  constexpr std::string_view replacement = "\xEF\xBF\xBD";
  std::string escaped;
  for (const char c : valid_utf8(text)) {
    if (std::string_view("&<>\"'\n\r\t").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{c});
    } else if (c >= 0 && c < ' ') {
      escaped += replacement;  // XML forbids control characters, and U+FFFE and U+FFFF below.
    } else {
      escaped += c;
      if (escaped.ends_with("\xEF\xBF\xBE") || escaped.ends_with("\xEF\xBF\xBF"))
        escaped.back() = replacement.back();
    }
  }
  return escaped;
}

}  // namespace lockstep
