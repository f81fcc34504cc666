#pragma once

#include <map>

#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

/// How a stage fares at one size.
enum class Fate {
  right,
  wrong,   ///< It gives wrong values, with no sign that the size is too much for it.
  breaks,  ///< It crashes, strays from its buffers or leaves output unwritten.
};

/// Up to this size, an axis has no interior.
constexpr Index tiny_size = 2;

struct SizeTrial {
  Fate fate = Fate::right;
  bool launch_grows = false;  ///< The launches are larger than at the given size.
};

/// The sizes at which a stage fails, told apart.
struct SizeVerdict {
  Shape defects;
  Names limits;  ///< What the kernel evidently needs, such as "a multiple of 32".
};

/// A failure is a limit of the kernel, and no defect, if all sizes of its kind fail: all tiny ones,
/// all above some size, or all that are no multiple of a tile (docs/diagnose.md).
SizeVerdict judge_sizes(const std::map<Index, SizeTrial>& trials);

struct SizeSearch {
  std::optional<StageTrial> failing;
  Arrays smaller;  ///< The smallest input that stands for the given one, and is right too.
  Names notes;
};

/// Tries a stage that is right as it was given at other sizes, for about that long.
SizeSearch search_sizes(DiagnosisContext& context, double seconds);

}  // namespace lockstep::diagnose
