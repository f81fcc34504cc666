#include "core/io/formats/lines.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace lockstep::io {

LineReader::LineReader(const Path& file) : bytes_(open_bytes(file)) {
  read_more();
  if (held_.starts_with("\xEF\xBB\xBF")) position_ = 3;
}

bool LineReader::read_more() {
  constexpr std::size_t longest_line = std::size_t{1} << 25;
  held_.erase(0, std::exchange(position_, 0));
  if (held_.size() > longest_line)
    throw InputError(fmt::format("line {} is longer than the limit, 32 MiB", number_ + 1));
  const std::string more = bytes_.text(offset_, std::max<Index>(1 << 16, std::ssize(held_)));
  if (offset_ == 0 && (more.starts_with("\xFF\xFE") || more.starts_with("\xFE\xFF")))
    throw InputError("it is UTF-16 text; save it as UTF-8");
  if (more.find('\0') != std::string::npos)
    throw InputError("it is not UTF-8 text: it holds zero bytes");
  offset_ += std::ssize(more);
  held_ += more;
  return !more.empty();
}

std::optional<std::string_view> LineReader::next() {
  while (true) {
    const auto find_end = [&] {
      return static_cast<std::size_t>(
          std::find_if(held_.begin() + static_cast<Index>(position_), held_.end(),
                       [](char letter) { return letter == '\n' || letter == '\r'; }) -
          held_.begin());
    };
    // A line feed may follow a carriage return that is the last byte held.
    if (find_end() + 1 >= held_.size() && read_more()) continue;
    if (position_ == held_.size()) return std::nullopt;
    const std::size_t end = find_end();
    const std::string_view line = std::string_view(held_).substr(position_, end - position_);
    position_ = std::min(held_.size(), end + (held_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
    ++number_;
    if (!trimmed(line).empty()) return line;
  }
}

void LineReader::refuse(const std::string& cause) const {
  throw InputError(fmt::format("line {}: {}", number_, cause));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view fixed_space = "\xC2\xA0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
    text = text.substr(0, text.find_last_not_of(" \t\x1a") + 1);
    if (text.starts_with(fixed_space)) text.remove_prefix(2);
    if (text.ends_with(fixed_space)) text.remove_suffix(2);
  }
  return text;
}

void split_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  for (std::size_t from = 0, to = 0; to <= line.size(); ++to) {
    if (to < line.size() && line[to] != ' ' && line[to] != '\t') continue;
    if (to > from) words.push_back(line.substr(from, to - from));
    from = to + 1;
  }
}

std::optional<double> parse_written(std::string_view text) {
  if (const auto plain = parse_number(text)) return plain;
  std::string spelled(text.starts_with('+') ? text.substr(1) : text);
  if (spelled.starts_with("−")) spelled.replace(0, std::string_view("−").size(), "-");
  std::ranges::replace(spelled, 'D', 'e');
  return parse_number(spelled);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string start(text.substr(0, longest));
  std::ranges::replace_if(start, [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("'{}{}'", valid_utf8(start), text.size() > longest ? "..." : "");
}

}  // namespace lockstep::io
