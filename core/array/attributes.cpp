#include "core/array/attributes.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

bool is_named(std::string_view entry, std::string_view name) {
  return entry == name || entry.substr(0, entry.find('.')) == name;
}

template <class T>
const T& entry_or_empty(const Attributes::Entries& entries, std::string_view name) {
  static const T empty;
  const auto entry = entries.find(name);
  const T* value = entry == entries.end() ? nullptr : std::get_if<T>(&entry->second);
  return value ? *value : empty;
}

}  // namespace

Attributes::Attributes(std::initializer_list<std::pair<std::string_view, Value>> entries) {
  for (const auto& [name, value] : entries) set(name, value);
}

std::optional<double> Attributes::operator[](AttributeKey<double> key) const {
  const auto entry = entries_.find(key.name);
  if (entry == entries_.end()) return std::nullopt;
  if (const auto* number = std::get_if<double>(&entry->second)) return *number;
  // Some HDF5 writers store a number as a list of one.
  const auto& list = entry_or_empty<Numbers>(entries_, key.name);
  return list.size() == 1 ? std::optional(list[0]) : std::nullopt;
}

const std::string& Attributes::operator[](AttributeKey<std::string> key) const {
  const auto& list = entry_or_empty<Texts>(entries_, key.name);
  return list.size() == 1 ? list[0] : entry_or_empty<std::string>(entries_, key.name);
}

const Numbers& Attributes::operator[](AttributeKey<Numbers> key) const {
  return entry_or_empty<Numbers>(entries_, key.name);
}

const Attributes::Texts& Attributes::operator[](AttributeKey<Texts> key) const {
  return entry_or_empty<Texts>(entries_, key.name);
}

void Attributes::set(std::string_view name, Value value) {
  const auto is_absent = []<class T>(const T& held) {
    if constexpr (std::is_same_v<T, double>) {
      return !std::isfinite(held);
    } else {
      return held.empty();
    }
  };
  if (std::visit(is_absent, value)) return erase(name);
  entries_.insert_or_assign(std::string(name), std::move(value));
}

bool Attributes::has(std::string_view name) const {
  return std::ranges::any_of(entries_,
                             [&](const auto& entry) { return is_named(entry.first, name); });
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const auto& entry) { return is_named(entry.first, name); });
}

Attributes Attributes::only(std::initializer_list<std::string_view> names) const {
  Attributes kept;
  for (const auto& entry : entries_) {
    if (std::ranges::any_of(names, [&](auto name) { return is_named(entry.first, name); }))
      kept.entries_.insert(entry);
  }
  return kept;
}

bool Attributes::operator==(const Attributes& other) const = default;

}  // namespace lockstep
