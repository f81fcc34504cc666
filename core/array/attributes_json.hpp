#pragma once

#include <algorithm>

#include "core/array/attributes.hpp"

// Converts attributes to an nlohmann JSON object, in which each group is a nested object.
namespace lockstep {

template <class Json>
Json attributes_json(const Attributes& attributes) {
  Json object = Json::object();
  for (const auto& [name, value] : attributes.entries()) {
    const std::size_t dot = name.find('.');
    Json& top = object[name.substr(0, dot)];
    if (dot != std::string::npos && !top.is_object()) top = Json::object();
    Json& slot = dot == std::string::npos ? top : top[name.substr(dot + 1)];
    std::visit([&](const auto& held) { slot = held; }, value);
  }
  return object;
}

/// The inverse of attributes_json. It skips values other than numbers, strings and lists of either.
template <class Json>
Attributes attributes_from(const Json& object) {
  Attributes attributes;
  const auto take = [&](const std::string& name, const Json& value) {
    if (value.is_number()) attributes.set(name, value.template get<double>());
    if (value.is_string()) attributes.set(name, value.template get<std::string>());
    if (!value.is_array()) return;
    if (std::all_of(value.begin(), value.end(), [](const Json& one) { return one.is_number(); })) {
      attributes.set(name, value.template get<Numbers>());
    } else if (std::all_of(value.begin(), value.end(),
                           [](const Json& one) { return one.is_string(); })) {
      attributes.set(name, value.template get<Attributes::Texts>());
    }
  };
  for (const auto& entry : object.items()) {
    take(entry.key(), entry.value());
    if (!entry.value().is_object()) continue;
    for (const auto& member : entry.value().items())
      take(entry.key() + "." + member.key(), member.value());
  }
  return attributes;
}

}  // namespace lockstep
