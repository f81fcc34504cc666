#pragma once

#include "core/api/context.hpp"
#include "core/array/selection.hpp"

namespace lockstep::api {

/// Writes a file's main array, or part of it, in another format with every value as it is. A scan
/// takes its flats, darks and angles along where the format has a place for them.
struct ConvertRequest {
  std::string input;
  Path output;
  std::vector<Selection> select;
};

struct ConvertResult : Result {
  ArraySpec spec;
};

ConvertResult convert(const Context& context, const ConvertRequest& request);

}  // namespace lockstep::api
