// Looks for cliffs: shapes at which a stage takes far longer than its work explains.

#include "tests/bench/shapes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <limits>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>

#include "core/array/kspace.hpp"
#include "core/base/random.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/mri/trajectory.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

enum class Form { usual, tenfold, slice, line, tiny };
constexpr std::array forms{Form::usual, Form::tenfold, Form::slice, Form::line, Form::tiny};

/// A stack of images. A scan's images are its sinograms, and those of k-space are its frames.
struct Stack {
  Index images;
  Index height;
  Index width;

  [[nodiscard]] Index size() const { return images * height * width; }
};

/// How a family of stages derives its shapes from the usual one.
struct Sizes {
  Stack on_cpu;
  Stack on_gpu;
  Index line_height = 1;
  Index tiny_side = 8;    ///< This is 0 if the stages take no stack.
  bool is_cubic = false;  ///< The work is the number of elements times the width.

  /// The awkward forms have about the usual work, over `divisor`.
  [[nodiscard]] Stack stack(Form form, bool gpu, Index divisor) const {
    const Stack usual = gpu ? on_gpu : on_cpu;
    const Index work = usual.size() * (is_cubic ? usual.width : 1) / divisor;
    const auto row_work = [&](Index width) { return is_cubic ? width * width : width; };
    if (form == Form::usual) return usual;
    if (form == Form::tenfold)
      return {usual.images, usual.height * 5 / 2, usual.width * (is_cubic ? 2 : 4)};
    if (form == Form::slice) {
      const Index side = std::llround(std::pow(work, is_cubic ? 1.0 / 3 : 0.5));
      return {1, side, side};
    }
    if (form == Form::tiny) return {work / tiny_side / row_work(tiny_side), tiny_side, tiny_side};
    // A long line of cubic work is many views of a narrow detector, or a matrix of few columns.
    if (is_cubic) return {1, work / row_work(line_height), line_height};
    return {1, line_height, work / line_height};
  }
};

constexpr Sizes image_sizes{{4, 512, 512}, {16, 1024, 1024}};
constexpr Sizes window_sizes{{4, 512, 512}, {16, 1024, 1024}, 8};
constexpr Sizes series_sizes{{4, 256, 256}, {16, 512, 512}, 8};
constexpr Sizes scan_sizes{{16, 256, 256}, {16, 1024, 1024}, 32, 32};
constexpr Sizes reconstruction_sizes{{8, 128, 128}, {64, 512, 512}, 128, 32, true};
constexpr Sizes matrix_sizes{{1, 1024, 128}, {1, 16384, 256}, 16, 0, true};
constexpr Sizes system_sizes{{1, 2048, 512}, {1, 8192, 2048}, 4, 0};
constexpr Sizes product_sizes{{8, 256, 256}, {8, 1024, 1024}, 16, 16, true};
constexpr Sizes kspace_sizes{{4, 128, 128}, {16, 256, 256}, 8};
constexpr Index coils = 4;

/// Makes inputs in the backend, and keeps them for the next stage.
class Data {
 public:
  explicit Data(Backend& backend) : backend_(backend) {}

  Handle noise(const ArraySpec& spec, double low = 0.1, double high = 1) {
    return kept(fmt::format("noise {} {}", low, high), spec,
                [&] { return random_array(spec, 1, low, high); });
  }

  Handle images(const Stack& stack, DType type = DType::float32) {
    return noise(spec_of(stack, type));
  }

  /// The left half of each image is one object, and the right half is specks.
  Handle mask(const Stack& stack) {
    const ArraySpec spec = spec_of(stack, DType::uint8);
    return kept("mask", spec, [&] {
      return array_from(spec, [&](Index i) {
        return i % stack.width < stack.width / 2 || Random(2).uniform(i) < 0.3;
      });
    });
  }

  /// Each square of 16 pixels a side has a label, and none is above `most_labels`.
  Handle labels(const Stack& stack) {
    const ArraySpec spec = spec_of(stack, DType::int32);
    const Index across = (stack.width + 15) / 16;
    return kept("labels", spec, [&] {
      return array_from(spec, [&](Index i) {
        const Index square = i / stack.width / 16 * across + i % stack.width / 16;
        return static_cast<double>(1 + square);
      });
    });
  }
  static Index most_labels(const Stack& stack) {
    return (stack.images * stack.height + 15) / 16 * ((stack.width + 15) / 16);
  }

