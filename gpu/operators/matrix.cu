// A product with a user's matrix reads it once and sums in double, in a fixed order; memory bounds
// it. Some lanes of a warp share each row, or each column of a sparse matrix, and a block shares a
// long dense row. A dense adjoint gives a thread a column of a band of rows.

#include <algorithm>

#include "gpu/base/each.cuh"
#include "gpu/operators/matrix.hpp"

namespace lockstep::gpu {
namespace {

template <class E, class Stored>
__device__ E widened(Stored value) {
  if constexpr (std::is_floating_point_v<Stored>) {
    return E{value};
  } else {
    return E{value.re, value.im};
  }
}

template <class E>
__device__ E group_sum(E value, int lanes) {
  auto* parts = reinterpret_cast<double*>(&value);
  for (int step = lanes / 2; step > 0; step /= 2) {
    for (unsigned part = 0; part < sizeof(E) / sizeof(double); ++part)
      parts[part] += __shfl_xor_sync(~0U, parts[part], step);
  }
  return value;
}

/// Rows of a dense matrix, or rows or columns of a sparse one.
struct MatrixLines {
  const std::int64_t* starts;
  const std::int32_t* indices;
  Index length;  ///< The entries of a dense row, or of the whole sparse matrix.
  Index first;
  Index count;
  Index lowest;  ///< The vector has `span` values, for the indices from this one on.
  Index span;
  int lanes;
};

enum class Term { product, adjoint, square };

template <class Stored, class E>
__global__ void line_sums_kernel(const Stored* __restrict__ entries, MatrixLines lines, Term term,
                                 const E* __restrict__ vector, E* __restrict__ out) {
  const Index item = thread_index() / lines.lanes;
  const Index line = lines.first + min(item, lines.count - 1);
  const Index from = lines.starts ? max(lines.starts[line], Index{0}) : line * lines.length;
  const Index to = lines.starts ? min(lines.starts[line + 1], lines.length) : from + lines.length;
  E sum{};
  if (!lines.starts && term == Term::product) {
#pragma unroll 8
    for (Index i = from + threadIdx.x % lines.lanes; i < to; i += lines.lanes)
      sum += widened<E>(entries[i]) * vector[i - from];
  } else if (term != Term::square) {
    // An entry outside the span reads the first value and drops it, so that no branch delays the
    // reads.
#pragma unroll 4
    for (Index i = from + threadIdx.x % lines.lanes; i < to; i += lines.lanes) {
      const E value = widened<E>(entries[i]);
      const Index index = lines.indices[i] - lines.lowest;
      const bool within = index >= 0 && index < lines.span;
      const E product = (term == Term::product ? value : conj(value)) * vector[within ? index : 0];
      sum += within ? product : E{};
    }
  } else {
#pragma unroll 2
    for (Index i = from + threadIdx.x % lines.lanes; i < to; i += lines.lanes) {
      const E value = widened<E>(entries[i]);
      const Index index = (lines.starts ? lines.indices[i] : i - from) - lines.lowest;
      if (index >= 0 && index < lines.span) sum += conj(value) * value;
    }
  }
  sum = group_sum(sum, lines.lanes);
  if (item < lines.count && threadIdx.x % lines.lanes == 0) out[item] = sum;
}

/// A block takes a long dense row.
template <class Stored, class E>
__global__ void __launch_bounds__(block_threads)
    long_row_kernel(const Stored* __restrict__ entries, Index length, const E* __restrict__ vector,
                    E* __restrict__ out) {
  __shared__ alignas(16) double parts[block_threads / warp_lanes * 2];
  const Stored* row = entries + blockIdx.x * length;
  E sum{};
#pragma unroll 16
  for (Index i = threadIdx.x; i < length; i += block_threads) sum += widened<E>(row[i]) * vector[i];
  sum = group_sum(sum, warp_lanes);
  auto* warps = reinterpret_cast<E*>(parts);
  if (threadIdx.x % warp_lanes == 0) warps[threadIdx.x / warp_lanes] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < block_threads / warp_lanes; ++warp) sum += warps[warp];
  out[blockIdx.x] = sum;
}

template <class Stored, class E>
__global__ void band_sums_kernel(const Stored* __restrict__ entries, Index rows, Index columns,
                                 Index band, const E* __restrict__ vector, E* __restrict__ out) {
  const Index i = thread_index();
  const Index top = i / columns * band;
  if (top >= rows) return;
  const Stored* column = entries + i % columns;
  E sum{};
#pragma unroll 8
  for (Index row = top; row < min(rows, top + band); ++row)
    sum += conj(widened<E>(column[row * columns])) * vector[row];
  out[i] = sum;
}

/// A warp for each column.
template <class Stored>
__global__ void column_norms_kernel(const Stored* entries, Index rows, Index columns,
                                    double* norms) {
  const Index column = thread_index() / warp_lanes;
  if (column >= columns) return;
  double squares = 0;
  for (Index row = threadIdx.x % warp_lanes; row < rows; row += warp_lanes)
    squares += power(entries[row * columns + column]);
  squares = warp_sum(squares);
  if (threadIdx.x % warp_lanes == 0) norms[column] = sqrt(squares);
}

template <class Stored, class E>
__global__ void densify_kernel(const Stored* entries, DeviceMatrix matrix, E* dense) {
  const Index row = thread_index();
  if (row >= matrix.rows) return;
  for (Index i = max(matrix.row_starts[row], Index{0});
       i < min(matrix.row_starts[row + 1], matrix.stored); ++i) {
    if (matrix.indices[i] >= 0 && matrix.indices[i] < matrix.columns)
      dense[row * matrix.columns + matrix.indices[i]] += widened<E>(entries[i]);
  }
}

/// Calls `work` with null pointers to the stored type and the vectors'.
template <class Work>
void with_types(const DeviceMatrix& matrix, Work work) {
  with_real_type(matrix.type, [&](auto zero) {
    using S = decltype(zero);
    if (is_complex(matrix.type))
      return work(static_cast<const Complex<S>*>(nullptr), static_cast<Complex<double>*>(nullptr));
    if (matrix.parts == 2)
      return work(static_cast<const S*>(nullptr), static_cast<Complex<double>*>(nullptr));
    work(static_cast<const S*>(nullptr), static_cast<double*>(nullptr));
  });
}

void sum_lines(const DeviceMatrix& matrix, MatrixLines lines, Term term, const double* vector,
               double* out) {
  const Index typical = lines.starts
                            ? lines.length / (term == Term::adjoint ? matrix.columns : matrix.rows)
                            : lines.length;
  const Index lane_entries = lines.starts ? 2 : 4;
  for (lines.lanes = 2; lines.lanes < warp_lanes && lane_entries * lines.lanes < typical;)
    lines.lanes *= 2;
  with_types(matrix, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("multiplying by the matrix", lines.count * lines.lanes),
           line_sums_kernel<Stored, E>,
           static_cast<const Stored*>(matrix.entries) + (term == Term::adjoint ? matrix.stored : 0),
           lines, term, reinterpret_cast<const E*>(vector), reinterpret_cast<E*>(out));
  });
}

