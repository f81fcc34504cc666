#include "gpu/base/each.cuh"
#include "gpu/stages/linalg/complete_matrix.hpp"

namespace lockstep::gpu {
namespace {

__device__ bool is_missing(const double* given, Index i, int parts) {
  return isnan(given[parts * i]) || isnan(given[parts * i + parts - 1]);
}

}  // namespace

void fill_missing(const double* given, const double* guess, Index count, int parts, double* out) {
  tabulate("filling in", out, count * parts, [=] __device__(Index i) {
    return is_missing(given, i >> (parts - 1), parts) ? guess[i] : given[i];
  });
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
