#include "core/array/selection.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep {

Selection Selection::parse(const std::string& text, const std::string& origin) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("{}: a selection is AXIS=FROM:TO with TO excluded, as in row=10:20, not '{}'",
                    origin, text));
  };
  const auto bound = [&](const std::string& digits) {
    const auto index = parse_integer(digits);
    if (!digits.empty() && (!index || *index < 0)) throw refuse();
    return index;
  };
  const Names sides = split(text, '=');
  if (sides.size() != 2) throw refuse();
  const Names ends = split(sides[1], ':');
  if (ends.size() != 2) throw refuse();
  return {sides[0], bound(ends[0]).value_or(0), bound(ends[1]), origin};
}

std::string Selection::text() const {
  return fmt::format("{}={}:{}", axis, from, to ? std::to_string(*to) : "");
}

}  // namespace lockstep
