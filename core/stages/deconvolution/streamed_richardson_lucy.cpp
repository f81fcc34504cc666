// Richardson-Lucy in tiles. The estimate stays on the host, with the padding that the PSF reaches,
// and every tile takes each step from the same one. A voxel's step depends only on the pixels that
// its blur falls on, so a tile that sees all those gives it the step of the whole volume.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/array/make.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/deconvolution/blur_model.hpp"
#include "core/stages/deconvolution/measured_psf.hpp"
#include "core/stages/deconvolution/tiles.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/streamed_sum.hpp"

namespace lockstep::deconvolution {
namespace {

/// Boxes along z, y and x: what a backend sees, and the part of that for which it is responsible.
struct Tile {
  Box seen;
  Box own;
};

/// How many voxels a tile sees before and after its own, along z, y and x.
struct Halo {
  Shape before;
  Shape after;
};

Shape lucy_overlap(const BlurLayout& layout) {
  Shape overlap = sides_of(layout.psf);
  for (Index& side : overlap) ++side;
  return overlap;
}

/// The tiles all have one shape, so that they can share the PSF's spectrum.
std::vector<Tile> tiles_of(const StreamedCall& stream, const BlurLayout& layout, const Halo& halo) {
  const Shape lengths = tile_lengths(stream, layout, lucy_overlap(layout));
  std::vector<Tile> tiles(1);
  for (const int axis : {0, 1, 2}) {
    const Index whole = sides_of(layout.image)[axis];
    std::vector<Tile> cut;
    for (const Tile& tile : tiles) {
      for (Range own; own.to < whole;) {
        const Index from = std::clamp<Index>(own.to - halo.before[axis], 0, whole - lengths[axis]);
        const Range seen{from, from + lengths[axis]};
        own = {own.to, seen.to == whole ? whole : seen.to - halo.after[axis]};
        cut.push_back(tile);
        cut.back().seen.push_back(seen);
        cut.back().own.push_back(own);
      }
    }
    tiles = std::move(cut);
  }
  return tiles;
}

/// The sums of some counts and of their squares, and how many are not NaN.
struct CountSums {
  double sum = 0;
  double squares = 0;
  double count = 0;

  void add(const Array& counts) {
    Numbers line(counts.spec().extent(-1));
    for (Index first = 0; first < counts.size(); first += std::ssize(line)) {
      counts.read(first, line);
      for (const double value : line) {
        count += std::isnan(value) ? 0 : 1;
        sum += value > 0 ? value : 0;
        squares += value > 0 ? value * value : 0;
      }
    }
  }
};

/// The arrays in which one volume is solved. Only acceleration uses the last two.
struct HostState {
  Array from;
  Array next;
  Array estimate;
  Array change;
};

template <class T>
class TiledVolume {
 public:
  TiledVolume(StreamedCall& stream, const BlurLayout& layout, Index volume, HostState state)
      : stream_(stream),
        layout_(layout),
        volume_(volume),
        psf_(psf_input(stream, layout, volume)),
        parameters_(tile_parameters(stream, layout)),
        state_(std::move(state)) {
    parameters_.values["acceleration"] = "none";
    cut_into_tiles();
    CountSums all;
    for (const Tile& tile : tiles_) {
      all.add(read(tile.own));
      CountSums seen;
      seen.add(read(tile.seen));
      tile_squares_.push_back(seen.squares);
    }
    squares = all.squares;
    level_ = static_cast<T>(all.sum / std::max(1.0, all.count));
    each([level = level_, from = values(state_.from)](Index i) { from[i] = level; });
    if (!accelerated()) return;
    each([level = level_, estimate = values(state_.estimate), change = values(state_.change)](
             Index i) { std::tie(estimate[i], change[i]) = std::pair(level, T{0}); });
  }

  /// Takes a step, and returns the squared misfit as it began. That is the tiles' mean, in which
  /// the pixels that several of them see count for more.
  double step(Index iteration) {
    parameters_.values["iteration"] = iteration;
    Numbers misfits(tiles_.size());
    stream_.share(std::ssize(tiles_), [&](const StreamWorker& worker, Range share) {
      Handles& fixed = fixed_[&worker - stream_.workers.data()];
      for (Index i = share.from; i < share.to; ++i)
        misfits[i] = std::pow(step_tile(worker, tiles_[i], fixed), 2) * tile_squares_[i];
    });
    if (accelerated()) {
      extrapolate();
    } else {
      std::swap(state_.from, state_.next);
    }
    const double seen = std::accumulate(tile_squares_.begin(), tile_squares_.end(), 0.0);
    return std::accumulate(misfits.begin(), misfits.end(), 0.0) * (seen > 0 ? squares / seen : 0);
  }

  /// Frees what the workers hold for this volume.
  void leave_workers() { std::ranges::fill(fixed_, Handles()); }

