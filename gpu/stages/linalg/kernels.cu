// A product with a user's matrix reads it once and sums in double, in a fixed order; memory bounds
// it. Some lanes of a warp share each row, or each column of a sparse matrix. A dense adjoint gives
// a thread a column of a band of rows.

#include "gpu/each.cuh"
#include "gpu/stages/linalg/kernels.hpp"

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
  Index length;  ///< Of a dense row, or of all the sparse entries.
  Index first;
  Index count;
  Index lowest;  ///< The indices along them that the vector has.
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
  } else {
#pragma unroll 2
    for (Index i = from + threadIdx.x % lines.lanes; i < to; i += lines.lanes) {
      const E value = widened<E>(entries[i]);
      const Index index = (lines.starts ? lines.indices[i] : i - from) - lines.lowest;
      if (index >= 0 && index < lines.span)
        sum += (term == Term::product ? value : conj(value)) *
               (term == Term::square ? value : vector[index]);
    }
  }
  sum = group_sum(sum, lines.lanes);
  if (item < lines.count && threadIdx.x % lines.lanes == 0) out[item] = sum;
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
__global__ void densify_kernel(const Stored* entries, SystemMatrix matrix, E* dense) {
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
void with_types(const SystemMatrix& matrix, Work work) {
  with_real_type(matrix.type, [&](auto zero) {
    using S = decltype(zero);
    if (is_complex(matrix.type))
      return work(static_cast<const Complex<S>*>(nullptr), static_cast<Complex<double>*>(nullptr));
    if (matrix.parts == 2)
      return work(static_cast<const S*>(nullptr), static_cast<Complex<double>*>(nullptr));
    work(static_cast<const S*>(nullptr), static_cast<double*>(nullptr));
  });
}

void sum_lines(const SystemMatrix& matrix, MatrixLines lines, Term term, const double* vector,
               double* out) {
  const Index typical = lines.starts
                            ? lines.length / (term == Term::adjoint ? matrix.columns : matrix.rows)
                            : lines.length;
  for (lines.lanes = 2; lines.lanes < warp_lanes && 4 * lines.lanes < typical;) lines.lanes *= 2;
  with_types(matrix, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("multiplying by the matrix", lines.count * lines.lanes),
           line_sums_kernel<Stored, E>,
           static_cast<const Stored*>(matrix.entries) + (term == Term::adjoint ? matrix.stored : 0),
           lines, term, reinterpret_cast<const E*>(vector), reinterpret_cast<E*>(out));
  });
}

MatrixLines rows_of(const SystemMatrix& matrix, Index first, Index count) {
  return {matrix.row_starts,
          matrix.indices,
          matrix.indices ? matrix.stored : matrix.columns,
          first,
          count,
          0,
          matrix.columns,
          0};
}

__device__ bool is_missing(const double* given, Index i, int parts) {
  return isnan(given[parts * i]) || isnan(given[parts * i + parts - 1]);
}

}  // namespace

void negate_imaginary(double* values, Index count) {
  each("conjugating", count, [=] __device__(Index i) { values[2 * i + 1] = -values[2 * i + 1]; });
}

void scale_rows(const double* in, Index rows, Index length, const double* factors, double* out) {
  each("scaling rows", rows * length,
       [=] __device__(Index i) { out[i] = in[i] * factors[i / length]; });
}

void pair_triangle(const double* in, Index rows, Index side, int parts, double* out) {
  each("pairing a triangle", 4 * side * side * parts, [=] __device__(Index i) {
    const Index column = i / (2 * side * parts);
    const Index within = i % (2 * side * parts) - side * parts;
    out[i] = column < side && within >= 0 && within / parts <= column
                 ? -in[column * rows * parts + within]
                 : 0;
  });
}

void unpair_vectors(const double* in, Index side, int parts, double* out) {
  each("taking vectors", side * side * parts, [=, length = side * parts] __device__(Index i) {
    out[i] = sqrt(2.0) * in[i + i / length * length];
  });
}

void fill_missing(const double* given, const double* guess, Index count, int parts, double* out) {
  tabulate("filling in", out, count * parts, [=] __device__(Index i) {
    return is_missing(given, i >> (parts - 1), parts) ? guess[i] : given[i];
  });
}

Index count_known(const double* given, Index count, int parts) {
  return static_cast<Index>(total_of("counting", count, [=] __device__(Index i) {
                              return Totals{is_missing(given, i, parts) ? 0.0 : 1.0};
                            }).first);
}

Index count_blank_lines(const double* given, Index rows, Index columns, int parts) {
  return static_cast<Index>(
      total_of("counting", rows + columns, [=] __device__(Index line) {
        for (Index k = 0; k < (line < rows ? columns : rows); ++k) {
          if (!is_missing(given, line < rows ? line * columns + k : k * columns + line - rows,
                          parts))
            return Totals{};
        }
        return Totals{1};
      }).first);
}

