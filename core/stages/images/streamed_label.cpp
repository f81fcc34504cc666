#include "core/stages/images/streamed_label.hpp"

#include <numeric>

#include "core/array/make.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/stream.hpp"

namespace lockstep::images {
namespace {

/// An element's input, its label, the backend's scratch and the host's mapped pages.
constexpr Index label_bytes = 32;

using Label = std::int32_t;

/// Each label links to a lesser one of its component, or to itself if it is the least.
Label least_label(std::span<Label> links, Label label) {
  while (links[label] != label) label = links[label] = links[links[label]];
  return label;
}

/// Joins a layer of `height` lines, which begins at `own`, to the layer before it.
void join_layers(const Label* own, Index height, Index width, Index reach, std::span<Label> links) {
  const Label* before = own - height * width;
  for (Index i = 0; i < height * width; ++i) {
    if (own[i] == 0) continue;
    const Index y = i / width;
    const Index x = i % width;
    for (Index v = std::max<Index>(0, y - reach); v <= std::min(height - 1, y + reach); ++v) {
      for (Index u = std::max<Index>(0, x - reach); u <= std::min(width - 1, x + reach); ++u) {
        if (before[v * width + u] == 0) continue;
        const Label a = least_label(links, own[i]);
        const Label b = least_label(links, before[v * width + u]);
        links[std::max(a, b)] = std::min(a, b);
      }
    }
  }
}

/// The parts follow each other in memory and each continues the numbering, so a component's least
/// label is that of its first element, and the least labels are in the order of the final ones.
void stream_label(StreamedCall& stream) {
  const ArraySpec& spec = stream.inputs.at("input");
  const Volumes shape = volumes_of(spec, stream.parameters);
  Parameters parameters = stream.parameters;
  parameters.values["dimensions"] = Index{shape.dimensions};
  const std::vector<Box> boxes = stream.parts_of(spec, label_bytes);
  Array provisional = stream.allocate(spec.as(DType::int32));
  const std::span<Label> labels = provisional.writable<Label>();
  Label used = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    stream.report(i, 2 * boxes.size());
    const std::vector<Array> part =
        stream.run(stream.stage, {{"input", stream.read("input", boxes[i])}}, parameters);
    std::ranges::transform(part[0].values<Label>(), &labels[offset_of(spec, boxes[i])],
                           [=](Label label) { return label == 0 ? 0 : label + used; });
    used += static_cast<Label>(part[1].at(0));
    stream.release();
  }

  Array table = stream.allocate({DType::int32, unnamed_axes({Index{used} + 1})});
  const std::span<Label> links = table.writable<Label>();
  const auto each_link = [&](auto visit) {
    const Index batch = stream.host_room / label_bytes;
    for (Index label = 1; label <= used; ++label) {
      visit(static_cast<Label>(label));
      if (label % batch == 0) stream.release();
    }
  };
  each_link([&](Label label) { links[label] = label; });
  for (const Box& box : boxes) {
    const Index first = offset_of(spec, box);
    if (first % shape.voxels() == 0) continue;
    stream.monitor.check();
    join_layers(&labels[first], shape.dimensions == 3 ? shape.height : 1, shape.width,
                stream.parameters.choice("connectivity") == "full" ? 1 : 0, links);
    stream.release();
  }
  Label count = 0;
  each_link(
      [&](Label label) { links[label] = links[label] == label ? ++count : links[links[label]]; });

  for (std::size_t i = 0; i < boxes.size(); ++i) {
    stream.report(boxes.size() + i, 2 * boxes.size());
    Array part(crop(stream.outputs[0], boxes[i]));
    std::ranges::transform(labels.subspan(offset_of(spec, boxes[i]), part.size()),
                           part.writable<Label>().begin(),
                           [&](Label label) { return links[label]; });
    stream.write(0, boxes[i], part);
    stream.release();
  }
  stream.write(1, {}, array_from(stream.outputs[1], [=](Index) { return count; }));
}

}  // namespace

Streaming streamed_label(const Volumes& shape) {
  return {label_bytes * shape.width * (shape.dimensions == 3 ? shape.height : 1), stream_label};
}

}  // namespace lockstep::images
