#pragma once

#include <array>
#include <utility>

#include "core/stages/filters/border.hpp"
#include "core/stages/images/region_shape.hpp"
#include "core/stages/images/volumes.hpp"
#include "gpu/stages/primitives/kernels.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

/// Index i along an axis of the output holds index first + step * i of the input.
struct MappedAxis {
  Index from = 1;
  Index to = 1;
  Index first = 0;
  Index step = 1;
};

/// `width` is an element's size in bytes.
void remap(const void* in, void* out, Index width, std::vector<MappedAxis> axes,
           filters::Border border);

struct Resampling {
  Volumes from;
  Volumes to;
  std::array<std::array<double, 4>, 3> matrix;
  const double* shifts;  ///< Null, or a row for each `volumes_per_shift`.
  Index volumes_per_shift;
  filters::Border border;
  bool nearest;
};

template <class T>
struct Geometry {
  static void bin(const T* in, T* out, Volumes from, Volumes to, int side, bool mean);
  static void resample(const T* in, T* out, const Resampling& how);

  /// One frame, less its mean and windowed.
  static void window(const T* in, Complex<T>* out, Volumes shape);

  /// The blurred spectrum of their phase correlation. Returns whether it is finite.
  static bool whiten(const Complex<T>* frame, const Complex<T>* reference, Complex<T>* out,
                     Volumes shape, double floor, double width);

  /// The first place of the greatest real part.
  static Index peak(const Complex<T>* surface, Index count);
};

/// An array of any real type.
struct Elements {
  const void* data;
  DType type;
  Index count;
};

void cast_elements(Elements in, void* out, DType to, double step = 1, double offset = 0);

struct Rescaling {
  double low;
  double scale;
  bool flat;
  double from;
  double span;
};

enum class Component { magnitude, phase, real, imaginary };

template <class T>
struct Pointwise {
  static void rescale(const T* in, T* out, Index count, Rescaling how);
  static void take(const Complex<T>* in, T* out, Index count, Component part);
  static void look_up(const T* in, T* out, Index count, Bins bins, const double* table);
  static void mark(const T* in, std::uint8_t* out, Index count, double level, bool above);

  /// The sum of ssim over the windows.
  static double similarity(const T* a, const T* b, Volumes shape, double range);
};

void label_parts(Elements mask, Volumes shape, bool full, std::int32_t* labels,
                 std::int64_t* count);

/// `lengths` are those of six axes, of which the table gives the last `rank`.
void measure_regions(Elements values, Elements labels, std::array<Index, 6> lengths, int rank,
                     double* table, Index rows, Tally* unlisted);

/// Numbers the trees of a forest in the order of their roots. -1 marks what is in none, and gets 0.
void number_forest(int* parents, Index size, std::int32_t* labels, std::int64_t* count);

// region_shapes.cu

/// One index along the lines, `copies` times over.
void take_channel(Elements values, LineSet lines, Index channel, Index copies, double* out);
/// Adds images::shape_sums to those of each label.
void sum_shapes(Elements labels, Volumes shape, Index rows, Tally* sums);

/// The table of `regions` with all its columns. It has no row for the background.
struct FullTable {
  double* cells;
  Index rows;
  Index width;

  /// From a table in pixels: its `lead` columns, and from `column` on its intensities and their
  /// sum.
  void take_intensities(const double* plain, Index lead, Index column) const;
  void take_shapes(images::ShapeUnits units, const Tally* sums) const;
};

// Each of these is in the file of its stage.

/// Those that are finite and not whole, and those of them between -1 and 1.
std::pair<Index, Index> count_fractions(Elements values);

/// The mean of the first `count` along each line.
template <class T>
void mix_channels(const T* in, LineSet lines, Index count, T* out);

template <class T>
void replace_odd_pixels(const T* in, Volumes shape, double factor, T* out);

struct Shading {
  Volumes shape;
  Volumes cells;
  double sign;

  void find_least(Elements values, double* least) const;
};

template <class T>
void subtract_shading(const Shading& shading, const T* in, const double* levels, T* out);

void fill_enclosed(Elements mask, Volumes shape, std::uint8_t* out);

void measure_distances(Elements mask, Volumes shape, std::array<double, 3> sizes, float* out,
                       const Pace& pace);

struct Relief {
  const float* heights;
  Elements mask;
  Volumes shape;
  bool full;
  double depth;
  double share;
};

void label_basins(const Relief& relief, std::int32_t* labels, std::int64_t* count);

struct ObjectFilter {
  Index least;
  Index most;
  bool drop_cut;
};

void keep_objects(const std::int32_t* labels, Volumes shape, ObjectFilter filter, std::int32_t* out,
                  std::int64_t* count);

}  // namespace lockstep::gpu