void divide_safely(const double* factors, const double* a, const double* b, Index count,
                   double* out) {
  each("dividing", count,
       [=] __device__(Index i) { out[i] = (factors ? factors[i] : 1) * quotient(a[i], b[i]); });
}

void fill_constant(double* out, Index count, double value) {
  each("filling", count, [=] __device__(Index i) { out[i] = value; });
}

double weigh_remainders(double* product, const double* rhs, const double* norms, Index count,
                        int parts) {
  const double sum = total_of("weighing rows", count * parts, [=] __device__(Index i) {
                       return Totals{power(quotient(rhs[i] - product[i], norms[i / parts]))};
                     }).first;
  each("weighing rows", count * parts, [=] __device__(Index i) {
    product[i] = quotient(rhs[i] - product[i], power(norms[i / parts]));
  });
  return sum;
}

void SystemMatrix::apply(const double* x, double* y, Index first, Index count) const {
  sum_lines(*this, rows_of(*this, first, count), Term::product, x, y);
}

void SystemMatrix::adjoint(const double* y, double* x, Index first, Index count) const {
  if (indices)
    return sum_lines(*this, {column_starts, indices + stored, stored, 0, columns, first, count, 0},
                     Term::adjoint, y, x);
  constexpr Index wanted_threads = Index{1} << 18;
  const Index band =
      std::max({Index{32}, divide_up(count, 256), divide_up(count * columns, wanted_threads)});
  const Index bands = divide_up(count, band);
  const Index length = columns * parts;
  const DeviceBuffer<double> sums(bands * length);
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("multiplying by the adjoint", bands * columns), band_sums_kernel<Stored, E>,
           static_cast<const Stored*>(entries) + first * columns, count, columns, band,
           reinterpret_cast<const E*>(y), reinterpret_cast<E*>(sums.data()));
  });
  each("summing bands", length, [=, partial = sums.data()] __device__(Index i) {
    double sum = 0;
    for (Index k = 0; k < bands; ++k) sum += partial[k * length + i];
    x[i] = sum;
  });
}

void SystemMatrix::row_norms(double* norms) const {
  const DeviceBuffer<double> squares(rows * parts);
  sum_lines(*this, rows_of(*this, 0, rows), Term::square, nullptr, squares.data());
  each("taking norms", rows, [norms, sums = squares.data(), step = parts] __device__(Index i) {
    norms[i] = sqrt(sums[step * i]);
  });
}

void SystemMatrix::column_norms(double* norms) const {
  if (indices) {
    return SystemMatrix{columns,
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

void SystemMatrix::add_to_dense(double* dense) const {
  with_types(*this, [&]<class Stored, class E>(const Stored*, E*) {
    launch(for_each("filling a dense matrix", rows), densify_kernel<Stored, E>,
           static_cast<const Stored*>(entries), *this, reinterpret_cast<E*>(dense));
  });
}

void column_means(const double* given, Index rows, Index columns, int parts, double* means) {
  // A warp takes each part of a column.
  each("averaging columns", columns * parts * warp_lanes, [=] __device__(Index i) {
    const Index part = i / warp_lanes;
    double sum = 0, known = 0;
    for (Index row = i % warp_lanes; row < rows; row += warp_lanes) {
      if (is_missing(given, row * columns + part / parts, parts)) continue;
      sum += given[row * columns * parts + part];
      ++known;
    }
    const double mean = quotient(warp_sum(sum), warp_sum(known));
    if (i % warp_lanes == 0) means[part] = mean;
  });
}

void add_to_rows(double* values, Index rows, Index length, double factor, const double* row) {
  each("shifting columns", rows * length,
       [=] __device__(Index i) { values[i] += factor * row[i % length]; });
}

void fill_diagonal(double* square, Index side, int parts, double value) {
  each("filling", side, [=] __device__(Index i) { square[i * (side + 1) * parts] = value; });
}

void line_sizes(const double* given, Index rows, Index columns, int parts, double* sizes) {
  each("sizing lines", rows + columns, [=] __device__(Index line) {
    double sum = 0, known = 0;
    for (Index k = 0; k < (line < rows ? columns : rows); ++k) {
      const Index i = line < rows ? line * columns + k : k * columns + line - rows;
      const double size = hypot(given[i * parts], parts == 2 ? given[i * parts + 1] : 0);
      if (is_missing(given, i, parts) || (line < rows && size == 0)) continue;
      sum += line < rows ? log(size) : size * size;
      ++known;
    }
    sizes[line] = line < rows ? exp(sum / known) : sqrt(quotient(sum, known));
  });
}

void scale_lines(double* values, Index rows, Index columns, int parts, const double* factors,
                 bool undo) {
  each("scaling lines", rows * columns * parts, [=] __device__(Index i) {
    const double factor = factors[i / parts / columns] * factors[rows + i / parts % columns];
    values[i] = undo ? values[i] / factor : values[i] * factor;
  });
}

}  // namespace lockstep::gpu