  /// A whole turn about a noisy disc beside the axis.
  Handle scan(const Stack& stack, const std::string& beam = "parallel") {
    ArraySpec spec = scan_spec(even_angles(stack.height, 360), stack.images, stack.width);
    if (beam != "parallel") {
      const double distance = 20 * static_cast<double>(std::max(stack.width, stack.images));
      spec.axes[1].spacing = spec.axes[2].spacing = 1;
      spec.attributes.set(attribute::geometry, beam);
      spec.attributes.set(attribute::source_distance, distance);
      spec.attributes.set(attribute::detector_distance, distance);
    }
    return kept(beam, spec, [&] {
      std::vector<double> middles;
      for (const double degrees : even_angles(stack.height, 360))
        middles.push_back(0.5 + 0.1 * std::cos(degrees * std::numbers::pi / 180));
      return array_from(spec, [&](Index i) {
        const double u = static_cast<double>(i % stack.width) / static_cast<double>(stack.width) -
                         middles[i / (stack.images * stack.width)];
        return 4 * std::sqrt(std::max(0.0, 0.09 - u * u)) + 0.02 * Random(3).uniform(i);
      });
    });
  }

  Handle kspace(const Stack& stack, bool frames = true, bool with_coils = true) {
    ArraySpec spec{DType::complex64, {{"y", stack.height}, {"x", stack.width}}, {}};
    if (with_coils) spec.axes.insert(spec.axes.begin(), {"coil", coils});
    if (frames) spec.axes.insert(spec.axes.begin(), {"t", stack.images});
    return noise(spec);
  }

 private:
  static ArraySpec spec_of(const Stack& stack, DType type) {
    return {type, {{"z", stack.images}, {"y", stack.height}, {"x", stack.width}}, {}};
  }

  template <class Make>
  Handle kept(std::string key, const ArraySpec& spec, Make make) {
    key += name_of(spec.dtype);
    for (const Axis& axis : spec.axes) key += fmt::format(" {} {}", axis.name, axis.size);
    Handle& handle = kept_[key];
    if (!handle) handle = backend_.put(make());
    return handle;
  }

  Backend& backend_;
  std::map<std::string, Handle> kept_;
};

/// A call's inputs, and the work that the stage's definition asks for, in any unit.
struct Problem {
  Handles inputs;
  Index work;
  ParameterValues parameters = {};
};

struct Recipe {
  std::string kinds;  ///< Spaces separate the kinds.
  Sizes sizes;
  std::function<Problem(Data&, const Stack&)> problem;
};

/// A recipe for stages that take one stack of images and these parameters.
Recipe on_images(const std::string& kinds, const ParameterValues& parameters = {},
                 const Sizes& sizes = image_sizes) {
  return {kinds, sizes, [=](Data& data, const Stack& s) {
            return Problem{{{"input", data.images(s)}}, s.size(), parameters};
          }};
}

Recipe on_scans(const std::string& kinds, const std::string& beam = "parallel",
                const ParameterValues& parameters = {}) {
  return {kinds, scan_sizes, [=](Data& data, const Stack& s) {
            return Problem{{{"input", data.scan(s, beam)}}, s.size(), parameters};
          }};
}

/// A search pairs the columns of some lines for each candidate. It has fewer columns in its long
/// line, since its work is their square.
Recipe search(const std::string& kinds, const std::string& beam, Index most_rows,
              Index most_views) {
  Sizes sizes = scan_sizes;
  sizes.line_height = 256;
  return {kinds, sizes, [=](Data& data, Stack s) {
            s.width = std::clamp<Index>(s.width, 32, 16384);
            const Index lines = std::min(s.images, most_rows) * std::min(s.height, most_views);
            return Problem{{{"input", data.scan(s, beam)}}, lines * s.width * (s.width + 256)};
          }};
}

