#include <complex>

#include "core/stages/primitives/stages.hpp"
#include "cpu_reference/fft.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void transform_planes(HostTask& task) {
  using Complex = std::complex<T>;
  const Array input = convert(task.input(), task.outputs[0].spec().dtype);
  const auto in = input.values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const primitives::Planes planes = primitives::planes_of(input.spec());
  const Index height = planes.height;
  const Index width = planes.width;

  // The inverse is the forward transform of the conjugate, conjugated.
  const bool inverse = task.parameters().choice("direction") == "inverse";
  const T sign = inverse ? -1 : 1;
  const std::string norm = task.parameters().choice("norm");
  T divisor =
      norm == "ortho" || (norm == "backward" && inverse) ? static_cast<T>(height * width) : 1;
  if (norm == "ortho") divisor = std::sqrt(divisor);

  std::vector<Complex> rows(input.size());
  const Fft<T> across(width);
  parallel_ranges(planes.count * height, 8, task.monitor.part(0, 2), [&](Range run) {
    for (Index i = run.from * width; i < run.to * width; ++i)
      rows[i] = {in[2 * i], sign * in[2 * i + 1]};
    for (Index row = run.from; row < run.to; ++row)
      across.transform(std::span(rows).subspan(row * width, width));
  });
  const Fft<T> down(height);
  parallel_ranges(planes.count * width, 8, task.monitor.part(1, 2), [&](Range run) {
    std::vector<Complex> line(height);
    for (Index column = run.from; column < run.to; ++column) {
      const Index top = column / width * height * width + column % width;
      for (Index y = 0; y < height; ++y) line[y] = rows[top + y * width];
      down.transform(line);
      for (Index y = 0; y < height; ++y) {
        out[2 * (top + y * width)] = static_cast<Stored<T>>(line[y].real() / divisor);
        out[2 * (top + y * width) + 1] = static_cast<Stored<T>>(sign * line[y].imag() / divisor);
      }
    }
  });
}

}  // namespace

void fft2(HostTask& task) {
  with_precision(task, [&]<class T>(T) { transform_planes<T>(task); });
}

}  // namespace lockstep::cpu
