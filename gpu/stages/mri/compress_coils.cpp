#include <algorithm>
#include <cmath>
#include <span>

#include "core/stages/mri/coil_mixing.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/mri/coil_mixing.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void compress_coils(Task& task) {
  const std::string basis = task.has("basis") ? "basis" : "input";
  const Index slices = mri::slices_of(task.spec());
  const auto of_one_slice = [&](const ArraySpec& spec) {
    const primitives::AxisLines all = mri::coil_lines(spec);
    return primitives::AxisLines{all.outer / slices, all.length, all.inner};
  };
  const ArraySpec& result = task.call().outputs[0];
  const Index coils = mri::coil_lines(task.spec()).length;
  const Index kept = mri::coil_lines(result).length;
  const Complex64* values = samples_of(task);
  const Complex64* components = task.has("basis") ? samples_of(task, basis) : values;
  for (Index slice = 0; slice < slices; ++slice) {
    const DenseMatrix products{coils, coils, 2};
    copy_to_device(products.data(),
                   coil_products(components + slice * task.spec(basis).size() / slices,
                                 of_one_slice(task.spec(basis)))
                       .data(),
                   products.length() * Index{sizeof(double)});
    const DenseMatrix right = Svd(task, products, Svd::By::qr).factors(kept).second;
    std::vector<Complex<double>> matrix = fetch(as_complex(right.data()), kept * coils);
    for (Index k = 0; k < kept; ++k) {
      const auto row = std::span(matrix).subspan(k * coils, coils);
      const Complex<double> largest =
          std::ranges::max(row, {}, [](Complex<double> entry) { return power(entry); });
      const Complex<double> turn = conj(largest) * quotient(1.0, std::sqrt(power(largest)));
      for (Complex<double>& entry : row) entry = entry * turn;
    }
    mix_coils(values + slice * task.spec().size() / slices, of_one_slice(task.spec()), matrix,
              as_complex(task.output<float>()) + slice * result.size() / slices);
    task.progress(slice + 1, slices);
  }
}

}  // namespace lockstep::gpu