std::vector<Recipe> ct_recipes() {
  const auto reconstruction = [](const std::string& kinds, const std::string& beam) {
    return Recipe{kinds, reconstruction_sizes, [=](Data& data, const Stack& s) {
                    return Problem{{{"input", data.scan(s, beam)}}, s.size() * s.width};
                  }};
  };
  return {{"flat_field line_integrals", scan_sizes,
           [](Data& data, const Stack& s) {
             const ArraySpec frames{
                 DType::float32, {{"frame", 8}, {"row", s.images}, {"column", s.width}}, {}};
             return Problem{{{"input", data.scan(s)},
                             {"flats", data.noise(frames, 2, 2.1)},
                             {"darks", data.noise(frames, 0, 0.01)}},
                            s.size() + 2 * frames.size(),
                            {{"holds", "counts"}}};
           }},
          on_scans("minus_log remove_stripes fbp_filter remove_rings "
                   "remove_large_stripes normalize_stripes wavelet_stripes stitch_360"),
          on_scans("remove_beam_hardening", "parallel", {{"quadratic", 0.1}}),
          on_scans("scan_geometry fdk_filter", "fan"),
          on_scans("paganin", "parallel", {{"energy", 20.0}, {"distance", 50.0}, {"pixel", 0.01}}),
          on_scans("align_axis", "parallel", {{"tilt", 1.0}}),
          {"find_beam_decay", scan_sizes,
           [](Data& data, const Stack& s) {
             return Problem{{{"input", data.scan(s)}},
                            std::min<Index>(s.images, 32) * s.height * s.width};
           }},
          {"find_beam_hardening", scan_sizes,
           [](Data& data, Stack s) {
             // It refuses a scan that is too coarse to show cupping.
             s.height = std::max<Index>(s.height, 64);
             s.width = std::max<Index>(s.width, 64);
             return Problem{{{"input", data.scan(s)}}, s.size()};
           }},
          {"remove_beam_decay", scan_sizes,
           [](Data& data, const Stack& s) {
             return Problem{
                 {{"input", data.scan(s)}, {"decay", data.noise(image_spec({s.height}))}},
                 s.size()};
           }},
          search("find_center find_axis", "parallel", 32, 16),
          search("find_fan_center", "fan", 1, 48),
          reconstruction("backproject project_adjoint sirt sart osem ct_cgls ct_tv", "parallel"),
          reconstruction("fdk_backproject", "cone"),
          {"fourier_backproject", reconstruction_sizes,
           [](Data& data, const Stack& s) {
             return Problem{{{"input", data.scan(s)}}, s.size() + s.images * s.width * s.width};
           }},
          {"project", reconstruction_sizes, [](Data& data, const Stack& s) {
             return Problem{
                 {{"input", data.images({s.images, s.width, s.width})}, {"scan", data.scan(s)}},
                 s.size() * s.width};
           }}};
}

std::vector<Recipe> image_recipes() {
  const ParameterValues flat{{"dimensions", Index{2}}};
  const auto beside = [](const std::string& kinds, const Sizes& sizes, const std::string& port,
                         const std::function<Handle(Data&, const Stack&)>& other,
                         const ParameterValues& parameters = {}) {
    return Recipe{kinds, sizes, [=](Data& data, const Stack& s) {
                    return Problem{
                        {{"input", data.images(s)}, {port, other(data, s)}}, s.size(), parameters};
                  }};
  };
  const auto same = [](Data& data, const Stack& s) { return data.images(s); };
  const auto weights = [](Data& data, const Stack&) { return data.noise(image_spec({5, 5})); };
  return {
      on_images("circular_mask flip find_scaling rescale repair_pixels remove_background equalize "
                "otsu threshold remove_outliers median gaussian unsharp gradient_magnitude "
                "bandpass morphology top_hat bilateral tv_denoise transpose reduce scan histogram "
                "fft2"),
      on_images("nonlocal_means", {}, {{4, 256, 256}, {16, 512, 512}}),
      on_images("bin resize estimate_noise", {}, window_sizes),
      {"render_volume", image_sizes,
       [](Data& data, const Stack& s) {
         return Problem{{{"input", data.images(s)}}, s.size(), {{"size", Index{512}}}};
       }},
      on_images("crop", {{"select", "x=1:"}}),
      on_images("pad", {{"width", Index{1}}}, window_sizes),
      on_images("affine", {{"degrees", 10.0}}),
      on_images("cast", {{"type", "uint16"}}),
      on_images("find_drift", {}, series_sizes),
      beside("undo_drift", image_sizes, "shifts",
             [](Data& data, const Stack& s) { return data.noise(image_spec({s.images, 2})); }),
      beside("metrics", window_sizes, "truth", same),
      beside("arithmetic", image_sizes, "other", same),
      beside("convolve", image_sizes, "weights", weights),
      beside("fft_convolve", window_sizes, "weights", weights),
      beside("wiener richardson_lucy", series_sizes, "psf", weights,
             {{"dimensions", Index{2}}, {"psf_cleaning", "none"}}),
      beside("watershed", series_sizes, "mask", &Data::mask, flat),
      {"to_grey", series_sizes,
       [](Data& data, const Stack& s) {
         const ArraySpec colours{
             DType::float32, {{"z", s.images}, {"y", s.height}, {"x", s.width}, {"sample", 3}}, {}};
         return Problem{{{"input", data.noise(colours)}}, s.size()};
       }},
      {"label fill_holes distance", image_sizes,
       [=](Data& data, const Stack& s) {
         return Problem{{{"input", data.mask(s)}}, s.size(), flat};
       }},
      {"select_objects", image_sizes,
       [=](Data& data, const Stack& s) {
         return Problem{{{"input", data.labels(s)}}, s.size(), flat};
       }},
      {"regions", image_sizes, [](Data& data, const Stack& s) {
         return Problem{
             {{"input", data.images(s)}, {"labels", data.labels(s)}},
             s.size(),
             {{"dimensions", Index{2}}, {"count", static_cast<double>(Data::most_labels(s))}}};
       }}};
}

