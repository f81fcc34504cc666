#include <algorithm>
#include <cmath>

#include <cub/device/device_radix_sort.cuh>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/system_error.h>
#include <thrust/transform_reduce.h>

#include "gpu/array/algorithms.hpp"
#include "gpu/array/real_array.cuh"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {
namespace {

/// Gives Thrust the backend's scratch memory, which checks poison and guard.
class ScratchAllocator {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    return blocks_.emplace_back(std::max<Index>(bytes, 1)).data();
  }
  void deallocate(char*, std::size_t) {}

 private:
  std::vector<DeviceBuffer<char>> blocks_;
};

/// Calls `work` with an execution policy for the backend's stream and memory.
template <class Work>
void with_policy(const char* label, Work work) {
  ScratchAllocator allocator;
  try {
    work(thrust::cuda::par_nosync(allocator).on(stream()));
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), label);
    throw;
  }
}

template <class T>
struct Interval {
  T least = INFINITY;
  T greatest = -INFINITY;
};

/// Each reduction is known by the type of its result.
struct Merge {
  __host__ __device__ Index operator()(Index a, Index b) const { return a + b; }
  __host__ __device__ double operator()(double a, double b) const { return fmax(a, b); }

  __host__ __device__ Fractions operator()(Fractions a, Fractions b) const {
    return {a.all + b.all, a.below_one + b.below_one};
  }

  template <class T>
  __host__ __device__ Interval<T> operator()(Interval<T> a, Interval<T> b) const {
    return {fmin(a.least, b.least), fmax(a.greatest, b.greatest)};
  }
};

/// Merges term(i) for each i below `count`.
template <class Term, class Result>
Result reduce_terms(const char* label, Index count, Term term, Result result) {
  const thrust::counting_iterator<Index> first(0);
  with_policy(label, [&](auto policy) {
    result = thrust::transform_reduce(policy, first, first + count, term, result, Merge{});
  });
  return result;
}

template <class T>
struct FiniteValue {
  const T* values;

  __host__ __device__ Interval<T> operator()(Index i) const {
    const T value = values[i];
    return isfinite(value) ? Interval<T>{value, value} : Interval<T>{};
  }
};

template <class T>
struct SquaredMagnitude {
  const T* values;
  int parts;

  __host__ __device__ double operator()(Index i) const {
    return power(values[parts * i]) + (parts == 2 ? power(values[2 * i + 1]) : 0);
  }
};

template <class T>
struct PlainValue {
  const T* values;

  __host__ __device__ double operator()(Index i) const { return values[i]; }
};

template <class E>
struct IsNan {
  const E* values;

  __host__ __device__ Index operator()(Index i) const {
    const E value = values[i];
    if constexpr (std::is_floating_point_v<E>) {
      return isnan(value);
    } else {
      return isnan(value.re) || isnan(value.im);
    }
  }
};

struct IsFraction {
  RealArray values;

  __host__ __device__ Fractions operator()(Index i) const {
    const double value = value_at(values, i);
    return isfinite(value) && value != rint(value) ? Fractions{1, fabs(value) < 1} : Fractions{};
  }
};

}  // namespace

template <class T>
Extremes finite_extremes(const T* values, Index count) {
  const auto found = reduce_terms("finding a range", count, FiniteValue<T>{values}, Interval<T>{});
  return {found.least, found.greatest};
}

template <class T>
double greatest_magnitude(const T* values, Index count, int parts) {
  return std::sqrt(
      reduce_terms("finding the greatest", count, SquaredMagnitude<T>{values, parts}, -HUGE_VAL));
}

template <class T>
double greatest_value(const T* values, Index count) {
  return reduce_terms("finding a peak", count, PlainValue<T>{values}, -HUGE_VAL);
}

template <class E>
Index count_nan(const E* values, Index count) {
  return reduce_terms("looking for NaN", count, IsNan<E>{values}, Index{0});
}

Fractions count_fractions(RealArray values) {
  return reduce_terms("counting fractions", values.count, IsFraction{values}, Fractions{});
}

template <class T>
void fill(T* out, Index count, T value) {
  with_policy("filling", [&](auto policy) { thrust::fill_n(policy, out, count, value); });
}

void fill_with_indices(int* out, Index count) {
  with_policy("numbering", [&](auto policy) { thrust::sequence(policy, out, out + count); });
}

void sort_by_keys(const unsigned* keys, const int* values, Index count, int bits,
                  unsigned* sorted_keys, int* sorted_values) {
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values,
                                          static_cast<int>(count), 0, bits, stream()),
          "sorting");
  };
  sort(nullptr);
  sort(DeviceBuffer<char>(std::max<Index>(1, static_cast<Index>(bytes))).data());
}

void prefix_sum(int* counts, Index size) {
  with_policy("summing counts",
              [&](auto policy) { thrust::inclusive_scan(policy, counts, counts + size, counts); });
}

template Extremes finite_extremes(const float*, Index);
template Extremes finite_extremes(const double*, Index);
template double greatest_magnitude(const float*, Index, int);
template double greatest_magnitude(const double*, Index, int);
template double greatest_value(const int*, Index);
template double greatest_value(const float*, Index);
template double greatest_value(const double*, Index);

template Index count_nan(const float*, Index);
template Index count_nan(const double*, Index);
template Index count_nan(const Complex<double>*, Index);
template void fill(float*, Index, float);
template void fill(double*, Index, double);

}  // namespace lockstep::gpu
