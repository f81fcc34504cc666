// Stages that need all of their input give in parts what they give in memory.

#include <array>
#include <cmath>

#include "core/backend/worker/client.hpp"
#include "core/base/parallel.hpp"
#include "core/execute/run_job.hpp"
#include "core/stages/ct/geometry.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class InParts : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda") std::ignore = have_backend("cuda");
  }

  struct Results {
    std::vector<Array> arrays;
    Names passes;
    Counts counts;
  };

  /// Each worker has `room` bytes, as on a small GPU; with 0 it has plenty.
  Results run(const Plan& plan, Index room) {
    std::vector<std::shared_ptr<Backend>> workers;
    for (Index i = 0; i < (room > 0 ? workers_ : 1); ++i) {
      if (GetParam() == "cuda" && !gpus_[i]) gpus_[i] = start_worker("cuda", {installation()});
      workers.push_back(gpus_[i] ? gpus_[i] : open_here(GetParam() + defect_));
    }
    const execute::Communicator alone;
    execute::WorkerPool pool(workers, {Index{1} << 32, true}, alone);
    if (room > 0) {
      pool.budget.on_host = false;
      pool.budget.device = pool.limit.device = room;
      if (tight_host_) pool.budget.host = 2 * room;
    }
    io::Outputs none;
    const execute::JobResult job = run_job({plan}, pool, none, {}, [](const StageRun&) {});
    Results results{{}, job.passes, job.stages.back().counts};
    for (const Source& result : job.results) results.arrays.push_back(result.read({}));
    job.clear_up();
    return results;
  }

  /// A `tolerance` of 0 asks for the same bits. `how` is part of the description of a pass.
  void expect_agreement(const std::string& kind, const Arrays& inputs,
                        const ParameterValues& parameters, Index room, const std::string& how,
                        double tolerance) {
    Plan plan = plan_of_one_stage(kind, inputs, parameters);
    plan.targets = plan.steps[0].outputs;
    if (how != "streamed") plan.targets.resize(1);
    const std::string defect = std::exchange(defect_, "");
    const Results whole = run(plan, 0);
    defect_ = defect;
    const Results parts = run(plan, room);
    std::string label = kind + " of " + describe(inputs.at("input").spec());
    for (const auto& [name, value] : parameters) label += ", " + name + " " + to_text(value);
    SCOPED_TRACE(label);
    EXPECT_TRUE(whole.passes.empty());
    EXPECT_THAT(parts.passes, Contains(HasSubstr(how)));
    EXPECT_EQ(parts.counts, whole.counts);
    for (std::size_t i = 0; i < whole.arrays.size(); ++i) {
      EXPECT_EQ(parts.arrays[i].spec(), whole.arrays[i].spec());
      if (tolerance == 0) {
        EXPECT_TRUE(same_bits(parts.arrays[i], whole.arrays[i])) << "output " << i;
      } else {
        EXPECT_LT(greatest_difference(parts.arrays[i], whole.arrays[i]), tolerance)
            << "output " << i;
      }
    }
  }

  /// Relative to the greatest magnitude. NaN must be in the same places.
  static double greatest_difference(const Array& tested, const Array& expected) {
    const std::vector<double> a = values_of(tested);
    const std::vector<double> b = values_of(expected);
    double difference = 0;
    double magnitude = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
      if (std::isnan(a[i]) != std::isnan(b[i])) return HUGE_VAL;
      difference = std::fmax(difference, std::abs(a[i] - b[i]));
      magnitude = std::fmax(magnitude, std::abs(b[i]));
    }
    return difference / magnitude;
  }

  [[nodiscard]] static double rounding() { return GetParam() == "cpu64" ? 1e-11 : 5e-5; }
  /// The CPU's sums have one order, whatever the array's shape.
  [[nodiscard]] static double of_sums() { return GetParam() == "cpu" ? 0 : 2e-5; }
  [[nodiscard]] static Index kilobytes(Index count) {
    return count * (GetParam() == "cpu64" ? 2000 : 1000);
  }

  Index workers_ = 1;
  bool tight_host_ = false;  ///< A streamed stage has to keep its larger arrays in files.
  std::string defect_;
  std::array<std::shared_ptr<Backend>, 2> gpus_;
};