std::vector<Recipe> matrix_recipes() {
  const auto matrix = [](Data& data, const Stack& s) {
    return data.noise(image_spec({s.height, s.width}));
  };
  // A factorisation also makes some passes over its matrix, which count if that is narrow.
  const auto cubic = [](const Stack& s) { return s.size() * (s.width + 32); };
  return {
      {"svd svt robust_pca", matrix_sizes,
       [=](Data& data, const Stack& s) { return Problem{{{"input", matrix(data, s)}}, cubic(s)}; }},
      {"randomized_svd complete_matrix", matrix_sizes,
       [=](Data& data, const Stack& s) {
         return Problem{{{"input", matrix(data, s)}}, s.size(), {{"rank", Index{4}}}};
       }},
      {"least_squares", matrix_sizes,
       [=](Data& data, const Stack& s) {
         return Problem{{{"input", matrix(data, s)}, {"rhs", data.noise(image_spec({s.height}))}},
                        cubic(s),
                        {{"method", "qr"}}};
       }},
      {"cgls kaczmarz mlem", system_sizes,
       [=](Data& data, Stack s) {
         if (s.height == system_sizes.line_height) std::swap(s.height, s.width);
         return Problem{{{"input", matrix(data, s)}, {"rhs", data.noise(image_spec({s.height}))}},
                        s.size()};
       }},
      {"matmul", product_sizes, [=](Data& data, const Stack& s) {
         return Problem{
             {{"input", data.images(s)}, {"right", data.images({s.images, s.width, s.width})}},
             cubic(s)};
       }}};
}

/// Each frame has a scattered sample for each of its pixels.
Handle trajectory(Data& data, const Stack& s) {
  const Numbers size{static_cast<double>(s.height), static_cast<double>(s.width)};
  return data.noise({DType::float32,
                     {{"t", s.images}, {"shot", s.height}, {"readout", s.width}, {"k", 2}},
                     {{attribute::image_size.name, size}}},
                    -0.5, 0.5);
}

