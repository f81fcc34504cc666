#include "core/stages/ct/tiled_projector.hpp"

#include <algorithm>
#include <numeric>

#include "core/array/make.hpp"
#include "core/base/parallel.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/volume_level.hpp"

namespace lockstep::ct {
namespace {

/// The greatest number from 1 to `most` that `fits`, or 1.
Index greatest_fitting(Index most, const std::function<bool(Index)>& fits) {
  Index low = 1;
  while (low < most) {
    const Index tried = std::midpoint(most, low);
    if (fits(tried)) {
      low = tried;
    } else {
      most = tried - 1;
    }
  }
  return low;
}

Index parts_needed(Index count, Index each) { return (count + each - 1) / each; }

Range hull_of(Range a, Range b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.from, b.from), std::max(a.to, b.to)};
}

bool has_row(Range band, Index row) { return row >= band.from && row < band.to; }

}  // namespace

/// The adjoint holds a slab's sum, a tile's share of it, the next sum and the slab before. Either
/// direction holds two tiles, and the rest is the backend's scratch and the host's mapped pages.
Index tile_room(Index voxels, Index rays) {
  return 4 * (6 * voxels + 5 * rays) + adjoint_scratch({.axes = {{"ray", rays}}}).shared;
}

TiledProjector::TiledProjector(const StreamedCall& stream)
    : stream_(stream),
      volume_(solved_volume(stream.inputs, stream.parameters).as(storage_of(stream.precision))) {
  if (stream.inputs.contains("vectors"))
    vectors_ = values_of(stream.read("vectors", whole_box(stream.inputs.at("vectors"))));
  geometry_ = projection_geometry(stream.inputs.at("input"), volume_, stream.parameters, vectors_);
  choose_sizes();
}

/// A cone's bands overlap less the thicker its slabs are, so those get most of the room.
void TiledProjector::choose_sizes() {
  const Index slice = geometry_.height * geometry_.width;
  const Index frame = geometry_.rows * geometry_.columns;
  const Index sinogram = geometry_.rays() / geometry_.rows;
  const bool on_gpus = std::ranges::all_of(stream_.workers, &StreamWorker::upload);
  const auto fits = [&](Index slices, Index rays) {
    // A GPU's forward pass holds the next slab, and this one with a turned copy of twice its size.
    if (on_gpus) return 16 * ((slices + 2) * slice + rays) <= stream_.room;
    return tile_room(slices * slice, rays) + stream_.thread_scratch(slices) <= stream_.room;
  };
  const Index share = parts_needed(geometry_.depth, std::ssize(stream_.workers));
  Index thickest = greatest_fitting(share, [&](Index n) {
    return fits(n, geometry_.planar ? n * sinogram : std::max(frame, n * slice / 3));
  });
  // The backends take slices in groups of 8, and a GPU those of a cone by 64. Slabs are as even as
  // whole groups allow.
  const Index group = on_gpus && !geometry_.planar && thickest >= 64 && thickest < share ? 64 : 8;
  if (group > 8) thickest -= thickest % group;
  const Index even = parts_needed(geometry_.depth, parts_needed(geometry_.depth, thickest));
  const Index thickness = std::min(thickest, parts_needed(even, group) * group);
  for (Index from = 0; from < geometry_.depth; from += thickness)
    slabs_.push_back({from, std::min(geometry_.depth, from + thickness)});
  // Transfers overlap kernels only if there are several tiles.
  const Index enough = std::max({geometry_.rays() / 16, frame, Index{1} << 22});
  tile_rays_ = greatest_fitting(geometry_.planar ? geometry_.rays() : enough,
                                [&](Index rays) { return fits(thickness, rays); });
}

std::vector<TiledProjector::ViewRun> TiledProjector::runs_of(Views views) const {
  const Index all = std::ssize(geometry_.views);
  const Index longest = parts_needed(parts_needed(all - views.first, views.stride),
                                     geometry_.planar ? 1 : std::ssize(stream_.workers));
  std::vector<ViewRun> runs;
  for (Index view = views.first; view < all; view += views.stride) {
    std::vector<Range> own;
    own.reserve(slabs_.size());
    for (const Range& slices : slabs_)
      own.push_back(rows_meeting(geometry_, geometry_.views[view], slices));
    std::vector<Range> joined = own;
    if (!runs.empty()) std::ranges::transform(own, runs.back().bands, joined.begin(), hull_of);
    const Index count = runs.empty() ? 1 : std::ssize(runs.back().views) + 1;
    const Index rows = std::ranges::max(joined, {}, &Range::size).size();
    if (runs.empty() || count > longest || count * rows * geometry_.columns > tile_rays_) {
      runs.push_back({{view}, own});
    } else {
      runs.back().views.push_back(view);
      runs.back().bands = joined;
    }
  }
  return runs;
}