/// These run in float64, where a ray or a slice that a tile lacked would show, and on
/// "reordered", which has staging buffers as a GPU does.
using InTiles = InParts;

/// Noise that grows from row to row, so that each slab alone would take other steps.
Array ramped_scan(const std::string& beam, const Shape& shape, ParameterValues geometry = {}) {
  geometry.insert({{"beam", beam}, {"pixel", 1.5}});
  if (beam != "parallel") geometry.insert({{"source_distance", 60.0}, {"detector_distance", 90.0}});
  const ArraySpec spec =
      ct::with_beam(scan_spec(even_angles(shape[0], 360), shape[1], shape[2]), {geometry});
  const Array noise = random_array(spec, 7, 0.5, 1);
  const Array scan = array_from(spec, [&](Index i) {
    return noise.at(i) * static_cast<double>(1 + i / shape[2] % shape[1]);
  });
  return with_values(scan, {{5, std::nan("")}, {spec.size() - 9, HUGE_VAL}});
}

/// It differs from slice to slice, and leaves the first slices empty.
Array patchy_mask(const Shape& shape) {
  const Array levels = random_array(image_spec(shape), 3, 0, 5);
  return array_from(image_spec(shape, DType::uint8), [&](Index i) {
    return shape.size() == 3 && i < levels.size() / 4 ? 0 : std::floor(levels.at(i));
  });
}

ParameterValues few_steps(const std::string& kind, ParameterValues parameters = {}) {
  parameters.emplace("iterations", Index{3});
  if (kind == "sart" || kind == "osem") parameters.emplace("subsets", Index{3});
  if (kind == "ct_tv") parameters.emplace("weight", 0.02);
  return parameters;
}

const Names ct_solvers{"sirt", "sart", "osem", "ct_cgls", "ct_tv"};

TEST_P(InParts, SlicesOfParallelAndFanBeamsAreSolvedInSlabs) {
  for (const std::string& kind : ct_solvers) {
    const std::string how = kind == "ct_cgls" ? "streamed" : "45 along z";
    const Arrays fan{{"input", ramped_scan("fan", {9, 45, 14})}};
    expect_agreement(kind, fan, few_steps(kind, {{"margin", "automatic"}, {"size", Index{10}}}),
                     kilobytes(110), how, rounding());
    const Array parallel = ramped_scan("parallel", {9, 45, 14});
    expect_agreement(kind, {{"input", parallel}, {"mask", patchy_mask({45, 14, 14})}},
                     few_steps(kind, {{"upper", 2.0}}), kilobytes(110), how, rounding());
    expect_agreement(kind,
                     {{"input", parallel},
                      {"mask", patchy_mask({14, 14})},
                      {"start", random_array(image_spec({1, 45, 14, 14}), 4)}},
                     few_steps(kind, {{"center", 6.2}}), kilobytes(110), how, rounding());
  }
}

TEST_P(InTiles, SlicesDecideTogetherWhenToStop) {
  const Arrays inputs{{"input", ramped_scan("parallel", {9, 45, 14})}};
  workers_ = 2;
  for (const std::string& kind : ct_solvers) {
    expect_agreement(kind, inputs, few_steps(kind, {{"iterations", Index{6}}, {"stop_at", 0.3}}),
                     kilobytes(110), "streamed", rounding());
  }
}

TEST_P(InParts, KeepTheFourierProjector) {
  const Arrays inputs{{"input", ramped_scan("parallel", {9, 200, 14})}};
  for (const char* kind : {"sirt", "ct_cgls", "ct_tv"}) {
    for (const double stop_at : {0.0, 1e-9}) {
      const bool streamed = stop_at > 0 || kind == std::string("ct_cgls");
      expect_agreement(kind, inputs,
                       few_steps(kind, {{"projector", "fourier"}, {"stop_at", stop_at}}),
                       kilobytes(600), streamed ? "streamed" : "200 along z", rounding());
    }
  }
}

TEST_P(InParts, SlicesOfNearlyNothingDoNotBlowUp) {
  const Array scan = ramped_scan("parallel", {9, 45, 14});
  const Array faint =
      array_from(scan.spec(), [&](Index i) { return i / 14 % 45 < 20 ? 1e-12 : scan.at(i); });
  expect_agreement("osem", {{"input", faint}}, few_steps("osem"), kilobytes(110), "surveyed",
                   rounding());
}