std::vector<Recipe> mri_recipes() {
  return {
      {"complex_part arrange_kspace centred_fft root_sum_squares undersample", kspace_sizes,
       [](Data& data, const Stack& s) { return Problem{{{"input", data.kspace(s)}}, s.size()}; }},
      {"coil_maps", kspace_sizes,
       [](Data& data, const Stack& s) {
         // The frames are averaged, and then each pixel takes 30 power iterations.
         return Problem{{{"input", data.kspace(s)}}, (s.images + 30 * coils) * s.height * s.width};
       }},
      {"combine_maps", kspace_sizes,
       [](Data& data, const Stack& s) {
         const ArraySpec sets{
             DType::complex64, {{"t", s.images}, {"map", 2}, {"y", s.height}, {"x", s.width}}, {}};
         return Problem{{{"input", data.noise(sets)}}, s.size()};
       }},
      {"encode", kspace_sizes,
       [](Data& data, const Stack& s) {
         return Problem{{{"input", data.kspace(s, true, false)},
                         {"kspace", data.kspace(s)},
                         {"maps", data.kspace(s, false)}},
                        s.size()};
       }},
      {"encode_adjoint sense compressed_sensing", kspace_sizes,
       [](Data& data, const Stack& s) {
         return Problem{{{"input", data.kspace(s)}, {"maps", data.kspace(s, false)}}, s.size()};
       }},
      {"whiten_coils compress_coils", kspace_sizes,
       [](Data& data, const Stack& s) {
         const ArraySpec noise{DType::complex64, {{"coil", coils}, {"x", 256}}, {}};
         return Problem{{{"input", data.kspace(s)}, {"noise", data.noise(noise, -1, 1)}}, s.size()};
       }},
      {"nufft", kspace_sizes,
       [](Data& data, const Stack& s) {
         return Problem{{{"input", data.kspace(s)}, {"trajectory", trajectory(data, s)}}, s.size()};
       }},
      {"arrange_samples nufft_adjoint", kspace_sizes,
       [](Data& data, const Stack& s) {
         const ArraySpec samples{
             DType::complex64,
             {{"t", s.images}, {"coil", coils}, {"shot", s.height}, {"readout", s.width}},
             {}};
         return Problem{{{"input", data.noise(samples)}, {"trajectory", trajectory(data, s)}},
                        s.size()};
       }},
      {"nufft_inverse", kspace_sizes,
       [](Data& data, const Stack& s) {
         const Volumes grid = mri::nufft_grid({1, 1, s.height, s.width});
         return Problem{{{"input", data.kspace(s)},
                         {"toeplitz", data.noise(image_spec({grid.height, grid.width}))}},
                        s.size()};
       }},
      {"density_compensation toeplitz_kernel", kspace_sizes,
       [](Data& data, const Stack& s) {
         return Problem{{{"input", trajectory(data, s)}}, s.size()};
       }},
      {"low_rank_sparse", kspace_sizes, [](Data& data, Stack s) {
         // The frames are the columns of a matrix, and it takes at least two.
         s.images = std::max<Index>(s.images, 2);
         return Problem{{{"input", data.kspace(s)}, {"maps", data.kspace(s, false)}},
                        s.size() * (std::min(s.images, s.height * s.width) + 64)};
       }}};
}

std::map<std::string, Recipe> recipes_by_kind() {
  std::map<std::string, Recipe> all;
  for (const auto& family : {ct_recipes(), image_recipes(), matrix_recipes(), mri_recipes()}) {
    for (const Recipe& recipe : family) {
      for (const std::string& kind : split(recipe.kinds, ' ')) all.emplace(kind, recipe);
    }
  }
  return all;
}

struct Measurement {
  double seconds = 0;
  Index work = 0;
  Index divisor = 1;  ///< The shape was cut to this part of its size, to save time.

  [[nodiscard]] double seconds_per_work() const { return seconds / static_cast<double>(work); }
};

class ShapeTable {
 public:
  ShapeTable(Backend& backend, bool on_gpu) : backend_(backend), data_(backend), on_gpu_(on_gpu) {}

  /// Prints a stage's row, and returns whether every call succeeded. It aims to take no more than
  /// `allowance` seconds for each shape.
  bool print_row(const StageDeclaration& stage, const Recipe& recipe, double allowance) {
    std::string errors;
    Measurement usual;
    fmt::print("{:<21}", stage.name);
    for (const Form form : forms) {
      std::fflush(stdout);
      std::string cell = "-";
      try {
        const bool is_skipped = (form == Form::tiny && recipe.sizes.tiny_side == 0) ||
                                (form != Form::usual && usual.work == 0);
        if (form == Form::usual) {
          usual = measure(stage, recipe, form, 1, allowance);
          cell = fmt::format("{:.2f}", 1e3 * usual.seconds);
        } else if (form == Form::tenfold && 10 * usual.seconds > 4 * allowance) {
          cell = "no time";
        } else if (!is_skipped) {
          cell = describe(measure_growing(stage, recipe, form, allowance), usual);
        }
      } catch (const std::exception& error) {
        cell = "failed";
        errors += fmt::format("    {}\n", error.what());
      }
      fmt::print("{:>{}}", cell, form == Form::usual ? 9 : 20);
    }
    fmt::print("\n{}", errors);
    std::fflush(stdout);
    return errors.empty();
  }

