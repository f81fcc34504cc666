#include "cpu_reference/stages/filters/morphology.hpp"

#include <algorithm>
#include <memory>

#include "cpu_reference/order.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/images/volumes.hpp"

namespace lockstep::cpu {
namespace {

/// A row of the window, which reaches `reach` to either side.
struct Chord {
  Index dz;
  Index dy;
  Index reach;
};

/// The part of the window that matters. Whatever the border, a value that lies further along an
/// axis than its length is also found nearer.
Radii radii_of(const HostTask& task) {
  const Index radius = task.parameters().integer("size") / 2;
  const Volumes shape = volumes_of(task);
  return {std::min(shape.along_z(radius), shape.depth), std::min(radius, shape.height),
          std::min(radius, shape.width)};
}

/// The window's rows, the widest first.
std::vector<Chord> chords_of(const HostTask& task) {
  const Index radius = task.parameters().integer("size") / 2;
  const Radii radii = radii_of(task);
  const bool box = task.parameters().choice("shape") == "box";
  std::vector<Chord> chords;
  for (Index dz = -radii.z; dz <= radii.z; ++dz) {
    for (Index dy = -radii.y; dy <= radii.y; ++dy) {
      const Index left = radius * radius - dz * dz - dy * dy;
      if (!box && left < 0) continue;
      chords.push_back(
          {dz, dy, box ? radii.x : std::min(radii.x, static_cast<Index>(std::sqrt(left)))});
    }
  }
  std::ranges::sort(chords, std::greater(), &Chord::reach);
  return chords;
}

template <class K>
LOCKSTEP_VECTORISED void take_least(K* least, const K* other, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) least[i] = other[i] < least[i] ? other[i] : least[i];
}

/// Horner's scheme: the least of the wider chords is spread sideways by as much as the next one is
/// narrower, and so in the end each is spread by its own reach.
template <class K>
void erode_row(const RowBand<K>& band, Index y, const std::vector<Chord>& chords,
               std::vector<K>& least) {
  Index reach = band.radius;  // least[i] is for column i - reach.
  const auto narrow_to = [&](Index next) {
    for (Index covered = 1, wanted = 2 * (reach - next) + 1; covered < wanted;) {
      const Index shift = std::min(covered, wanted - covered);
      covered += shift;
      take_least(least.data(), least.data() + shift, band.width + 2 * reach + 1 - covered);
    }
    reach = next;
  };
  const K* widest = band.row(chords[0].dz, y + chords[0].dy);
  least.assign(widest - reach, widest + band.width + reach);
  for (const Chord& chord : std::span(chords).subspan(1)) {
    narrow_to(chord.reach);
    take_least(least.data(), band.row(chord.dz, y + chord.dy) - reach, band.width + 2 * reach);
  }
  narrow_to(0);
}

/// A dilation is an erosion of the complemented keys.
template <class T>
void take_extremes(const HostTask& task, std::span<const T> in, std::span<T> out, bool dilate,
                   const Monitor& monitor) {
  const std::vector<Chord> chords = chords_of(task);
  const OrderKey<T> flip = dilate ? -1 : 0;
  each_band(
      in, volumes_of(task), radii_of(task), border_of(task), monitor,
      [flip](T value) { return key_of(value) ^ flip; },
      [&](const RowBand<OrderKey<T>>& band) {
        std::vector<OrderKey<T>> least;
        for (Index y = 0; y < band.rows; ++y) {
          erode_row(band, y, chords, least);
          std::transform(least.begin(), least.begin() + band.width,
                         &out[band.first + y * band.width],
                         [flip](OrderKey<T> key) { return value_of<T>(key ^ flip); });
        }
      });
}

template <class T>
void apply_shape(HostTask& task, const std::string& op) {
  const auto in = task.input().values<T>();
  const auto out = task.outputs[0].writable<T>();
  const bool dilate_first = op == "dilate" || op == "close";
  if (op == "erode" || op == "dilate")
    return take_extremes(task, in, out, dilate_first, task.monitor);
  const auto memory = std::make_unique_for_overwrite<T[]>(in.size());
  const std::span<T> between(memory.get(), in.size());
  take_extremes(task, in, between, dilate_first, task.monitor.part(0, 2));
  take_extremes<T>(task, between, out, !dilate_first, task.monitor.part(1, 2));
}

}  // namespace

void apply_morphology(HostTask& task, const std::string& op) {
  with_real_type(task.input().spec().dtype, [&]<class T>(T) { apply_shape<T>(task, op); });
}

void morphology(HostTask& task) { apply_morphology(task, task.parameters().choice("op")); }

}  // namespace lockstep::cpu
