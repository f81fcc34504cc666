#include "gpu/stages/primitives/stages.hpp"

#include <algorithm>
#include <cmath>

#include "core/stages/primitives/stages.hpp"
#include "gpu/stages/primitives/kernels.hpp"

namespace lockstep::gpu {
namespace {

Operation operation_of(const Task& task) {
  const std::map<std::string, Operation> operations{
      {"add", Operation::add},           {"sum", Operation::add},
      {"mean", Operation::add},          {"subtract", Operation::subtract},
      {"multiply", Operation::multiply}, {"divide", Operation::divide},
      {"min", Operation::min},           {"max", Operation::max}};
  return operations.at(task.parameters().choice("op"));
}

LineSet lines_of(const Task& task) {
  const auto [outer, length, inner] = primitives::lines_of(task.spec(), task.parameters());
  return {outer, length, inner};
}

/// Calls `work` on runs of `count` items that take about a second each, with progress between.
template <class Work>
void in_batches(const Task& task, Index count, Index products_per_item, Work work) {
  const Index step = std::max<Index>(1024, (Index{1} << 38) / products_per_item);
  for (Index first = 0; first < count; first += step) {
    if (first > 0) task.progress(first, count);
    work(first, std::min(step, count - first));
  }
}

void reorder_axes(Task& task) {
  transpose_input(task, primitives::axis_order(task.spec(), task.parameters()));
}

void reduce(Task& task) {
  const LineSet lines = lines_of(task);
  const Index divisor = task.parameters().choice("op") == "mean" ? lines.length : 1;
  with_precision(task, [&]<class T>(T) {
    reduce_lines(task.input<T>(), task.output<T>(), lines, operation_of(task),
                 static_cast<T>(divisor));
  });
}

void scan(Task& task) {
  with_precision(task, [&]<class T>(T) {
    scan_lines(task.input<T>(), task.output<T>(), lines_of(task), operation_of(task),
               task.parameters().choice("mode") == "inclusive");
  });
}

void histogram(Task& task) {
  const Index count = task.parameters().integer("bins");
  const double low = task.parameters().real("low");
  const double high = task.parameters().real("high");
  count_values(task.input_as("input", task.spec().dtype), task.spec().dtype, task.spec().size(),
               {count, low, high, static_cast<double>(count) / (high - low)},
               static_cast<Tally*>(task.output_memory()));
}

void matmul(Task& task) {
  const primitives::Product product = primitives::product_of(task.spec(), task.spec("right"));
  const Matrices size{product.batch, product.rows, product.depth, product.columns,
                      product.one_right ? 0 : product.depth * product.columns};
  with_precision(task, [&]<class T>(T) {
    const T* left = task.input<T>();
    const T* right = task.input<T>("right");
    in_batches(task, product_tiles(size), 256 * size.depth, [&](Index first, Index count) {
      multiply(left, right, task.output<T>(), size, first, count);
    });
  });
}

void arithmetic(Task& task) {
  const DType type = task.call().outputs.front().dtype;
  const double value = task.parameters().has("value") ? task.parameters().real("value") : 1;
  const bool array = task.has("other");
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<T> number(std::vector<T>{static_cast<T>(value), 0});
    combine(static_cast<const T*>(task.input_as("input", type)),
            array ? static_cast<const T*>(task.input_as("other", type)) : number.data(),
            task.output<T>(), task.spec().size(), array ? task.spec("other").size() : 1,
            operation_of(task), is_complex(type));
  });
}

void convolve(Task& task) {
  const primitives::Planes image = primitives::planes_of(task.spec());
  const primitives::Planes window = primitives::planes_of(task.spec("weights"));
  const Convolution shape{image.height,
                          image.width,
                          window.height,
                          window.width,
                          task.parameters().choice("mode") == "convolution" ? -1 : 1,
                          filters::border_named(task.parameters().choice("border"))};
  with_precision(task, [&]<class T>(T) {
    const T* in = task.input<T>();
    const T* weights = task.input<T>("weights");
    in_batches(task, task.spec().size(), window.height * window.width,
               [&](Index first, Index count) {
                 convolve_pixels(in, weights, task.output<T>(), shape, first, count);
               });
  });
}

void fft2(Task& task) {
  const ArraySpec& spec = task.call().outputs.front();
  const primitives::Planes planes = primitives::planes_of(spec);
  const bool inverse = task.parameters().choice("direction") == "inverse";
  const std::string norm = task.parameters().choice("norm");
  const auto pixels = static_cast<double>(planes.height * planes.width);
  double divisor = norm == "backward" && inverse ? pixels : 1;
  if (norm == "ortho") divisor = std::sqrt(pixels);
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<T> unscaled(divisor == 1 ? 1 : 2 * spec.size());
    T* spectrum = divisor == 1 ? task.output<T>() : unscaled.data();
    task.plans().transform(spec.dtype, {planes.count, 1, planes.height, planes.width},
                           task.input_as("input", spec.dtype), spectrum, inverse);
    if (divisor == 1) return;
    const DeviceBuffer<T> number(std::vector<T>{static_cast<T>(divisor)});
    combine(spectrum, number.data(), task.output<T>(), 2 * spec.size(), 1, Operation::divide,
            false);
  });
}

}  // namespace

void transpose_input(Task& task, const std::vector<int>& order) {
  const ArraySpec result = transpose(task.spec(), order);
  std::vector<Stride> axes(order.size());
  for (int axis = 0; axis < result.rank(); ++axis) {
    axes[axis] = {result.extent(axis), task.spec().stride(order[axis]), result.stride(axis)};
  }
  reorder(task.input_as("input", result.dtype), task.output_memory(), size_of(result.dtype), axes);
}

std::vector<Implementation> primitive_stages() {
  return {{"transpose", reorder_axes}, {"reduce", reduce}, {"scan", scan},
          {"histogram", histogram},    {"matmul", matmul}, {"arithmetic", arithmetic},
          {"convolve", convolve},      {"fft2", fft2}};
}

}  // namespace lockstep::gpu
