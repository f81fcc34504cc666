#pragma once

#include <vector>

#include "core/array/dtype.hpp"
#include "core/stages/ct/repairs.hpp"

namespace lockstep::ct {

struct BlendTerm {
  Index line;  ///< The detector line, numbered as view * rows + row.
  double weight;
};

/// Weighted sums of a scan's lines.
struct Blends {
  std::vector<BlendTerm> terms;
  /// The index of each sum's first term, followed by the number of terms.
  std::vector<Index> starts{0};

  [[nodiscard]] Index size() const { return static_cast<Index>(starts.size()) - 1; }
};

/// A path through the blended lines, which are interpolated bilinearly along it.
struct Track {
  double line;
  double slope;
  double first_line;  ///< The path has values only from first_line to last_line.
  double last_line;
};

/// Rays that should be equal. For u = first + j * stride, with j below `count`, they are
///   a in column center + u of line front.line + front.slope u, and
///   b in column center - u of line back.line + back.slope atan(bend u) / bend.
/// A pair that leaves its track's lines or the detector does not count.
struct Pairing {
  Track front;
  Track back;
  double center;
  double first;
  double stride;
  Index count;
  double bend = 0;
};

struct PairSums {
  double count = 0;
  double difference = 0;  ///< The sum of a - b.
  double difference_squared = 0;
  double sum = 0;  ///< The sum of a + b.
  double sum_squared = 0;
};

/// The measurements that a backend makes for find_axis, all in double.
class AxisProbe {
 public:
  AxisProbe() = default;
  AxisProbe(const AxisProbe&) = delete;
  AxisProbe& operator=(const AxisProbe&) = delete;
  virtual ~AxisProbe() = default;

  /// Computes the blended lines, which replace any earlier ones. Each goes through `bridges`, a
  /// median of 5 columns with a reflected border, and then `gaussian` with the border `nearest`.
  virtual void blend(const Blends& blends, double sigma) = 0;
  virtual std::vector<double> lines() = 0;
  virtual std::vector<PairSums> match(const std::vector<Pairing>& pairings) = 0;

  /// The interpolation over dead columns: a Repair with no offset for each column, or empty.
  std::vector<ColumnInterpolation> bridges;
};

}  // namespace lockstep::ct