 private:
  [[nodiscard]] std::string describe(const Measurement& shape, const Measurement& usual) const {
    const double ratio = shape.seconds_per_work() / usual.seconds_per_work();
    // A call that is over at once shows only its fixed costs.
    const bool stands_out = ratio > 3 && shape.seconds > (on_gpu_ ? 1e-3 : 5e-3);
    return fmt::format("{}{:.1f} ({:.1f}{})", stands_out ? "*" : "", ratio, 1e3 * shape.seconds,
                       shape.divisor > 1 ? fmt::format(" /{}", shape.divisor) : "");
  }

  /// A line and tiny images begin small, so that a cliff does not hold up the run.
  Measurement measure_growing(const StageDeclaration& stage, const Recipe& recipe, Form form,
                              double allowance) {
    constexpr Index growth = 16;
    Index divisor = form == Form::line || form == Form::tiny ? growth * growth : 1;
    for (double before = std::numeric_limits<double>::infinity();; divisor /= growth) {
      const Measurement one = measure(stage, recipe, form, divisor, allowance);
      const double next = one.seconds * std::max<double>(growth, one.seconds / before);
      if (divisor == 1 || next > allowance) return one;
      before = one.seconds;
    }
  }

  /// The least of three calls, or of fewer if they are slow.
  Measurement measure(const StageDeclaration& stage, const Recipe& recipe, Form form, Index divisor,
                      double allowance) {
    Problem problem = recipe.problem(data_, recipe.sizes.stack(form, on_gpu_, divisor));
    if (stage.solver) problem.parameters.insert({{"iterations", Index{3}}, {"stop_at", 0.0}});
    InputSpecs specs;
    for (const auto& [name, handle] : problem.inputs) specs.emplace(name, handle->spec);
    const Call call =
        make_call(stage, specs, stage.with_defaults({problem.parameters}), Precision::float32);
    Measurement least{std::numeric_limits<double>::infinity(), problem.work, divisor};
    const Stopwatch all;
    for (int calls = 1; calls <= 3; ++calls) {
      least.seconds = std::min(least.seconds, seconds_of(call, problem.inputs));
      // A first call also loads the stage's code and plans its transforms, which may take a second.
      if (all.seconds() > (calls == 1 ? std::max(allowance / 3, 2.0) : allowance / 3)) break;
    }
    return least;
  }

  double seconds_of(const Call& call, const Handles& inputs) {
    const std::clock_t start = std::clock();
    const Stopwatch stopwatch;
    backend_.run(call, inputs, {});
    if (on_gpu_ || omp_get_max_threads() > 1) return stopwatch.seconds();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }

  Backend& backend_;
  Data data_;
  bool on_gpu_;
};

}  // namespace

int bench_shapes(Backend& backend, bool on_gpu, const Names& kinds) {
  const Stopwatch stopwatch;
  const double budget = on_gpu ? 32 : 1200;
  std::vector<const StageDeclaration*> stages;
  for (const std::string& kind : kinds.empty() ? names_of(stage_catalog()) : kinds)
    stages.push_back(&find_stage(kind));
  fmt::print(
      "{}\nEach cell is the time for a unit of work over the usual shape's, and then (ms).\n"
      "* stands out, and /n was cut to an n-th of its size.\n"
      "{:<21}{:>9}{:>20}{:>20}{:>20}{:>20}\n",
      describe(backend.info()), "stage", "usual ms", "ten times", "one slice", "one long line",
      "many tiny");
  const std::map<std::string, Recipe> recipes = recipes_by_kind();
  ShapeTable table(backend, on_gpu);
  int failures = 0;
  auto left = static_cast<double>(stages.size());
  for (const StageDeclaration* stage : stages) {
    // Most shapes need far less than their share of the time that is left.
    const double allowance = std::clamp((budget - stopwatch.seconds()) / left--, 0.01, budget / 30);
    if (const auto recipe = recipes.find(stage->name); recipe != recipes.end()) {
      failures += table.print_row(*stage, recipe->second, allowance) ? 0 : 1;
    } else {
      fmt::print("{:<21}has no inputs; add a recipe to tests/bench/shapes.cpp\n", stage->name);
      ++failures;
    }
  }
  fmt::print("{} stages in {:.1f} s, of which {} failed\n", stages.size(), stopwatch.seconds(),
             failures);
  return failures;
}

}  // namespace lockstep::test
