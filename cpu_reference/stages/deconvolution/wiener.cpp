#include <numbers>

#include "core/stages/deconvolution/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/operators/convolution.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/deconvolution/psf.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// The input less its background, reflected into the grid's padding.
template <class T>
Vector<T> reflected_input(const HostTask& task, const deconvolution::BlurLayout& layout) {
  const auto in = task.input().values<Stored<T>>();
  const auto background = static_cast<T>(task.parameters().real("background"));
  const Volumes& image = layout.image;
  const Volumes& grid = layout.grid;
  const auto reflect = [](Index position, Index length, Index whole) {
    return source_index(2 * position < length + whole ? position : position - whole, length,
                        Border::reflect);
  };
  Vector<T> padded(grid.size());
  each_voxel(grid, {}, [&](Index i, const VoxelIndex& at) {
    padded[i] = in[offset_of(image, {at.volume, reflect(at.z, image.depth, grid.depth),
                                     reflect(at.y, image.height, grid.height),
                                     reflect(at.x, image.width, grid.width)})] -
                background;
  });
  return padded;
}

/// Multiplies the spectrum by conj(H) / (|H|^2 + balance L^2), where L is the Laplacian's spectrum.
template <class T>
void wiener_filter(HostTask& task) {
  const deconvolution::BlurLayout layout =
      deconvolution::layout_of(specs_of(task.inputs), task.parameters());
  Vector<std::complex<T>> filter = transfer_function<T>(task, layout);
  const Wide<T> balance = task.parameters().real("balance");
  each_voxel(
      layout.grid.times(layout.psfs).half_spectrum(), {}, [&](Index i, const VoxelIndex& at) {
        Wide<T> laplacian = 0;
        for (const AxisView& axis : axes_at(layout.grid, at))
          laplacian +=
              4 * squared(std::sin(std::numbers::pi_v<Wide<T>> * axis.position / axis.length));
        filter[i] /= static_cast<T>(squared(filter[i]) + balance * laplacian * laplacian);
      });
  const auto convolution =
      operators::convolution(std::move(filter), layout.grid, layout.volumes_per_psf, task.monitor);
  write_without_padding(task, layout, convolution.adjoint(reflected_input<T>(task, layout)));
}

}  // namespace

void wiener(HostTask& task) {
  with_precision(task, [&]<class T>(T) { wiener_filter<T>(task); });
}

}  // namespace lockstep::cpu
