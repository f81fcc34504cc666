#pragma once

#include "core/stages/ct/axis_probe.hpp"
#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/images/volumes.hpp"
#include "gpu/stages/ct/parallel_kernels.hpp"
#include "gpu/vectors.hpp"

// Every pointer here is to device memory.
namespace lockstep::gpu {

// preparation.cu

/// Counts the values that are not finite; and unless `out` is null, copies them all with 0 for
/// those.
void keep_finite(const float* in, Index count, float* out, Tally* not_finite);

/// For each row and column, over the views: the sum of the values, and of their steps.
void measure_columns(Scan scan, double* sums, double* steps);

/// Each pixel's measures for ct::plan_rings. `views` is their order.
void measure_sectors(Scan scan, const Index* views, Index sectors, double* measures);

struct ColumnRepair {
  Index left;
  Index right;
  double weight;
  double left_offset;
  double right_offset;
};

void repair_columns(Scan scan, const ColumnRepair* repairs, float* out);

/// `padded` frames, from the view `first` on, have the scan's in their corner.
void pad_frames(Scan scan, Index first, const Volumes& shape, float* padded);
void soften_spectra(const Volumes& shape, double across, double down, Complex<float>* spectra);
void crop_frames(Scan scan, Index first, const Volumes& shape, const float* padded, float* out);

/// A view, and the one that lies that fraction of the way from `first` to `second`; -1 for none.
struct Facing {
  Index view;
  Index first;
  Index second;
  double fraction;
};

void stitch_views(Scan scan, const Facing* pairs, Index count, double center, float* out);

/// `pairs` has 2 columns - 1 for each of `count` views.
void match_rays(Scan scan, Index row, const Facing* pairs, Index count, const CenterSearch& search,
                float* cost);

template <class T>
void blank_outside(const T* in, const Volumes& shape, double diameter, T value, T* out);

struct ConeWeights {
  const double* turns;  ///< Of each view, from the start of an open orbit. Null for a closed one.
  double arc;
  double taper;
  double overlap;  ///< From an offset detector's nearer edge to the axis; otherwise 0.
  double center;
  double center_row;
  double column_slope;  ///< A pixel over the detector's distance.
  double row_slope;
  Index before;
  Index columns;  ///< Of the result.
};

void weigh_rays(Scan scan, ConeWeights weights, float* out, Tally* not_finite);

// align_axis.cu

struct Turn {
  double center;
  double center_row;
  Index first_row;
  double cosine;
  double across;  ///< The columns that a row's step moves it by,
  double down;    ///< and the reverse.
};

void turn_views(Scan scan, Turn turn, float* out);

// beam_decay.cu

struct StripOfRow {
  Index first;  ///< From the start of a view.
  Index step;
  Index count;
};

void average_strips(Scan scan, const StripOfRow* strips, Index count, double* means);
void subtract_from_views(Scan scan, const float* levels, float* out);

// find_axis.cu

struct Blending {
  const ct::BlendTerm* terms;
  const Index* starts;  ///< Of each line's terms, and then their end.
  Index lines;
  const double* half;  ///< A Gaussian's weights for offsets 0 to radius.
  Index radius;
  const ct::Repair* bridges;  ///< Or null.
};

void blend_lines(Scan scan, const Blending& blending, double* lines);
void sum_pairings(const double* lines, Index columns, const ct::Pairing* pairings, Index count,
                  ct::PairSums* sums);

// normalize_stripes.cu

/// `sums` are those of measure_columns.
void level_columns(Scan scan, const double* sums, const double* half, Index radius, float* out);

// wavelet_stripes.cu

void stripe_gains(const Volumes& mirrored, int levels, int order, double sigma, float* gains);
void mirror_sinogram(Scan scan, Index row, float* mirrored);
void damp_stripes(Complex<float>* spectrum, const float* gains, Index count);
void crop_sinogram(Scan scan, Index row, const float* mirrored, float* out);

// gridding.cu

/// A view's line through the spectrum. They come sorted by `angle`, which is modulo pi.
struct Spoke {
  double x;
  double y;
  float angle;
  int view;
};

struct Spokes {
  const Spoke* sorted;
  int count;
  int length;  ///< Of a padded line, and the grid's side.
  int size;
  double center;
};

constexpr int gridded_pairs = 8;

/// One row's lines, padded as RealFft takes them.
void pad_row(Scan scan, Index row, int length, float* lines);

/// For each spoke and frequency: the shift to the image's middle, and the response.
void spoke_factors(const Spokes& spokes, Complex<float>* factors);

/// Makes two rows' spectra one of the pairs in `packed`.
void pack_spectra(const Spokes& spokes, const float* lines, const Complex<float>* factors, int pair,
                  int pairs, Complex<float>* packed);

/// `pairs` is 1 or gridded_pairs.
void grid_spectra(const Spokes& spokes, const Complex<float>* packed, int slices, int pairs,
                  Complex<float>* grids);

void kernel_gains(const Spokes& spokes, float* gains);
void crop_image(const Spokes& spokes, const float* wide, const float* gains, float* image);

// solvers.cu

/// What a solution may be. `mask` has `period` values, which repeat; it may be null.
struct Allowed {
  Index count;
  const float* mask;
  Index period;
  float lower;
  float upper;
};

/// x from `given`, which repeats likewise, or with none from `level`.
void allow(const Allowed& allowed, const float* given, Index period, float level, float* x);

/// The views of a scan from `first` on, every `stride`th, as `rays` values in frames.
struct Subset {
  Index rays;
  Index frame;
  Index first;
  Index stride;
};

/// ||b - image||^2 and ||b||^2
Totals misfit_of(const Subset& subset, const float* scan, const float* image);

/// Of the positive values of each.
Totals positive_sums(const float* a, const float* b, Index count);

/// Replace the image by what is to be back-projected: sirt's, or with no lengths osem's.
void weigh_misfit(const Subset& subset, const float* scan, const float* lengths, float least,
                  float* image);

/// Adds `relaxation` times the change over the coverage; or with 0, multiplies as osem does.
void move_solution(const Allowed& allowed, const float* from, const float* change,
                   const float* coverage, float least, float relaxation, float* to);

}  // namespace lockstep::gpu
