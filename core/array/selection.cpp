#include "core/array/selection.hpp"

#include <fmt/format.h>

#include "core/array/regrid.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep {
namespace {

/// The middle of a detector is that of the range, wherever the last step ends.
void keep_middle(ArraySpec& spec, const Axis& axis, Index step) {
  if ((axis.name != "row" && axis.name != "column") || (axis.size - 1) % step == 0) return;
  const AttributeKey<double> key = axis.name == "row" ? attribute::center_row : attribute::middle;
  if (!spec.attributes[key]) spec.attributes.set(key, static_cast<double>(axis.size - 1) / 2);
}

/// Resampling drops the lists along an axis, since it may merge their items. A step only picks.
void pick_from_lists(const Attributes& all, Index step, Attributes& kept) {
  for (const auto& [name, value] : all.entries()) {
    if (kept.has(name) || name.starts_with("offsets.")) continue;
    std::visit(
        [&, &key = name]<class List>(const List& list) {
          if constexpr (std::is_same_v<List, Numbers> || std::is_same_v<List, Names>) {
            List some;
            for (Index i = 0; i < std::ssize(list); i += step) some.push_back(list[i]);
            kept.set(key, some);
          }
        },
        value);
  }
}

}  // namespace

Selection Selection::parse(const std::string& text, const std::string& origin) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("{}: a selection is AXIS=FROM:TO or AXIS=FROM:TO:STEP, with TO excluded and a "
                    "step from 1 up, as in row=10:20 or angle=::2, not '{}'",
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
  if (ends.size() != 2 && ends.size() != 3) throw refuse();
  const Index step = ends.size() == 3 ? bound(ends[2]).value_or(1) : 1;
  constexpr Index longest_step = Index{1} << 40;
  if (step < 1 || step > longest_step) throw refuse();
  return {sides[0], bound(ends[0]).value_or(0), bound(ends[1]), origin, step};
}

std::string Selection::text() const {
  return fmt::format("{}={}:{}{}", axis, from, to ? std::to_string(*to) : "",
                     step > 1 ? fmt::format(":{}", step) : "");
}

ArraySpec picked(ArraySpec spec, const std::vector<SteppedRange>& ranges) {
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const auto [range, step] = ranges[axis];
    spec = resampled(spec, axis, {static_cast<double>(range.from), 1, range.size()});
    if (step == 1) continue;
    keep_middle(spec, spec.axes[axis], step);
    const Attributes all = spec.attributes;
    spec = resampled(spec, axis, {0, static_cast<double>(step), ranges[axis].size()});
    pick_from_lists(all, step, spec.attributes);
  }
  return spec;
}

}  // namespace lockstep
