#pragma once

#include <algorithm>

#include "core/array/attributes.hpp"

// Attributes as one of nlohmann's JSON objects, in which each group is an object of its own.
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

/// What is no number, text or list of either is left out.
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
