#include "core/stages/ct/streamed_solvers.hpp"

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/iterative.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/streamed_problem.hpp"

namespace lockstep::ct {
namespace {

double squared_in_double(double value) { return value * value; }

template <class T>
auto reading(std::span<T> values) {
  return [values](Index i) { return values[i]; };
}

template <class T>
auto storing(std::span<T> values) {
  return [values](Index i, T value) { values[i] = value; };
}

template <class T>
double squared_norm_of(const StreamedProblem<T>& problem, std::span<T> values) {
  return problem.sum(std::ssize(values), [=](Index i) { return squared_in_double(values[i]); });
}

/// Stores the length of each ray within the mask, and returns the sum of those.
template <class T>
double measure_rays(const StreamedProblem<T>& problem, std::span<T> lengths) {
  return problem.forward(
      {}, [&](Index i) { return problem.masked(i, 1); }, lengths,
      [=](Index i, T length) { return lengths[i] = length; });
}

/// The steps of SIRT, SART and OSEM, which differ in three rules:
/// - `prepare(x)` is the value that a voxel is projected with;
/// - `compare(i, projected, least)` is what ray i projects back;
/// - `update(x, correction, uncovered)` is a voxel's new value.
template <class T, class Prepare, class Compare, class Update>
void solve_by_subsets(const StreamedCall& stream, StreamedProblem<T>& problem, std::span<T> image,
                      T level, Prepare prepare, Compare compare, Update update) {
  const Index subsets = subsets_of(stream.inputs.at("input"), stream.parameters);
  const auto least = static_cast<T>(least_voxel_weight(problem.projector.geometry()));
  const auto least_length = static_cast<T>(least_ray_weight(problem.projector.geometry()));
  const std::span<T> scan = problem.scan;
  const double scan_norm = squared_norm_of(problem, scan);
  const std::span<T> x = problem.allocate(problem.voxels);
  const std::span<T> coverage = problem.allocate(problem.voxels);
  problem.each(problem.voxels, [&](Index i) { x[i] = problem.first_guess(i, level); });
  problem.iterate([&](Index iteration) {
    double misfit = 0;
    for (const Index subset : subset_order(subsets)) {
      const Views views{subset, subsets};
      if (subsets > 1 || iteration == 1)
        problem.adjoint(views, [](Index) { return T{1}; }, storing(coverage));
      misfit += problem.forward(
          views, [=](Index i) { return prepare(x[i]); }, image,
          [=](Index i, T projected) {
            const T missing = scan[i] - projected;
            image[i] = compare(i, projected, least_length);
            return squared_in_double(missing);
          });
      problem.adjoint(views, reading(image), [=, &problem](Index i, T change) {
        x[i] = problem.constrained(i, update(prepare(x[i]), change / std::max(coverage[i], least),
                                             std::max<T>(0, least - coverage[i]) / least));
      });
    }
    return std::sqrt(share_or_zero(misfit, scan_norm));
  });
  problem.write(x);
}

void stream_sart(StreamedCall& stream) {
  with_streamed_problem(stream, [&]<class T>(StreamedProblem<T>& problem) {
    const auto relaxation = static_cast<T>(stream.parameters.real("relaxation"));
    const std::span<T> image = problem.allocate(problem.rays);
    const std::span<T> lengths = problem.allocate(problem.rays);
    measure_rays(problem, lengths);
    solve_by_subsets(
        stream, problem, image, T{0}, [](T x) { return x; },
        [lengths, scan = problem.scan](Index i, T projected, T least) {
          return (scan[i] - projected) / std::max(lengths[i], least);
        },
        [=](T x, T correction, T /*uncovered*/) { return x + relaxation * correction; });
  });
}

void stream_osem(StreamedCall& stream) {
  with_streamed_problem(stream, [&]<class T>(StreamedProblem<T>& problem) {
    const std::span<T> scan = problem.scan;
    const std::span<T> image = problem.allocate(problem.rays);
    double level = stream.parameters.real("level", 0);
    if (!stream.parameters.has("level") && !problem.has_start()) {
      level =
          share_or_zero(problem.sum(problem.rays, [=](Index i) { return std::max<T>(0, scan[i]); }),
                        measure_rays(problem, image));
    }
    solve_by_subsets(
        stream, problem, image, static_cast<T>(level), [](T x) { return std::max<T>(0, x); },
        [=](Index i, T projected, T /*least*/) -> T {
          const T floor = scan[i] / static_cast<T>(greatest_ratio);
          return scan[i] > 0 ? scan[i] / std::max(projected, floor) : 0;
        },
        [](T x, T correction, T uncovered) { return x * (correction + uncovered); });
  });
}

/// CGLS solves for the departure from the first guess, and its residual takes the scan's place.
void stream_cgls(StreamedCall& stream) {
  with_streamed_problem(stream, [&]<class T>(StreamedProblem<T>& problem) {
    const double penalty = squared_in_double(stream.parameters.real("damping"));
    const std::span<T> residual = problem.scan;
    const std::span<T> image = problem.allocate(problem.rays);
    const std::span<T> x = problem.allocate(problem.voxels);
    const std::span<T> gradient = problem.allocate(problem.voxels);
    const std::span<T> direction = problem.allocate(problem.voxels);
    const auto find_gradient = [&] {
      return problem.adjoint({}, reading(residual), [&](Index i, T value) {
        gradient[i] = problem.masked(i, value) - static_cast<T>(penalty) * x[i];
        return squared_in_double(gradient[i]);
      });
    };
    problem.forward(
        {}, [&](Index i) { return problem.first_guess(i, 0); }, image,
        [=](Index i, T projected) { residual[i] -= projected; });
    const double first_squares = find_gradient();
    double squares = first_squares;
    T persistence = 0;
    problem.iterate([&](Index /*iteration*/) {
      const double slope = problem.sum(problem.voxels, [=](Index i) {
        direction[i] = gradient[i] + persistence * direction[i];
        return static_cast<double>(direction[i]) * gradient[i];
      });
      double curvature = problem.forward({}, reading(direction), image, [=](Index i, T projected) {
        return squared_in_double(image[i] = projected);
      });
      if (penalty > 0) curvature += penalty * squared_norm_of(problem, direction);
      const auto step_size = static_cast<T>(share_or_zero(slope, curvature));
      problem.each(problem.voxels, [=](Index i) { x[i] += step_size * direction[i]; });
      problem.each(problem.rays, [=](Index i) { residual[i] -= step_size * image[i]; });
      const double before = std::exchange(squares, find_gradient());
      persistence = static_cast<T>(share_or_zero(squares, before));
      return std::sqrt(share_or_zero(squares, first_squares));
    });
    problem.each(problem.voxels,
                 [&](Index i) { x[i] = problem.constrained(i, problem.first_guess(i, 0) + x[i]); });
    problem.write(x);
  });
}

/// A step of ct_tv holds its state twice, and works in as much again.
constexpr Index variation_bytes = 80;

/// Each step on the dual field carries a slab's false border one slice inwards, and so does making
/// the volume from that field.
Index variation_overlap(bool planar) { return planar ? 0 : variation_steps + 1; }

template <class T>
struct VariationState {
  std::span<T> solution;
  std::span<T> extrapolated;
  std::span<T> descended;
  std::span<T> dual;
  std::span<T> next_dual;
};

/// Denoises, clamps and extrapolates some slices. That is what the backend's own step does if its
/// step size is 0, so that its scan, of one blank view, plays no part.
template <class T>
void denoise_slab(const StreamedCall& stream, const StreamedProblem<T>& problem,
                  const StreamWorker& worker, const VariationState<T>& state, Range own,
                  double amount, Index iteration) {
  const TiledProjector& projector = problem.projector;
  const ProjectionGeometry& geometry = projector.geometry();
  const Index overlap = variation_overlap(geometry.planar);
  const Range slices{std::max<Index>(0, own.from - overlap),
                     std::min(geometry.depth, own.to + overlap)};
  const ArraySpec volume = projector.volume_part(slices);
  ArraySpec field{volume.dtype, volume.axes};
  field.axes.insert(field.axes.begin(), {"part", geometry.planar ? 2 : 3});
  const Index lines = slices.size() * geometry.height;
  const auto first_of = [&](Index line) {
    return line / lines * problem.voxels +
           (slices.from * geometry.height + line % lines) * geometry.width;
  };
  const auto is_own = [&](Index line) {
    const Index slice = slices.from + line % lines / geometry.height;
    return slice >= own.from && slice < own.to;
  };
  const auto put = [&](const ArraySpec& spec, auto value, bool overlaps) {
    Handle sent = worker.put(spec, [&](Index line, std::byte* bytes) {
      const bool wanted = overlaps || is_own(line);
      const Index first = first_of(line);
      for (Index i = 0; i < geometry.width; ++i)
        reinterpret_cast<T*>(bytes)[i] = wanted ? value(first + i) : 0;
    });
    stream.release();
    return sent;
  };
  const auto number = [&](double value) {
    return worker.backend.put(array_from({DType::float64}, [=](Index) { return value; }));
  };
  const Range rows = geometry.planar ? slices : Range{0, 1};
  Handles inputs = projector.vectors_part(worker, {0}, rows);
  inputs["input"] = worker.backend.put(Array(projector.scan_part({0}, rows)));
  // Other workers write the solution beside this slab, and no other slice needs it.
  inputs["solution"] = put(volume, reading(state.solution), false);
  inputs["ahead"] = put(volume, reading(state.descended), true);
  inputs["dual"] = put(field, reading(state.dual), true);
  inputs["pace"] = number(0);
  inputs["amount"] = number(amount);
  if (problem.has_mask())
    inputs["mask"] = put(volume, [&](Index i) { return problem.masked(i, 1); }, false);
  const StageDeclaration& step = phase_of(stream.stage, Phase::step);
  Parameters parameters = projector.parameters_for(step, slices);
  parameters.values["iteration"] = iteration;
  parameters.values["projector"] = "joseph";  // It costs next to nothing for one view.
  const std::vector<Handle> outputs = stream.run(worker, step, inputs, parameters);
  for (std::size_t i = 0;
       const std::span<T> kept : {state.solution, state.extrapolated, state.next_dual}) {
    worker.get(outputs[i++], [&](Index line, std::byte* bytes) {
      if (is_own(line))
        std::copy_n(reinterpret_cast<T*>(bytes), geometry.width, &kept[first_of(line)]);
    });
    stream.release();
  }
}

/// The greatest magnitude of the masked back projection of `rays`.
template <class T>
double greatest_back_projected(const StreamedProblem<T>& problem, std::span<T> rays) {
  const Index width = problem.projector.geometry().width;
  std::vector<T> of_lines(problem.voxels / width);
  problem.adjoint({}, reading(rays), [&](Index i, T value) {
    of_lines[i / width] = std::max(of_lines[i / width], std::abs(problem.masked(i, value)));
  });
  return std::ranges::max(of_lines);
}

void stream_tv(StreamedCall& stream) {
  with_streamed_problem(stream, [&]<class T>(StreamedProblem<T>& problem) {
    const Parameters& parameters = stream.parameters;
    const ProjectionGeometry& geometry = problem.projector.geometry();
    const std::span<T> scan = problem.scan;
    const std::span<T> image = problem.allocate(problem.rays);
    const Index field = (geometry.planar ? 2 : 3) * problem.voxels;
    VariationState<T> state{problem.allocate(problem.voxels), problem.allocate(problem.voxels),
                            problem.allocate(problem.voxels), problem.allocate(field)};
    state.next_dual = geometry.planar ? state.dual : problem.allocate(field);

    double step_size = parameters.real("step_size", 0);
    if (!parameters.has("step_size")) {
      measure_rays(problem, image);
      step_size = share_or_zero(1, greatest_back_projected(problem, image));
    }
    const double amount = step_size * parameters.real("weight") *
                          (parameters.has("data_scale") ? parameters.real("data_scale")
                                                        : greatest_back_projected(problem, scan));
    const double scan_norm = squared_norm_of(problem, scan);
    problem.each(problem.voxels, [&](Index i) {
      state.solution[i] = state.extrapolated[i] = problem.first_guess(i, 0);
    });
    const Index fitting = stream.room / (variation_bytes * geometry.height * geometry.width);
    const Index thickness =
        fitting >= geometry.depth
            ? geometry.depth
            : std::max<Index>(1, fitting - 2 * variation_overlap(geometry.planar));
    problem.iterate([&](Index iteration) {
      const double misfit = problem.forward(
          {}, reading(state.extrapolated), image,
          [=](Index i, T projected) { return squared_in_double(image[i] = projected - scan[i]); });
      problem.adjoint({}, reading(image), [&, pace = static_cast<T>(step_size)](Index i, T slope) {
        state.descended[i] = state.extrapolated[i] - pace * problem.masked(i, slope);
      });
      stream.share(geometry.depth, [&](const StreamWorker& worker, Range slices) {
        for (Index from = slices.from; from < slices.to; from += thickness) {
          denoise_slab(stream, problem, worker, state,
                       {from, std::min(slices.to, from + thickness)}, amount, iteration);
        }
      });
      std::swap(state.dual, state.next_dual);
      return std::sqrt(share_or_zero(misfit, scan_norm));
    });
    problem.write(state.solution);
  });
}

/// The smallest tile is one slice and the rows of one view that can meet it.
Index least_tile_room(const InputSpecs& inputs, const Parameters& parameters,
                      const Derivation& derived) {
  const ArraySpec& scan = inputs.at("input");
  return derived.scratch.per_thread + tile_room(solved_volume(inputs, parameters).stride(0),
                                                scan.stride(is_planar(derived) ? 1 : 0));
}

}  // namespace

Streaming streamed_sart(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived) {
  return {least_tile_room(inputs, parameters, derived), stream_sart};
}

Streaming streamed_osem(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived) {
  return {least_tile_room(inputs, parameters, derived), stream_osem};
}

Streaming streamed_cgls(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived) {
  return {least_tile_room(inputs, parameters, derived), stream_cgls};
}

Streaming streamed_tv(const InputSpecs& inputs, const Parameters& parameters,
                      const Derivation& derived) {
  const ArraySpec volume = solved_volume(inputs, parameters);
  const Index slices = std::min(volume.extent(0), 1 + 2 * variation_overlap(is_planar(derived)));
  return {std::max(least_tile_room(inputs, parameters, derived),
                   variation_bytes * slices * volume.stride(0)),
          stream_tv};
}

}  // namespace lockstep::ct