  void write() {
    const Array& estimate = accelerated() ? state_.estimate : state_.from;
    for (const Tile& tile : tiles_) {
      Box stored = tile.own;
      for (const int axis : {0, 1, 2})
        stored[axis] = {stored[axis].from + padding_.before[axis],
                        stored[axis].to + padding_.before[axis]};
      Array sharp = crop(estimate, stored);
      const Array counts = convert(read(tile.own), dtype_of<T>());
      std::ranges::transform(counts.values<T>(), sharp.values<T>(), sharp.writable<T>().begin(),
                             [](T count, T value) { return std::isnan(count) ? count : value; });
      const Box box = box_in_volume(stream_.outputs[0], layout_, volume_, tile.own);
      stream_.write(0, box, {crop(stream_.outputs[0], box), sharp.memory()});
      stream_.release();
    }
  }

  double squares = 0;  ///< The squared norm of the volume's counts.

 private:
  static std::span<T> values(Array& array) { return array.writable<T>(); }

  [[nodiscard]] bool accelerated() const {
    return stream_.parameters.choice("acceleration") != "none";
  }

  [[nodiscard]] Array read(const Box& box) const {
    return stream_.read("input", box_in_volume(stream_.outputs[0], layout_, volume_, box));
  }

  template <class Body>
  void each(Body body) const {
    streamed_loop(stream_, state_.from.size(), body);
  }

  /// A PSF with its centre at c reaches c pixels back and the rest of its length on. So the
  /// estimate's padding is that the other way round. Total variation needs one more pixel.
  void cut_into_tiles() {
    const Shape sides = sides_of(layout_.psf);
    Shape centre{sides[0] / 2, sides[1] / 2, sides[2] / 2};
    if (!psf_.empty()) {
      const Numbers psf = cleaned_channel(psf_.at("psf"), layout_.psf, 0, parameters_);
      std::ranges::transform(peak_position(psf, layout_.psf, peak_level), centre.begin(),
                             [](double at) { return static_cast<Index>(at + 0.501); });
      stream_.counts["pedestal"] =
          pedestal_count(std::ssize(psf), std::ranges::min(psf) / std::ranges::max(psf));
    }
    Halo halo;
    for (const int axis : {0, 1, 2}) {
      padding_.before.push_back(sides[axis] - 1 - centre[axis]);
      padding_.after.push_back(centre[axis]);
      halo.before.push_back(padding_.after[axis] + 1);
      halo.after.push_back(padding_.before[axis] + 1);
    }
    tiles_ = tiles_of(stream_, layout_, halo);
  }

  /// For each index of a tile's grid along an axis, that of the host's estimate, or -1 for a voxel
  /// that is not `wanted`. The padding before the tile is at the end of its grid.
  [[nodiscard]] Shape stored_indices(const Tile& tile, int axis, Index length, Range wanted) const {
    const Index before = padding_.before[axis];
    Shape indices(length);
    for (Index i = 0; i < length; ++i) {
      const Index at = tile.seen[axis].from + (i < length - before ? i : i - length);
      indices[i] = at >= wanted.from && at < wanted.to ? at + before : -1;
    }
    return indices;
  }

  /// Visits the voxels of a box, in lines of a tile's grid, with their places in the host's arrays.
  /// The box takes in the padding where it ends with the volume, or at `all_ends`.
  template <class Visit>
  [[nodiscard]] StreamWorker::LineVisitor lines_of(const Tile& tile, const Box& box, bool all_ends,
                                                   Visit visit) const {
    const Shape whole = sides_of(layout_.image);
    const Shape grid = sides_of(padded_grid(
        {1, tile.seen[0].size(), tile.seen[1].size(), tile.seen[2].size()}, layout_.psf));
    std::array<Shape, 3> stored;
    for (const int axis : {0, 1, 2}) {
      Range wanted = box[axis];
      if (all_ends || wanted.from == 0) wanted.from -= padding_.before[axis];
      if (all_ends || wanted.to == whole[axis]) wanted.to += padding_.after[axis];
      stored[axis] = stored_indices(tile, axis, grid[axis], wanted);
    }
    return [=, shape = state_.from.spec().shape()](Index line, std::byte* bytes) {
      const Index z = stored[0][line / grid[1]];
      const Index y = stored[1][line % grid[1]];
      for (Index i = 0; i < grid[2]; ++i) {
        const Index x = stored[2][i];
        visit(reinterpret_cast<T*>(bytes)[i],
              std::min({z, y, x}) < 0 ? -1 : (z * shape[1] + y) * shape[2] + x);
      }
    };
  }

  /// Returns the tile's residual. `fixed` keeps what is the same for all tiles and steps.
  double step_tile(const StreamWorker& worker, const Tile& tile, Handles& fixed) {
    const Handle counts = worker.backend.put(read(tile.seen));
    if (fixed.empty()) fixed = start_on(worker, counts);
    Handles inputs = fixed;
    inputs["input"] = counts;
    const StageDeclaration& step = phase_of(stream_.stage, Phase::step);
    const Volumes grid = padded_grid(images::volumes_of(counts->spec, parameters_), layout_.psf);
    inputs["estimate"] = worker.put(
        images::resized(counts->spec, grid).as(dtype_of<T>()),
        lines_of(tile, tile.seen, true, [this, from = values(state_.from)](T& voxel, Index at) {
          voxel = at < 0 ? level_ : from[at];
        }));
    stream_.release();
    const std::vector<Handle> outputs = stream_.run(worker, step, inputs, parameters_);
    worker.get(outputs.front(),
               lines_of(tile, tile.own, false, [next = values(state_.next)](T& voxel, Index at) {
                 if (at >= 0) next[at] = voxel;
               }));
    stream_.release();
    return worker.backend.get(outputs.back()).at(0);
  }

