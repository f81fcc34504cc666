#pragma once

#include <nlohmann/json.hpp>

#include "core/api/batch/item.hpp"

// Records and the messages between ranks are CBOR, since JSON holds neither NaN nor a file's name
// that is not UTF-8.
namespace lockstep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Overrides, inputs, settings, select, skip, until)

namespace api {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchItem, index, name, input, outputs, state, message, status,
                                   backend, seconds, warnings, values)
}

namespace batch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Item, name, input, origin, overrides, outputs)

template <class Value>
std::string packed(const Value& value) {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(value), bytes);
  return bytes;
}

template <class Value>
Value unpacked(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Value>();
}

}  // namespace batch
}  // namespace lockstep