std::vector<TiledProjector::Tile> TiledProjector::tiles_of(std::span<const ViewRun> runs,
                                                           Range slabs) {
  std::vector<Tile> tiles;
  for (Index slab = slabs.from; slab < slabs.to; ++slab) {
    for (const ViewRun& run : runs) {
      if (run.bands[slab].size() > 0) tiles.push_back({&run, slab});
    }
  }
  return tiles;
}

Index TiledProjector::first_ray(const Tile& tile, Index line) const {
  const Range band = tile.run->bands[tile.slab];
  return (tile.run->views[line / band.size()] * geometry_.rows + band.from + line % band.size()) *
         geometry_.columns;
}

ArraySpec TiledProjector::scan_part(const Shape& views, Range rows) const {
  const ArraySpec& whole = stream_.inputs.at("input");
  ArraySpec part = resampled(whole, 1, {static_cast<double>(rows.from), 1, rows.size()});
  part.axes[0].size = std::ssize(views);
  part.attributes.erase(attribute::views_before);
  const Numbers& all = whole.attributes[attribute::angles];
  Numbers angles;
  for (std::size_t i = 0; !all.empty() && i < views.size(); ++i) angles.push_back(all[views[i]]);
  part.attributes.set(attribute::angles, angles);
  return part.as(volume_.dtype);
}

Handles TiledProjector::vectors_part(const StreamWorker& worker, const Shape& views,
                                     Range rows) const {
  if (vectors_.empty()) return {};
  // The vectors give the detector's middle, which moves to that of the band.
  const double shift = static_cast<double>(rows.from + rows.to - geometry_.rows) / 2;
  const auto fill = [&](Index line, std::byte* bytes) {
    auto* numbers = reinterpret_cast<double*>(bytes);
    std::copy_n(&vectors_[12 * views[line]], 12, numbers);
    for (int i = 0; i < 3; ++i) numbers[3 + i] += shift * numbers[9 + i];
  };
  return {{"vectors", worker.put({DType::float64, unnamed_axes({std::ssize(views), 12})}, fill)}};
}

ArraySpec TiledProjector::volume_part(Range slices) const {
  ArraySpec part = volume_;
  part.axes[0].size = slices.size();
  return part;
}

Parameters TiledProjector::parameters_for(const StageDeclaration& stage, Range slices) const {
  ParameterValues all = stream_.parameters.values;
  all["margin"] = "none";
  all["projector"] = geometry_.band_limited ? "fourier" : "joseph";
  all["size"] = geometry_.width;
  all["voxel"] = geometry_.voxel;
  if (!geometry_.planar) {
    const double shift = static_cast<double>(slices.from + slices.to - geometry_.depth) / 2;
    all["slices"] = slices.size();
    all["z"] = volume_level(stream_.inputs.at("input"), stream_.parameters, !vectors_.empty()) +
               shift * geometry_.voxel;
  }
  std::erase_if(all, [&](const auto& one) { return !find_named(stage.parameters, one.first); });
  // A choice that the solver makes for the whole problem must not be left to each tile.
  for (const auto& [name, value] : all) find_named(stage.parameters, name)->check(value);
  return {all};
}

