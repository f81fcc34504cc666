#pragma once

#include <vector>

#include "core/stages/filters/border.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

enum class Operation { add, subtract, multiply, divide, min, max };

/// An axis of a transposition's output, with the elements between its neighbours on either side.
struct Stride {
  Index extent;
  Index in;
  Index out;
};

/// `axes` are in the output's order; `width` is an element's size in bytes.
void reorder(const void* in, void* out, Index width, std::vector<Stride> axes);

struct LineSet {
  Index outer;
  Index length;
  Index inner;
};

/// out = the total of each line, over `divisor`.
template <class T>
void reduce_lines(const T* in, T* out, LineSet lines, Operation op, T divisor);

template <class T>
void scan_lines(const T* in, T* out, LineSet lines, Operation op, bool inclusive);

struct Bins {
  Index count;
  double low;
  double high;
  double scale;
};

void count_values(const void* in, DType type, Index size, Bins bins, Tally* counts);

/// out[i] = a[i] op b[i % period], on complex numbers if `complex`.
template <class T>
void combine(const T* a, const T* b, T* out, Index size, Index period, Operation op, bool complex);

struct Matrices {
  Index batch;
  Index rows;
  Index depth;
  Index columns;
  Index right_stride;  ///< Elements from one right matrix to the next.
};

/// The tiles of the output: `first` and `count` of multiply() are among these.
Index product_tiles(Matrices size);

template <class T>
void multiply(const T* a, const T* b, T* out, Matrices size, Index first, Index count);

struct Convolution {
  Index height;
  Index width;
  Index window_height;
  Index window_width;
  Index sign;  ///< -1 to convolve, 1 to correlate.
  filters::Border border;
};

/// Makes the `count` outputs from offset `first` on.
template <class T>
void convolve_pixels(const T* in, const T* weights, T* out, Convolution shape, Index first,
                     Index count);

}  // namespace lockstep::gpu
