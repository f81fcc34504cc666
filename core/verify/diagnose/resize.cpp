#include "core/verify/diagnose/resize.hpp"

#include <algorithm>
#include <cstring>

#include "core/array/regrid.hpp"

namespace lockstep::diagnose {

std::vector<Group> groups_for(const Arrays& inputs, const std::string& lead, int axis,
                              bool shapes_are_checked) {
  const Axis& own = inputs.at(lead).spec().axes[axis];
  std::vector<Group> groups;
  const auto add = [&](const auto& like) {
    Group group{{lead, axis}};
    for (const auto& [port, array] : inputs) {
      for (int other = 0; other < array.spec().rank(); ++other) {
        const Axis& candidate = array.spec().axes[other];
        if (std::pair(port, other) != group[0] && candidate.size == own.size &&
            like(port, candidate))
          group.emplace_back(port, other);
      }
    }
    if (std::ranges::count(groups, group) == 0) groups.push_back(group);
  };
  add([&](const std::string&, const Axis& other) { return other.name == own.name; });
  if (shapes_are_checked) {
    add([&](const std::string& port, const Axis& other) {
      return port != lead && other.name != own.name;
    });
    add([](const std::string&, const Axis&) { return false; });
  }
  add([](const std::string&, const Axis&) { return true; });
  return groups;
}

Arrays cut(Arrays inputs, const Group& group, Range range) {
  for (const auto& [port, axis] : group) {
    Array& array = inputs.at(port);
    Box box = whole_box(array.spec());
    box[axis] = range;
    array = crop(array, box);
  }
  return inputs;
}

Arrays with_length(Arrays inputs, const Group& group, Index length) {
  for (const auto& [port, axis] : group) {
    const Array given = inputs.at(port);
    const Array& made = inputs[port] = Array(resampled(given.spec(), axis, {0, 1, length}));
    const Index before = given.spec().extent(axis);
    const Index bytes = given.spec().stride(axis) * size_of(given.spec().dtype);
    for (Index line = 0; line * before * bytes < given.spec().bytes(); ++line) {
      for (Index at = 0; at < length; at += before) {
        std::memcpy(&made.memory().bytes()[(line * length + at) * bytes],
                    &given.memory().bytes()[line * before * bytes],
                    std::min(before, length - at) * bytes);
      }
    }
  }
  return inputs;
}

Index block_along(const std::optional<Program>& program, int from_last) {
  Index block = 1;
  if (!program || from_last > 2) return block;
  for (const KernelLaunch& launch : program->launches)
    block = std::max(block, launch.block[from_last]);
  return block;
}

}  // namespace lockstep::diagnose