MatrixLines rows_of(const DeviceMatrix& matrix, Index first, Index count) {
  return {matrix.row_starts,
          matrix.indices,
          matrix.indices ? matrix.stored : matrix.columns,
          first,
          count,
          0,
          matrix.columns,
          0};
}

}  // namespace

void DeviceMatrix::apply(const double* x, double* y, Index first, Index count) const {
  if (indices || columns < 16 * block_threads)
    return sum_lines(*this, rows_of(*this, first, count), Term::product, x, y);
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch({"multiplying by the matrix", count}, long_row_kernel<Stored, E>,
           static_cast<const Stored*>(entries) + first * columns, columns,
           reinterpret_cast<const E*>(x), reinterpret_cast<E*>(y));
  });
}

void DeviceMatrix::adjoint(const double* y, double* x, Index first, Index count) const {
  if (indices)
    return sum_lines(*this, {column_starts, indices + stored, stored, 0, columns, first, count, 0},
                     Term::adjoint, y, x);
  constexpr Index wanted_threads = Index{1} << 18;
  const Index band = std::max({Index{32}, divide_up(count * columns, wanted_threads)});
  const Index bands = divide_up(count, band);
  const Index length = columns * parts;
  const DeviceBuffer<double> sums(bands * length);
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("multiplying by the adjoint", bands * columns), band_sums_kernel<Stored, E>,
           static_cast<const Stored*>(entries) + first * columns, count, columns, band,
           reinterpret_cast<const E*>(y), reinterpret_cast<E*>(sums.data()));
  });
  // A warp takes each sum, as a tall matrix has many bands.
  each("summing bands", length * warp_lanes, [=, partial = sums.data()] __device__(Index thread) {
    double sum = 0;
#pragma unroll 4
    for (Index k = thread % warp_lanes; k < bands; k += warp_lanes)
      sum += partial[k * length + thread / warp_lanes];
    sum = warp_sum(sum);
    if (thread % warp_lanes == 0) x[thread / warp_lanes] = sum;
  });
}

void DeviceMatrix::row_norms(double* norms) const {
  const DeviceBuffer<double> squares(rows * parts);
  sum_lines(*this, rows_of(*this, 0, rows), Term::square, nullptr, squares.data());
  each("taking norms", rows, [norms, sums = squares.data(), step = parts] __device__(Index i) {
    norms[i] = sqrt(sums[step * i]);
  });
}

void DeviceMatrix::column_norms(double* norms) const {
  if (indices) {
    return DeviceMatrix{columns,
                        rows,
                        static_cast<const std::byte*>(entries) + stored * size_of(type),
                        type,
                        parts,
                        stored,
                        indices + stored,
                        column_starts}
        .row_norms(norms);
  }
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("taking norms", columns * warp_lanes), column_norms_kernel<Stored>,
           static_cast<const Stored*>(entries), rows, columns, norms);
  });
}

void DeviceMatrix::add_to_dense(double* dense) const {
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("filling a dense matrix", rows), densify_kernel<Stored, E>,
           static_cast<const Stored*>(entries), *this, reinterpret_cast<E*>(dense));
  });
}

void scale_rows(const double* in, Index rows, Index length, const double* factors, double* out) {
  each("scaling rows", rows * length,
       [=] __device__(Index i) { out[i] = in[i] * factors[i / length]; });
}

}  // namespace lockstep::gpu
