#include "core/io/numbering.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace lockstep::io {
namespace {

/// The length of the number at the start of a text, such as 12, or -2.5 if signs and decimals are
/// allowed.
std::size_t number_length(std::string_view text, bool may_be_signed, bool may_be_decimal) {
  const auto digits_end = [&](std::size_t from) {
    return std::min(text.size(), text.find_first_not_of("0123456789", from));
  };
  const std::size_t first = may_be_signed && text.starts_with('-') ? 1 : 0;
  const std::size_t end = digits_end(first);
  if (end == first) return 0;
  return may_be_decimal && text.substr(end).starts_with('.') && digits_end(end + 1) > end + 1
             ? digits_end(end + 1)
             : end;
}

/// Whether that number in the names is a counter: an integer that no two share, and that mostly
/// rises by 1.
bool counts_files(const std::vector<NumberedFile>& members, std::size_t place) {
  std::set<double> numbers;
  for (const NumberedFile& member : members) {
    if (member.numbers[place] == std::floor(member.numbers[place]))
      numbers.insert(member.numbers[place]);
  }
  return numbers.size() == members.size() &&
         *numbers.rbegin() - *numbers.begin() < 1.5 * static_cast<double>(numbers.size());
}

}  // namespace

NumberedFile::NumberedFile(Path path, bool decimals) : file(std::move(path)) {
  const std::string stem = file.stem();
  for (std::size_t at = 0; at < stem.size();) {
    const std::size_t length =
        number_length(std::string_view(stem).substr(at), at == 0 || stem[at - 1] == '_', decimals);
    if (length == 0) {
      order.emplace_back(std::tolower(static_cast<unsigned char>(stem[at])), 0);
      pattern += stem[at++];
      continue;
    }
    numbers.push_back(parse_number(stem.substr(at, length)).value_or(0));
    order.emplace_back('0', numbers.back());
    pattern += '*';
    at += length;
  }
}

std::vector<NumberedFile> in_natural_order(const std::vector<Path>& files, bool decimals) {
  std::vector<NumberedFile> members;
  members.reserve(files.size());
  for (const Path& file : files) members.emplace_back(file, decimals);
  std::ranges::sort(members, {},
                    [](const NumberedFile& member) { return std::tie(member.order, member.file); });
  return decimals && std::ranges::adjacent_find(members, {}, &NumberedFile::order) != members.end()
             ? in_natural_order(files, false)
             : members;
}

void require_plain_order(const std::vector<NumberedFile>& members, const Path& path) {
  const NumberedFile& first = members.front();
  if (!std::ranges::all_of(
          members, [&](const NumberedFile& member) { return member.pattern == first.pattern; }))
    return;
  std::optional<std::size_t> leading;
  for (std::size_t place = 0; place < first.numbers.size(); ++place) {
    const auto number = [place](const NumberedFile& member) { return member.numbers[place]; };
    if (!leading && number(first) != number(members.back())) leading = place;
    if (!leading || !counts_files(members, place) || std::ranges::is_sorted(members, {}, number))
      continue;
    throw InputError(
        fmt::format("the order of its files is in doubt, as numbers {0} and {1} of names such as "
                    "{2} sort them differently; choose with {3} or {4}",
                    *leading + 1, place + 1, first.file.filename().string(),
                    shell_word(fmt::format("{}:by={}", path.string(), *leading + 1)),
                    shell_word(fmt::format("{}:by={}", path.string(), place + 1))));
  }
}

void sort_by_number(std::vector<NumberedFile>& members, Index which) {
  for (NumberedFile& member : members) {
    if (which < 1 || which > std::ssize(member.numbers))
      throw InputError(
          fmt::format("the name {} has no number {}", member.file.filename().string(), which));
    member.numbers = {member.numbers[which - 1]};
  }
  std::ranges::stable_sort(members, {}, &NumberedFile::numbers);
}

// Looks at the first number that varies, unless it repeats while a later one varies.
std::string find_gap(const std::vector<NumberedFile>& members) {
  const std::vector<double>& first = members.front().numbers;
  std::set<std::size_t> places;
  for (const NumberedFile& member : members) {
    if (member.numbers.size() != first.size()) return "";
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (member.numbers[i] != first[i]) places.insert(i);
    }
  }
  if (places.empty()) return "";
  const auto number = [at = *places.begin()](const NumberedFile& member) {
    return member.numbers[at];
  };
  if (places.size() > 1 && std::ranges::adjacent_find(members, {}, number) != members.end())
    return "";
  const auto step_to = [&](std::size_t i) {
    return std::round(1e6 * (number(members[i]) - number(members[i - 1])));
  };
  std::map<double, Index> steps;
  for (std::size_t i = 1; i < members.size(); ++i) ++steps[step_to(i)];
  const auto usual = *std::ranges::max_element(
      steps, {}, [](const auto& step) { return step.first > 0 ? step.second : 0; });
  for (std::size_t i = 1; i < members.size(); ++i) {
    if (step_to(i) == usual.first) continue;
    const Index others = std::ssize(members) - 2 - usual.second;
    return fmt::format("the numbering {} between {} and {}{}",
                       step_to(i) > usual.first ? "has a gap" : "is uneven",
                       members[i - 1].file.filename().string(), members[i].file.filename().string(),
                       others > 0 ? ", and in " + counted(others, "more place") : "");
  }
  return "";
}

}  // namespace lockstep::io
