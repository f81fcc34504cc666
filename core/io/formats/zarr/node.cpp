#include "core/io/formats/zarr/node.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/io/bytes.hpp"

namespace lockstep::io::zarr {
namespace {

/// Python writes NaN and infinity as bare words, which JSON does not allow. They become strings.
std::string with_words_quoted(std::string_view text) {
  std::string quoted;
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = in_string && text[0] == '\\' ? 2 : 1;
    if (text[0] == '"') in_string = !in_string;
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && text.starts_with(word))
        std::tie(length, quote) = std::pair(word.size(), "\"");
    }
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return quoted;
}

Json parse_object(const Path& file) {
  constexpr Index most_bytes = Index{1} << 26;
  constexpr int deepest = 64;  // Copying and comparing JSON take a stack frame for each level.
  const std::string name = file.filename();
  std::string text;
  try {
    text = plain_bytes(file).text(0, most_bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("its {} cannot be read: {}", name, error.what()));
  }
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > deepest) refuse_metadata(name + " is nested too deeply");
    return true;
  };
  Json object = Json::parse(with_words_quoted(text), limit_depth, false);
  if (!object.is_object()) refuse_metadata(name + " is cut short, or is no JSON object");
  return object;
}

}  // namespace

Node::Node(Path where) : folder(std::move(where)) {
  const auto read = [&](const char* name, Json& object) {
    std::error_code absent;
    if (!std::filesystem::exists(std::filesystem::symlink_status(folder / name, absent)))
      return false;
    object = parse_object(stamps.emplace_back(folder / name).file());
    return true;
  };
  if (read("zarr.json", metadata)) {
    version = 3;
    const Json& type = member(metadata, "node_type");
    is_array = type == "array";
    if (!is_array && type != "group") refuse_metadata("its node_type is neither array nor group");
    if (member(metadata, "attributes").is_object()) attributes = metadata["attributes"];
  } else {
    is_array = read(".zarray", metadata);
    if (!is_array && !read(".zgroup", metadata))
      throw InputError(
          "it has no zarr.json, .zgroup or .zarray; did a copy leave out hidden files?");
    read(".zattrs", attributes);
  }
  if (const Json& stated = member(metadata, "zarr_format"); stated != version)
    refuse_metadata(fmt::format("its zarr_format is {}, and should be {}", stated.dump(), version));
}

const Json& Node::ome() const {
  return member(attributes, "ome").is_object() ? attributes["ome"] : attributes;
}

const Json& member(const Json& object, const char* name) {
  static const Json absent;
  return object.contains(name) ? object[name] : absent;
}

const Json::array_t& list_in(const Json& value, const std::string& what) {
  if (!value.is_array()) refuse_metadata(fmt::format("'{}' is no list", what));
  return value.get_ref<const Json::array_t&>();
}

Shape integers_in(const Json& value, const std::string& what, Index least) {
  Shape integers;
  for (const Json& one : list_in(value, what)) {
    if (!one.is_number_integer() || one.get<Index>() < least)
      refuse_metadata(fmt::format("'{}' must hold integers of {} or more", what, least));
    integers.push_back(one);
  }
  return integers;
}

std::vector<int> order_in(const Json& value, std::size_t rank) {
  const Shape order = integers_in(value, "order", 0);
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes))
    refuse_metadata("'order' must name each axis once");
  return {order.begin(), order.end()};
}

void refuse_metadata(const std::string& cause) {
  throw InputError("its metadata is damaged: " + cause);
}

}  // namespace lockstep::io::zarr
