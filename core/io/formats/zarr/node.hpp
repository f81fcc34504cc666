#pragma once

#include <nlohmann/json.hpp>

#include "core/io/stamp.hpp"

namespace lockstep::io::zarr {

using Json = nlohmann::json;

/// A group or an array of a store, as its files of metadata describe it.
struct Node {
  /// Throws InputError if the folder has no metadata, or if that is damaged.
  explicit Node(Path where);

  /// The attributes of OME-Zarr, which version 0.5 keeps under a key of their own.
  [[nodiscard]] const Json& ome() const;

  Path folder;
  int version = 2;  ///< The version of Zarr.
  bool is_array = false;
  Json metadata;
  Json attributes = Json::object();
  std::vector<FileStamp> stamps;
};

/// A member of an object, or null if it has none of that name.
const Json& member(const Json& object, const char* name);

/// Throws InputError unless the value is a list.
const Json::array_t& list_in(const Json& value, const std::string& what);

/// Throws InputError unless the value is a list of integers that are `least` or more.
Shape integers_in(const Json& value, const std::string& what, Index least);

/// Throws InputError unless the value lists each of that many axes once.
std::vector<int> order_in(const Json& value, std::size_t rank);

[[noreturn]] void refuse_metadata(const std::string& cause);

/// Runs `work`, and turns a missing or mistyped member into an InputError.
template <class Work>
auto reading_metadata(const Work& work) {
  try {
    return work();
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    refuse_metadata(std::string(text.substr(text.find("] ") + 2)));
  }
}

}  // namespace lockstep::io::zarr