TEST_P(InParts, SlabsThatDivergeAreRefused) {
  Plan plan = plan_of_one_stage("ct_tv", {{"input", ramped_scan("parallel", {9, 45, 14})}},
                                {{"step_size", 1.0}, {"iterations", Index{6}}});
  plan.targets = {plan.steps[0].outputs[0]};
  EXPECT_THAT(refusal([&] { run(plan, 110'000); }), HasSubstr("it blew up"));
}

TEST_P(InTiles, ConesAreStreamed) {
  const Array scan = ramped_scan("cone", {7, 100, 10}, {{"center_row", 41.3}});
  for (const std::string& kind : ct_solvers) {
    ParameterValues parameters = few_steps(kind, {{"z", 1.7}, {"x", 0.4}, {"lower", 0.0}});
    if (kind == "ct_cgls") parameters["damping"] = 0.5;
    workers_ = kind == "sart" || kind == "ct_tv" ? 2 : 1;
    expect_agreement(kind, {{"input", scan}, {"mask", patchy_mask({100, 10, 10})}}, parameters,
                     kilobytes(300), "streamed", rounding());
  }
}

TEST_P(InTiles, TiltsMarginsAndVolumesBeyondTheDetectorAreStreamed) {
  tight_host_ = true;
  for (const char* beam : {"cone", "parallel"}) {
    const Arrays inputs{{"input", ramped_scan(beam, {7, 30, 12}, {{"tilt", 6.0}})}};
    for (const ParameterValues& placing :
         {ParameterValues{{"margin", "automatic"}, {"size", Index{10}}, {"slices", Index{28}}},
          {{"slices", Index{150}}, {"z", 9.0}},
          {{"slices", Index{11}}, {"size", Index{24}}, {"voxel", 0.6}}})
      expect_agreement("sirt", inputs, few_steps("sirt", placing), kilobytes(115), "streamed",
                       rounding());
  }
}

TEST_P(InParts, AHelixIsStreamed) {
  constexpr Index views = 40;
  std::vector<double> numbers;
  for (Index view = 0; view < views; ++view) {
    const double s = std::sin(0.5 * static_cast<double>(view));
    const double c = std::cos(0.5 * static_cast<double>(view));
    const double z = 2.5 * static_cast<double>(view) - 50;
    numbers.insert(numbers.end(), {60 * s, 60 * c, z, -30 * s, -30 * c, z + 1, 1.5 * c, -1.5 * s,
                                   0.2, 0.1 * c, 0, 1.5});
  }
  const Arrays inputs{{"input", ramped_scan("cone", {views, 14, 10})},
                      {"vectors", array_of({views, 12}, numbers)}};
  for (const char* kind : {"sart", "ct_tv"}) {
    expect_agreement(kind, inputs, few_steps(kind, {{"slices", Index{110}}}), kilobytes(250),
                     "streamed", rounding());
  }
}

TEST_P(InParts, RescaleFindsTheRangeOfEachFrame) {
  const Array noise = with_values(random_array(image_spec({30, 40, 50}), 1, -3, 9),
                                  {{7, HUGE_VAL}, {999, std::nan("")}, {59'000, 11}});
  for (const ParameterValues& given :
       {ParameterValues{}, {{"low", 2.0}, {"to_low", 5.0}}, {{"low", 20.0}, {"to_low", 0.25}}})
    expect_agreement("rescale", {{"input", noise}}, given, 100'000, "surveyed", 0);
  expect_agreement("rescale", {{"input", Array(image_spec({30, 40, 50}, DType::uint16))}}, {},
                   100'000, "surveyed", 0);
  const Arrays series{{"input", random_array(image_spec({3, 10, 40, 50}), 2)}};
  expect_agreement("rescale", series, {}, 500'000, "3 along t", 0);
  expect_agreement("rescale", series, {}, 100'000, "streamed", 0);
  expect_agreement("rescale", series, {{"scope", "array"}}, 100'000, "surveyed", 0);
}

TEST_P(InParts, SumsAndRunningSums) {
  const Arrays noise{{"input", random_array(image_spec({12, 40, 50}), 1)}};
  for (const char* op : {"sum", "mean"}) {
    expect_agreement("reduce", noise, {{"op", op}, {"axis", "z"}}, kilobytes(70), "along",
                     of_sums());
    expect_agreement("reduce", noise, {{"op", op}, {"axis", "all"}}, kilobytes(70), "streamed",
                     of_sums());
  }
  expect_agreement("scan", noise, {{"axis", "y"}}, kilobytes(70), "along", of_sums());
  const Arrays wide{{"input", random_array(image_spec({30'000}, DType::int64), 2, -1e18, 1e18)}};
  expect_agreement("reduce", wide, {{"op", "max"}}, kilobytes(140), "streamed", 0);
  for (const char* mode : {"inclusive", "exclusive"}) {
    expect_agreement("scan", noise, {{"axis", "all"}, {"mode", mode}}, kilobytes(70), "streamed",
                     of_sums());
    expect_agreement("scan", wide, {{"op", "min"}, {"mode", mode}}, kilobytes(140), "streamed", 0);
  }
}

TEST_P(InParts, FourierTransforms) {
  expect_agreement("fft2", {{"input", random_array(image_spec({20, 30, 41}), 1, -1, 1)}}, {},
                   kilobytes(100), "20 along z", rounding());
  // The room grows with the threads, each of which transforms some lines.
  const Index side = 100 + 24 * thread_count();
  const Index room = 100'000 + side * (300 + 384 * thread_count());
  const ArraySpec spec = image_spec({side - 7, side}, DType::complex64);
  const Arrays image{{"input", random_array(spec, 2, -1, 1)}};
  for (const char* norm : {"backward", "ortho"}) {
    expect_agreement("fft2", image, {{"direction", "inverse"}, {"norm", norm}}, room, "streamed",
                     rounding());
  }
}

TEST_P(InParts, LabelsKeepTheirNumbers) {
  tight_host_ = true;
  // Near the density at which components span the array, they wind through many slabs.
  for (const auto& [connectivity, dimensions, density] :
       {std::tuple("faces", 3, 0.31), {"full", 3, 0.1}, {"faces", 2, 0.59}, {"full", 2, 0.4}}) {
    const Array levels =
        random_array(image_spec(dimensions == 3 ? Shape{2, 7, 19, 21} : Shape{2, 9, 399}), 5);
    const Array mask = array_from(levels.spec().as(DType::uint8),
                                  [&, limit = density](Index i) { return levels.at(i) < limit; });
    for (const Index room : {13'000, 40'000}) {
      expect_agreement("label", {{"input", mask}},
                       {{"connectivity", connectivity}, {"dimensions", Index{dimensions}}}, room,
                       "streamed", 0);
    }
  }
}

TEST_P(InTiles, ShrinkWhenAGpuRunsOut) {
  if (GetParam() != "reordered") return;
  const Arrays inputs{{"input", ramped_scan("parallel", {9, 12, 14})}};
  defect_ = ":project_adjoint:small";
  expect_agreement("ct_cgls", inputs, few_steps("ct_cgls"), 80'000, "streamed", rounding());
  defect_ = ":ct_cgls.start:small";
  expect_agreement("ct_cgls", inputs, few_steps("ct_cgls"), 1 << 30, "streamed", rounding());
}

TEST_P(InParts, AreRefusedIfTheSmallestDoesNotFit) {
  Plan plan = plan_of_one_stage("sirt", {{"input", ramped_scan("cone", {7, 100, 10})}});
  plan.targets = {plan.steps[0].outputs[0]};
  EXPECT_THAT(refusal<OutOfMemory>([&] { run(plan, 20'000); }),
              HasSubstr("stage 'sirt' needs, for its smallest part, about"));
}

INSTANTIATE_TEST_SUITE_P(, InParts, testing::Values("cpu", "cuda"),
                         [](const auto& of) { return of.param; });
INSTANTIATE_TEST_SUITE_P(, InTiles, testing::Values("cpu64", "reordered", "cuda"),
                         [](const auto& of) { return of.param; });

}  // namespace
}  // namespace lockstep::test
