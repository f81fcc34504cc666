#include "core/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace lockstep {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name, const Names& valid) {
  const std::string start = fmt::format("unknown {} '{}'", what, name);
  if (valid.empty()) return start + "; there is none";
  const auto distance = [typed = lower_case(std::string(name))](const std::string& candidate) {
    return edit_distance(typed, lower_case(candidate));
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  if (distance(nearest) <= std::max(name.size(), nearest.size()) / 2) {
    return fmt::format("{}; did you mean '{}'?", start, nearest);
  }
  return fmt::format("{}; choose from {}", start, join(valid));
}

std::string join(const Names& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

Names split(std::string_view text, char separator) {
  Names parts;
  for (std::size_t from = 0; from <= text.size();) {
    const std::size_t to = std::min(text.find(separator, from), text.size());
    std::string part(text.substr(from, to - from));
    part.erase(0, part.find_first_not_of(" \t"));
    part.erase(part.find_last_not_of(" \t") + 1);
    parts.push_back(std::move(part));
    from = to + 1;
  }
  return parts;
}

bool is_identifier(std::string_view text) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

bool contains_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at < text.size(); at = text.find(word, at + 1)) {
    const bool starts = at == 0 || !is_identifier(text.substr(at - 1, 1));
    if (starts && !is_identifier(text.substr(at + word.size(), 1))) return true;
  }
  return false;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) { return parse_whole<double>(text); }

std::string format_bytes(double bytes) {
  if (bytes < 1e6) return fmt::format("{:.1f} kB", bytes / 1e3);
  if (bytes < 1e9) return fmt::format("{:.1f} MB", bytes / 1e6);
  return fmt::format("{:.1f} GB", bytes / 1e9);
}

std::string format_seconds(double seconds) {
  if (seconds < 0.01) return fmt::format("{:.2f} ms", seconds * 1e3);
  if (seconds < 1) return fmt::format("{:.0f} ms", seconds * 1e3);
  return fmt::format("{:.1f} s", seconds);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text + ".";
}

std::string wrapped(const std::string& text, const std::string& lead) {
  constexpr std::size_t width = 100;
  std::string lines;
  std::string line = lead;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    if (line.size() > lead.size() && line.size() + 1 + word.size() > width) {
      lines += std::exchange(line, std::string(lead.size(), ' ')) + "\n";
    }
    line += (line.size() > lead.size() ? " " : "") + word;
  }
  return lines + line + "\n";
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-=:./,+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string valid_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string printable(const std::string& text) {
  const std::string valid = valid_utf8(text);
  std::string shown;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    // U+0080 to U+009F are controls too.
    const bool high = valid[i] == '\xc2' && static_cast<unsigned char>(valid[i + 1]) < 0xa0;
    const auto code = static_cast<unsigned char>(valid[high ? ++i : i]);
    const bool control = high || code == 0x7f || (code < ' ' && code != '\n' && code != '\t');
    shown += control ? fmt::format("\\u{:04x}", code) : std::string(1, valid[i]);
  }
  return shown;
}

std::string format_table(const std::vector<Names>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Names& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Names& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

}  // namespace lockstep