  Handles start_on(const StreamWorker& worker, const Handle& counts) const {
    const StageDeclaration& start = phase_of(stream_.stage, Phase::start);
    Handles all{{"input", counts}};
    for (const auto& [port, array] : psf_) all[port] = worker.backend.put(array);
    for (std::size_t i = 0; const Handle& part : stream_.run(worker, start, all, parameters_))
      all[start.outputs[i++].name] = part;
    all["level"] =
        worker.backend.put(array_from(all["level"]->spec, [&](Index) { return level_; }));
    all.erase("input");
    all.erase("estimate");
    return all;
  }

  /// Biggs and Andrews's step, whose inner products are those of the whole volume.
  void extrapolate() {
    const std::span<T> from = values(state_.from);
    const std::span<T> next = values(state_.next);
    const std::span<T> estimate = values(state_.estimate);
    const std::span<T> change = values(state_.change);
    const auto product = [&](auto other) {
      return streamed_sum(stream_, std::ssize(from),
                          [&](Index i) { return static_cast<double>(change[i]) * other(i); });
    };
    const double earlier = product([&](Index i) { return change[i]; });
    const double agreement = product([&](Index i) { return next[i] - from[i]; });
    const auto factor = static_cast<T>(earlier > 0 ? std::clamp(agreement / earlier, 0.0, 1.0) : 0);
    each([=](Index i) {
      change[i] = next[i] - from[i];
      from[i] = std::max(next[i] + factor * (next[i] - estimate[i]),
                         static_cast<T>(least_extrapolated) * next[i]);
      estimate[i] = next[i];
    });
  }

  StreamedCall& stream_;
  const BlurLayout& layout_;
  Index volume_;
  Arrays psf_;
  Parameters parameters_;
  HostState state_;
  Halo padding_;
  std::vector<Tile> tiles_;
  Numbers tile_squares_;
  T level_ = 0;
  std::vector<Handles> fixed_ = std::vector<Handles>(stream_.workers.size());
};

HostState allocate_state(const StreamedCall& stream, const BlurLayout& layout, DType type) {
  Shape shape = sides_of(layout.image);
  for (const int axis : {0, 1, 2}) shape[axis] += sides_of(layout.psf)[axis] - 1;
  const ArraySpec spec = image_spec(shape, type);
  if (stream.parameters.choice("acceleration") == "none")
    return {stream.allocate(spec), stream.allocate(spec)};
  return {stream.allocate(spec), stream.allocate(spec), stream.allocate(spec),
          stream.allocate(spec)};
}

/// Volumes are solved one after the other in the same arrays, unless their joint residual decides
/// when to stop.
template <class T>
void solve_in_tiles(StreamedCall& stream) {
  const BlurLayout layout = layout_of(stream.inputs, stream.parameters);
  const Index together = stream.parameters.real("stop_at") > 0 ? layout.image.count : 1;
  std::vector<HostState> states(together);
  for (HostState& state : states) state = allocate_state(stream, layout, dtype_of<T>());
  Numbers misfits(stream.parameters.integer("iterations"));
  double squares = 0;
  for (Index first = 0; first < layout.image.count; first += together) {
    std::vector<TiledVolume<T>> volumes;
    volumes.reserve(together);
    for (Index i = 0; i < together; ++i)
      squares += volumes.emplace_back(stream, layout, first + i, states[i]).squares;
    const Monitor monitor = stream.monitor.part(
        static_cast<double>(first) / static_cast<double>(together),
        static_cast<double>(layout.image.count) / static_cast<double>(together));
    // Each round's residuals take in the volumes before it, so the last round writes those of all.
    stream.iterate(monitor, [&](Index iteration) {
      for (TiledVolume<T>& volume : volumes) {
        misfits[iteration - 1] += volume.step(iteration);
        if (together > 1) volume.leave_workers();
      }
      return squares > 0 ? std::sqrt(misfits[iteration - 1] / squares) : 0;
    });
    for (TiledVolume<T>& volume : volumes) volume.write();
  }
}

}  // namespace

std::optional<Streaming> streamed_richardson_lucy(const BlurLayout& layout,
                                                  const Parameters& parameters) {
  if (parameters.choice("border") == "periodic") return std::nullopt;
  return Streaming{least_tile_room(layout, lucy_overlap(layout)), [](StreamedCall& stream) {
                     with_real_type(storage_of(stream.precision),
                                    [&]<class T>(T) { solve_in_tiles<T>(stream); });
                   }};
}

}  // namespace lockstep::deconvolution
