#pragma once

#include <QImage>
#include <vector>

#include "core/array/array.hpp"

// From an array to the picture of one of its planes.
namespace lockstep::ui {

/// A curve has height 1.
struct Plane {
  int width = 0;
  int height = 0;
  std::vector<double> values;
};

/// A way to cut an array into planes: two axes are shown, and the slider runs over all the others.
class Slicing {
 public:
  /// For three axes, `across` is the one that the slider runs along; otherwise the last two show.
  Slicing(ArraySpec spec, int across);

  /// Sinograms for a scan of few rows; otherwise the first axis.
  static int usualAxis(const ArraySpec& spec);

  [[nodiscard]] Index count() const;
  [[nodiscard]] Plane plane(const Array& array, Index slice) const;

  [[nodiscard]] Index sliceOf(const Shape& position) const;
  [[nodiscard]] QPoint pointOf(const Shape& position) const;

 private:
  ArraySpec spec_;
  std::vector<int> shown_;
  std::vector<int> sliced_;
};

/// Result minus reference: 0 where both have the same NaN or infinity, NaN where only one does.
Plane difference(const Plane& result, const Plane& reference);

struct Contrast {
  double low = 0;
  double high = 0;
};

/// The range of the finite values, less that part of them at either end.
Contrast contrastOf(const Plane& plane, double outliers);

/// Symmetric about zero, out to the largest magnitude.
Contrast signedContrastOf(const Plane& plane);

enum class ColorMap { Gray, Signed };

/// NaN and infinity are magenta. Where `step` pixels are shown as one, a signed picture keeps the
/// largest, so that a single wrong pixel stays visible.
QImage render(const Plane& plane, Contrast contrast, ColorMap map, int step = 1);

}  // namespace lockstep::ui
