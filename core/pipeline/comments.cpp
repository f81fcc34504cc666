#include "core/pipeline/comments.hpp"

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

/// Follows TOML's strings and brackets from line to line.
class CommentFinder {
 public:
  [[nodiscard]] bool inside_value() const { return depth_ > 0 || !quote_.empty(); }

  /// Returns the offset at which the line's comment starts, or the line's length if it has none.
  std::size_t scan(std::string_view line) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      if (!quote_.empty()) {
        if (c == '\\' && quote_[0] == '"') {
          ++i;
        } else if (line.substr(i).starts_with(quote_)) {
          i += std::exchange(quote_, "").size() - 1;
        }
      } else if (c == '"' || c == '\'') {
        quote_.assign(line.substr(i).starts_with(std::string(3, c)) ? 3 : 1, c);
        i += quote_.size() - 1;
      } else if (c == '#') {
        return i;
      } else {
        depth_ += static_cast<int>(c == '[') - static_cast<int>(c == ']');
      }
    }
    return line.size();
  }

 private:
  int depth_ = 0;
  std::string quote_;
};

/// Returns "size" for the line `size = 3`, and "[[stage]]" for that header.
std::string key_of_line(std::string_view line) {
  std::string key(line.substr(0, line.find('=')));
  std::erase_if(key, [](char c) { return c == ' ' || c == '\t' || c == '"' || c == '\''; });
  return key;
}

}  // namespace

void read_comments(Pipeline& pipeline, const std::string& text) {
  CommentFinder finder;
  std::vector<Comment>* owner = &pipeline.comments;
  std::size_t stages = 0;
  std::string key;
  Names waiting;
  std::string plain = text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::erase(plain, '\r');
  for (const std::string& line : split(plain, '\n')) {
    const bool continues = finder.inside_value();
    const std::size_t start = finder.scan(line);
    if (!continues && start > 0) {
      key = key_of_line(std::string_view(line).substr(0, start));
      if (key == "[[stage]]" && stages < pipeline.stages.size())
        owner = &pipeline.stages[stages++].comments;
      if (key.starts_with("[inputs")) owner = &pipeline.comments;
      for (std::string& above : std::exchange(waiting, {}))
        owner->push_back({key, std::move(above)});
    }
    if (start == line.size()) continue;
    if (start == 0 && !continues) {
      waiting.push_back(line);
    } else {
      owner->push_back({key, line.substr(start), !continues});
    }
  }
  for (std::string& last : waiting) owner->push_back({key, std::move(last)});
}

std::string with_comments(const std::string& lines, const std::vector<Comment>& comments) {
  std::vector<Comment> left = comments;
  std::string text;
  for (std::string line : split(lines, '\n')) {
    const std::string key = key_of_line(line);
    for (const Comment& comment : left) {
      if (comment.key != key) continue;
      (comment.beside ? line : text) += comment.beside ? " " + comment.text : comment.text + "\n";
    }
    std::erase_if(left, [&](const Comment& comment) { return comment.key == key; });
    text += line + "\n";
  }
  std::string orphans;
  for (const Comment& comment : left) orphans += comment.text + "\n";
  return orphans + text;
}

}  // namespace lockstep
