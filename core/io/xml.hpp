#pragma once

#include <string>
#include <vector>

#include <pugixml.hpp>

#include "core/base/text.hpp"

namespace lockstep::io {

/// The child elements of that name, with any namespace prefix.
inline std::vector<pugi::xml_node> elements(const pugi::xml_node& parent, const std::string& name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent) {
    if (split(child.name(), ':').back() == name) found.push_back(child);
  }
  return found;
}

/// The first element at a path such as "encodedSpace/matrixSize", or an empty node.
inline pugi::xml_node element_at(pugi::xml_node node, const std::string& path) {
  for (const std::string& name : split(path, '/')) {
    const std::vector<pugi::xml_node> found = elements(node, name);
    node = found.empty() ? pugi::xml_node() : found.front();
  }
  return node;
}

}  // namespace lockstep::io
