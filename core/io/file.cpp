#include "core/io/file.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lockstep::io {

void FileContents::choose(const std::string& name) {
  if (problems.contains(name) && !parts.contains(name)) throw InputError(problems.at(name));
  if (!main.empty()) return;
  main = name.empty() && arrays.size() == 1 && problems.empty() ? arrays[0].name : name;
  if (name.empty() || find_named(arrays, name)) return;
  if (arrays.size() == 1 && arrays[0].name.empty())
    throw InputError(fmt::format("it holds one array with no name, so no '{}'", name));
  throw InputError(unknown_name("array", name, names_of(arrays)));
}

const StoredArray& FileContents::main_array() const {
  if (const StoredArray* array = find_named(arrays, main)) return *array;
  constexpr std::size_t most_listed = 20;
  std::vector<const StoredArray*> largest;
  largest.reserve(arrays.size());
  for (const StoredArray& array : arrays) largest.push_back(&array);
  std::ranges::stable_sort(largest, std::greater(),
                           [](const StoredArray* array) { return array->spec.size(); });
  Names listed;
  for (const StoredArray* array : std::span(largest).first(std::min(most_listed, largest.size())))
    listed.push_back(
        fmt::format("{} ({})", array->name,
                    fmt::join(array->spec.rank() > 0 ? array->spec.shape() : Shape{1}, "x")));
  for (const auto& [name, cause] : problems) listed.push_back(name + " (which cannot be read)");
  if (arrays.size() > most_listed) listed.emplace_back("and smaller ones that lockstep info lists");
  throw InputError(fmt::format("{0} holds several arrays; name one as {0}:NAME, from {1}",
                               file.string(), join(listed)));
}

const StoredArray* FileContents::part(const std::string& role) const {
  if (problems.contains(role))
    throw InputError(fmt::format("{}: {}", file.string(), problems.at(role)));
  const StoredArray* array = parts.contains(role) ? find_named(arrays, parts.at(role)) : nullptr;
  return array && array->spec.size() > 0 ? array : nullptr;
}

}  // namespace lockstep::io
