#include "gpu/base/each.cuh"
#include "gpu/stages/mri/coil_mixing.hpp"

namespace lockstep::gpu {
namespace {

constexpr int product_side = 4;

/// A block sums a square of the matrix over every `shares`-th run of vectors. Partial sums are
/// [entry][share], and squares above the diagonal are left at 0.
__global__ void coil_products_kernel(const Complex<float>* values, primitives::AxisLines lines,
                                     unsigned shares, Totals* partials) {
  const auto squares = static_cast<unsigned>(divide_up(lines.length, product_side));
  const Index top = blockIdx.x % (squares * squares) / squares * product_side;
  const Index left = blockIdx.x % squares * product_side;
  const unsigned share = blockIdx.x / (squares * squares);
  if (left > top) return;
  Complex<double> sums[product_side][product_side] = {};
  for (Index i = Index{share} * block_threads + threadIdx.x; i < lines.outer * lines.inner;
       i += Index{shares} * block_threads) {
    const Complex<float>* first = values + i + i / lines.inner * (lines.length - 1) * lines.inner;
    const auto of_coil = [&](Index coil) {
      const Complex<float> value = first[min(coil, lines.length - 1) * lines.inner];
      return Complex<double>{value.re, value.im};
    };
#pragma unroll
    for (int a = 0; a < product_side; ++a) {
#pragma unroll
      for (int b = 0; b < product_side; ++b)
        sums[a][b] += of_coil(top + a) * conj(of_coil(left + b));
    }
  }
#pragma unroll
  for (int n = 0; n < product_side * product_side; ++n) {
    const Index a = top + n / product_side;
    const Index b = left + n % product_side;
    if (a >= lines.length || b >= lines.length) continue;
    const Complex<double> sum = sums[n / product_side][n % product_side];
    store_totals({sum.re, sum.im}, partials + (a * lines.length + b) * shares + share - blockIdx.x);
    __syncthreads();
  }
}

}  // namespace

std::vector<Complex<double>> coil_products(const Complex<float>* values,
                                           primitives::AxisLines lines) {
  const Index coils = lines.length;
  const Index squares = divide_up(coils, product_side);
  const Index shares = std::clamp<Index>(lines.outer * lines.inner / (16 * block_threads), 1,
                                         divide_up(1024, squares * squares));
  const DeviceBuffer<Totals> partials(coils * coils * shares);
  clear(partials.data(), coils * coils * shares * Index{sizeof(Totals)});
  launch({"correlating coils", squares * squares * shares}, coil_products_kernel, values, lines,
         static_cast<unsigned>(shares), partials.data());
  const std::vector<Totals> lower =
      fetch(sum_partials(partials, coils * coils, shares).data(), coils * coils);
  std::vector<Complex<double>> all(coils * coils);
  for (Index a = 0; a < coils; ++a) {
    for (Index b = 0; b <= a; ++b) {
      const Totals& sum = lower[a * coils + b];
      all[a * coils + b] = {sum.first, a == b ? 0 : sum.second};
      all[b * coils + a] = conj(all[a * coils + b]);
    }
  }
  return all;
}

void mix_coils(const Complex<float>* values, primitives::AxisLines lines,
               const std::vector<Complex<double>>& matrix, Complex<float>* out) {
  constexpr int together = 8;
  std::vector<Complex<float>> rounded;
  for (const Complex<double> entry : matrix)
    rounded.push_back({static_cast<float>(entry.re), static_cast<float>(entry.im)});
  const DeviceBuffer factors(rounded);
  const Index rows = std::ssize(matrix) / lines.length;
  each("combining coils", lines.outer * lines.inner,
       [=, factors = factors.data()] __device__(Index i) {
         const Index outer = i / lines.inner;
         const Complex<float>* from = values + i + outer * (lines.length - 1) * lines.inner;
         Complex<float>* to = out + i + outer * (rows - 1) * lines.inner;
         for (Index first = 0; first < rows; first += together) {
           Complex<float> sums[together];
           for (Index coil = 0; coil < lines.length; ++coil) {
             const Complex<float> value = from[coil * lines.inner];
#pragma unroll
             for (int n = 0; n < together; ++n)
               sums[n] += factors[min(first + n, rows - 1) * lines.length + coil] * value;
           }
#pragma unroll
           for (int n = 0; n < together; ++n) {
             if (first + n < rows) to[(first + n) * lines.inner] = sums[n];
           }
         }
       });
}

}  // namespace lockstep::gpu