template <class T>
double TiledProjector::forward(Views views, const Fill<T>& volume, T* sums,
                               const Take<T>& take) const {
  const StageDeclaration& project = find_stage("project");
  const std::vector<ViewRun> runs = runs_of(views);
  const Index columns = geometry_.columns;
  std::vector<double> terms(geometry_.rays() / columns);
  const auto is_met = [](std::span<const Range> bands, Index row) {
    return std::ranges::any_of(bands, [=](Range band) { return has_row(band, row); });
  };
  // No two workers may add to one ray, so they share the views unless each slab has its own rows.
  const Index shared = geometry_.planar ? std::ssize(slabs_) : std::ssize(runs);
  stream_.share(shared, [&](const StreamWorker& worker, Range own) {
    const std::vector<Tile> tiles =
        geometry_.planar
            ? tiles_of(runs, own)
            : tiles_of(std::span(runs).subspan(own.from, own.size()), {0, std::ssize(slabs_)});
    Handle slab;
    const auto send = [&](Index i) {
      const auto& [run, index] = tiles[i];
      if (i == 0 || index != tiles[i - 1].slab) {
        slab.reset();
        const Index first_line = slabs_[index].from * geometry_.height;
        slab = worker.put(volume_part(slabs_[index]), [&](Index line, std::byte* bytes) {
          volume((first_line + line) * geometry_.width, reinterpret_cast<T*>(bytes));
        });
        stream_.release();
      }
      Handles inputs = vectors_part(worker, run->views, run->bands[index]);
      inputs["input"] = slab;
      inputs["scan"] = worker.blank(scan_part(run->views, run->bands[index]));
      return inputs;
    };
    const auto compute = [&](Index i, const Handles& inputs) {
      return stream_.run(worker, project, inputs,
                         parameters_for(project, slabs_[tiles[i].slab]))[0];
    };
    const auto add = [&](Index i, const Handle& rays) {
      const Tile& tile = tiles[i];
      const std::span<const Range> bands = tile.run->bands;
      worker.get(rays, [&](Index line, std::byte* bytes) {
        const Index first = first_ray(tile, line);
        const Index row = first / columns % geometry_.rows;
        T* values = reinterpret_cast<T*>(bytes);
        if (is_met(bands.first(tile.slab), row)) {
          std::transform(values, values + columns, sums + first, sums + first, std::plus());
          values = sums + first;
        }
        if (!is_met(bands.subspan(tile.slab + 1), row)) {
          terms[first / columns] = take(first, values);
        } else if (values != sums + first) {
          std::copy_n(values, columns, sums + first);
        }
      });
      stream_.release();
    };
    worker.overlap(std::ssize(tiles), send, compute, add);
  });
  const std::vector<T> zeros(columns);
  for (const ViewRun& run : runs) {
    Shape missed;
    for (Index row = 0; row < geometry_.rows; ++row) {
      if (!is_met(run.bands, row)) missed.push_back(row);
    }
    for (std::size_t i = 0; !missed.empty() && i < run.views.size(); ++i) {
      parallel_for(std::ssize(missed), {}, [&](Index k) {
        const Index line = run.views[i] * geometry_.rows + missed[k];
        terms[line] = take(line * columns, zeros.data());
      });
      stream_.release();
    }
  }
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

template <class T>
double TiledProjector::adjoint(Views views, const Fill<T>& scan, const Take<T>& take) const {
  const StageDeclaration& project_adjoint = find_stage("project_adjoint");
  const StageDeclaration& arithmetic = find_stage("arithmetic");
  const std::vector<ViewRun> runs = runs_of(views);
  std::vector<double> terms(geometry_.depth * geometry_.height);
  const auto take_line = [&](Index slab, Index line, const T* values) {
    line += slabs_[slab].from * geometry_.height;
    terms[line] = take(line * geometry_.width, values);
  };
  stream_.share(std::ssize(slabs_), [&](const StreamWorker& worker, Range own) {
    const std::vector<Tile> tiles = tiles_of(runs, own);
    const auto send = [&](Index i) {
      const Tile& tile = tiles[i];
      const Range band = tile.run->bands[tile.slab];
      Handles inputs = vectors_part(worker, tile.run->views, band);
      inputs["input"] =
          worker.put(scan_part(tile.run->views, band), [&](Index line, std::byte* bytes) {
            scan(first_ray(tile, line), reinterpret_cast<T*>(bytes));
          });
      stream_.release();
      return inputs;
    };
    Handle sum;
    const auto compute = [&](Index i, const Handles& inputs) {
      const Index slab = tiles[i].slab;
      const Handle part = stream_.run(worker, project_adjoint, inputs,
                                      parameters_for(project_adjoint, slabs_[slab]))[0];
      sum = sum ? stream_.run(worker, arithmetic, {{"input", sum}, {"other", part}},
                              {{{"op", "add"}}})[0]
                : part;
      const bool complete = i + 1 == std::ssize(tiles) || tiles[i + 1].slab != slab;
      return complete ? std::exchange(sum, nullptr) : nullptr;
    };
    worker.overlap(std::ssize(tiles), send, compute, [&](Index i, const Handle& voxels) {
      worker.get(voxels, [&](Index line, std::byte* bytes) {
        take_line(tiles[i].slab, line, reinterpret_cast<const T*>(bytes));
      });
      stream_.release();
    });
  });
  const std::vector<T> zeros(geometry_.width);
  for (Index slab = 0; slab < std::ssize(slabs_); ++slab) {
    if (!tiles_of(runs, {slab, slab + 1}).empty()) continue;
    parallel_for(slabs_[slab].size() * geometry_.height, {},
                 [&](Index line) { take_line(slab, line, zeros.data()); });
    stream_.release();
  }
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

template double TiledProjector::forward(Views, const Fill<float>&, float*,
                                        const Take<float>&) const;
template double TiledProjector::forward(Views, const Fill<double>&, double*,
                                        const Take<double>&) const;
template double TiledProjector::adjoint(Views, const Fill<float>&, const Take<float>&) const;
template double TiledProjector::adjoint(Views, const Fill<double>&, const Take<double>&) const;

}  // namespace lockstep::ct
