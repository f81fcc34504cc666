#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stages/primitives/stages.hpp"

namespace lockstep::primitives {

int axis_named(const ArraySpec& spec, const std::string& name) {
  if (const auto axis = spec.find_axis(name)) return *axis;
  const auto number = parse_integer(name);
  if (!number) throw InputError(unknown_name("axis", name, names_of(spec.axes)));
  if (*number < -spec.rank() || *number >= spec.rank()) {
    throw InputError(fmt::format("{} has no axis {}", describe(spec), name));
  }
  return static_cast<int>(*number < 0 ? *number + spec.rank() : *number);
}

std::optional<int> working_axis(const ArraySpec& spec, const Parameters& parameters) {
  const std::string name = parameters.choice("axis");
  return name == "all" ? std::nullopt : std::optional(axis_named(spec, name));
}

Lines lines_of(const ArraySpec& spec, const Parameters& parameters) {
  const auto axis = working_axis(spec, parameters);
  if (!axis) return {.length = spec.size()};
  const Index inner = spec.stride(*axis);
  return {spec.size() / (spec.extent(*axis) * inner), spec.extent(*axis), inner};
}

std::vector<int> axis_order(const ArraySpec& spec, const Parameters& parameters) {
  std::vector<int> order;
  if (!parameters.has("axes")) {
    if (spec.rank() < 2) throw InputError("it takes images, but its input is " + describe(spec));
    order.resize(spec.axes.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-2], order.back());
    return order;
  }
  for (const std::string& name : split(parameters.choice("axes"), ',')) {
    order.push_back(axis_named(spec, name));
  }
  if (order.size() != spec.axes.size() ||
      std::set(order.begin(), order.end()).size() != order.size()) {
    throw InputError(fmt::format("axes ({}) must name each axis of {} once",
                                 parameters.choice("axes"), describe(spec)));
  }
  return order;
}

Product product_of(const ArraySpec& left, const ArraySpec& right) {
  const auto refuse = [&](const char* why) {
    return InputError(
        fmt::format("{} cannot be multiplied by {}: {}", describe(left), describe(right), why));
  };
  if (left.rank() < 1 || right.rank() < 1) throw refuse("a scalar is no matrix");
  const Planes a = planes_of(left);
  const Planes b = right.rank() == 1 ? Planes{1, right.size(), 1} : planes_of(right);
  if (a.width != b.height) throw refuse("the left's columns must be as many as the right's rows");
  if (right.rank() > 2) {
    const Shape ours = left.shape();
    const Shape theirs = right.shape();
    if (ours.size() != theirs.size() || !std::equal(ours.begin(), ours.end() - 2, theirs.begin())) {
      throw refuse("two stacks of matrices must have the same leading axes");
    }
  }
  return {a.count, a.height, a.width, b.width, right.rank() <= 2};
}

Planes planes_of(const ArraySpec& spec) {
  const Index height = spec.rank() > 1 ? spec.extent(-2) : 1;
  const Index width = spec.rank() > 0 ? spec.extent(-1) : 1;
  return {spec.size() / (height * width), height, width};
}

}  // namespace lockstep::primitives
