#include "core/stage/declaration.hpp"

#include "core/base/error.hpp"

namespace lockstep {

bool StageDeclaration::converts(const std::string& port) const {
  const Port* input = find_named(inputs, port);
  return elements != Elements::untouched && !(input && input->role == Port::Role::given);
}

std::vector<Split> leading_splits(const ArraySpec& spec, int count) {
  std::vector<Split> splits;
  splits.reserve(count);
  for (int axis = 0; axis < count; ++axis) {
    splits.push_back({spec.axes[axis].name, spec.axes[axis].name});
  }
  return splits;
}

std::vector<Split> splits_except(const ArraySpec& spec, const std::vector<int>& axes) {
  std::vector<Split> splits = leading_splits(spec, spec.rank());
  for (const int axis : axes) {
    std::erase_if(splits,
                  [&](const Split& split) { return split.input_axis == spec.axes[axis].name; });
  }
  return splits;
}

}  // namespace lockstep
