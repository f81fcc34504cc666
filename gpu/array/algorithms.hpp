#pragma once

#include "gpu/array/real_array.hpp"
#include "gpu/runtime.hpp"

// Thrust's algorithms, compiled once. They do only exact work, whose result does not depend on the
// order of its operations. A function that returns a result waits for the device.
namespace lockstep::gpu {

/// The least and the greatest finite value: infinity and -infinity if there is none. A zero may
/// have either sign.
struct Extremes {
  double least;
  double greatest;
};

template <class T>
Extremes finite_extremes(const T* values, Index count);

/// The greatest magnitude of `count` elements of one or two parts. NaN is passed over.
template <class T>
double greatest_magnitude(const T* values, Index count, int parts);

/// NaN is passed over; if all are NaN, it gives -infinity.
template <class T>
double greatest_value(const T* values, Index count);

/// How many real or complex elements have a part that is NaN.
template <class E>
Index count_nan(const E* values, Index count);

struct Fractions {
  Index all;        ///< The values that are finite and not whole.
  Index below_one;  ///< The fractions between -1 and 1.
};

Fractions count_fractions(RealArray values);

template <class T>
void fill(T* out, Index count, T value);

/// out[i] = i
void fill_with_indices(int* out, Index count);

/// Sorts values by the lowest `bits` bits of their keys, and keeps the order of those that tie.
void sort_by_keys(const unsigned* keys, const int* values, Index count, int bits,
                  unsigned* sorted_keys, int* sorted_values);

/// Replaces each count by the sum of it and all before it.
void prefix_sum(int* counts, Index size);

}  // namespace lockstep::gpu
