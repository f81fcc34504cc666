#pragma once

#include <array>

#include "core/array/spec.hpp"
#include "gpu/runtime.hpp"

// Every pointer here is to device memory.
namespace lockstep::gpu {

struct Scan {
  const float* values;
  Index views;
  Index rows;
  Index columns;
};

// normalize.cu

template <class T>
struct Frames {
  const T* values = nullptr;
  Index count = 0;
  bool robust = false;  ///< Whether their mean leaves out zingers.
};

/// For float and std::uint16_t.
template <class T>
void correct_frames(Frames<T> scan, Frames<T> flats, Frames<T> darks, Index pixels, float* out,
                    Tally* dead, Tally* not_finite);

struct FlatTimes {
  std::vector<Range> runs;
  const double* places;  ///< Of each frame of the scan, among those.
  Index pixels;
};

template <class T>
void correct_between_flats(Frames<T> scan, Frames<T> flats, Frames<T> darks, const FlatTimes& times,
                           float* out, Tally* dead, Tally* not_finite);

/// `out` may be `in`.
void negative_logarithm(const float* in, float* out, Index count, float floor, Tally* floored,
                        Tally* not_finite);

// stripes.cu

/// Writes those rows of `out`, which has the scan's shape.
void remove_stripes_by_sorting(Scan scan, Index first_row, Index rows, int size, float* out);

// center.cu

struct ViewLine {
  Index line;   ///< Of the scan's views x rows lines.
  double turn;  ///< From the direction that is wanted to this view's.
};

/// A detector row in some direction, which lies on the line through two of these.
struct ProfileSource {
  ViewLine nearest;
  ViewLine next;
  ViewLine spare;
};

struct CenterSearch {
  const ProfileSource* sources;  ///< Each profile is followed by the one opposite.
  Index profiles;
  const double* smoothing;  ///< Weights for offsets 0 to radius.
  int radius;
  Index first_doubled;  ///< Twice the first candidate.
  Index candidates;
};

void search_center(Scan scan, CenterSearch search, float* cost, float* center, Tally* at_edge,
                   Tally* weak, Tally* odd_views);

void choose_center(const float* cost, CenterSearch search, float* center, Tally* at_edge,
                   Tally* weak);

// ramp.cu

/// gain[k] = window[k] H[k] / length, for k from 0 to length / 2.
void ramp_gain(const double* window, Index length, float* gain);

/// Lines of a scan in the layout that RealFft takes.
struct LineBatch {
  float* padded;
  Index length;
  Index capacity;
  Index first;  ///< Of the scan's views x rows lines.
  Index count;
};

enum class LinePadding { zero, edge, fade };
void pad_lines(Scan scan, LineBatch batch, LinePadding padding, Tally* not_finite);
void apply_gain(LineBatch batch, const float* gain);
void crop_lines(Scan scan, LineBatch batch, const float* view_scale, float* out);

// backprojection.cu

constexpr int views_per_batch = 16;

/// A view, and how far its detector coordinate moves from one pixel to the next.
struct ViewSlot {
  double step_x;
  double step_y;
  Index view;  ///< -1 for a slot that only fills a batch.
};

/// The kernel takes views sorted by this, which says which way each diagonal of a pixel points.
inline int quadrant_of(const ViewSlot& slot) {
  return (slot.step_x + slot.step_y < 0 ? 1 : 0) + (slot.step_x - slot.step_y < 0 ? 2 : 0);
}

struct Backprojection {
  const ViewSlot* slots;
  std::array<int, 4> batches_through;  ///< How many batches there are up to each quadrant's end.
  double center;
  Index size;
};

/// Fills as many slices of the volume, from `first_row` on, as one launch should. Returns how many.
Index backproject_rows(Scan scan, const Backprojection& geometry, Index first_row, float* volume,
                       Tally* not_finite);

}  // namespace lockstep::gpu
