#include "core/verify/diagnose/size_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/base/random.hpp"
#include "core/verify/diagnose/resize.hpp"

namespace lockstep::diagnose {
namespace {

/// Small sizes, primes, those around multiples of the warp, the block and usual tiles, and a seeded
/// sweep. They are shuffled, so that any first part of them is a fair sample.
Shape sizes_to_try(Index given, Index block) {
  std::set<Index> sizes{1,  2,   3,   5,    7,         13,        17,       37,
                        97, 251, 509, 1021, given - 1, given + 1, 2 * given};
  for (const Index unit : {block, Index{4}, Index{16}, Index{32}}) {
    for (const Index times : {1, 2, 3, 5, 7})
      sizes.insert({unit * times - 1, unit * times, unit * times + 1});
  }
  for (Index power = 128; power <= 4096; power *= 2)
    sizes.insert({power - 1, power, power + 1, power + 16, power + 32, power / 2 * 3});
  const Random random(given);
  const Index start = 32 + static_cast<Index>(random.bits(0) % 200);
  for (Index i = 0; i < 16; ++i) {
    const auto drawn = static_cast<Index>(
        std::pow(2.0 * static_cast<double>(given + 32), 0.4 + 0.6 * random.uniform(i + 1)));
    sizes.insert({start + i, drawn / (Index{1} << i % 4) * (Index{1} << i % 4)});
  }
  std::erase_if(sizes, [=](Index size) { return size < 1 || size == given; });
  Shape order(sizes.begin(), sizes.end());
  std::ranges::sort(order, {}, [&](Index size) { return random.bits(size); });
  return order;
}

/// Nothing if the trial shows neither that the stage is right nor that it is wrong.
std::optional<Fate> fate_of(const StageReport& report) {
  const Judgement& judgement = report.judgement;
  if (judgement.verdict <= Verdict::rounding) return Fate::right;
  if (!is_divergence(judgement.verdict) || report.reference_failed) return std::nullopt;
  if (judgement.verdict == Verdict::failed) {
    // A plugin that returns an error has refused the size. One whose launch failed claimed to be
    // done.
    if (judgement.reason.find("the plugin returned") != std::string::npos) return std::nullopt;
    return judgement.reason.find("did not check") == std::string::npos ? Fate::breaks : Fate::wrong;
  }
  if (!report.faults.empty() || report.unwritten > 0 || report.unsteady ||
      !std::isfinite(judgement.largest_off))
    return Fate::breaks;
  // Among hundreds of trials, some of a few elements, one may just pass its limit by chance.
  return judgement.error_over_limit < 4 || judgement.diffuse ? std::nullopt
                                                             : std::optional(Fate::wrong);
}

Index threads_of(const std::optional<Program>& program) {
  Index threads = 0;
  for (const KernelLaunch& launch : program ? program->launches : std::vector<KernelLaunch>()) {
    threads += std::reduce(launch.grid.begin(), launch.grid.end(),
                           launch.block[0] * launch.block[1] * launch.block[2], std::multiplies());
  }
  return threads;
}

/// The trials along one axis, or along several that change together.
struct Series {
  Group group;
  std::string name;
  Index given = 0;
  Shape waiting;
  std::map<Index, SizeTrial> trials;
};

class SizeSearcher {
 public:
  SizeSearcher(DiagnosisContext& context, double seconds)
      : context_(context), seconds_(seconds), given_(context.trial().work.inputs), base_(given_) {}

  SizeSearch run() && {
    if (given_.size() > 1 && std::ranges::any_of(given_, [](const auto& input) {
          return is_wide_integer(input.second.spec().dtype);
        })) {
      context_.log("other sizes", "not tried: an input may hold indices");
      return {.smaller = given_};
    }
    std::vector<Series> all = plan();
    for (bool more = true; more && stopwatch_.seconds() < seconds_;) {
      more = false;
      for (Series& series : all) more = try_next(series) || more;
    }
    SizeSearch search{.smaller = base_};
    for (const Series& series : all) conclude(series, search);
    return search;
  }

 private:
  [[nodiscard]] StageCase case_of(Arrays inputs) const {
    return {context_.trial().work.stage, std::move(inputs), context_.trial().work.parameters};
  }

  /// The elements that the stage reads and writes, if it takes the inputs at all.
  [[nodiscard]] std::optional<Index> elements_of(const Arrays& inputs) const try {
    Index elements = inputs.at("input").size();
    for (const ArraySpec& output : case_of(inputs).derive().outputs) elements += output.size();
    return elements;
  } catch (const InputError&) {
    return std::nullopt;
  }

  /// Chooses the axes to vary. Long ones are first cut, so that trials along the others are quick.
  std::vector<Series> plan() {
    const ArraySpec spec = given_.at("input").spec();
    std::vector<Series> all;
    for (int axis = spec.rank() - 1; axis >= std::max(0, spec.rank() - 3); --axis) {
      const Index length = spec.extent(axis);
      const std::vector<Group> groups = groups_for(given_, "input", axis, false);
      const bool alone = std::ranges::count(spec.shape(), length) == 1;
      for (const Group& group : alone ? std::vector(1, groups.back()) : groups) {
        if (std::ranges::any_of(all, [&](const Series& other) {
              return std::ranges::is_permutation(other.group, group);
            }))
          continue;
        Names names;
        for (const auto& [port, own] : group) {
          if (port == "input") names.push_back(spec.axes[own].name);
        }
        all.push_back(
            {group, join(names, " and "), length,
             sizes_to_try(length, block_along(context_.program(), spec.rank() - 1 - axis))});
        all.back().trials[length] = {};
        const Arrays shorter =
            length > 192 ? with_length(base_, group, 64 + length % 64) : Arrays();
        if (!shorter.empty() && elements_of(shorter) &&
            fate_of(context_.try_on(shorter).report) == Fate::right)
          base_ = shorter;
      }
    }
    return all;
  }

  /// Tries the next size. Returns whether any are left.
  bool try_next(Series& series) {
    if (series.waiting.empty() || stopwatch_.seconds() > seconds_) return false;
    const Index size = series.waiting.back();
    series.waiting.pop_back();
    // Another input may have a size that follows from this one's, and would then be too short.
    const bool others = std::ranges::any_of(given_, [&](const auto& input) {
      return input.second.size() > 64 &&
             std::ranges::count(series.group, input.first, &Group::value_type::first) == 0;
    });
    const auto axes =
        static_cast<double>(std::ranges::count(series.group, "input", &Group::value_type::first));
    if ((others && size > series.given) ||
        std::pow(size, axes) > static_cast<double>(most_elements()))
      return true;
    const Arrays inputs = at_size(series, size);
    if (elements_of(inputs).value_or(most_elements()) >= most_elements()) return true;
    context_.begin(fmt::format("other sizes, {} {}", series.name, size)).check();
    if (const std::optional<Fate> fate = fate_of(context_.try_on(inputs).report))
      series.trials[size] = {*fate,
                             threads_of(context_.program()) == 0 ||
                                 threads_at(series, size) > threads_at(series, series.given)};
    return true;
  }

  [[nodiscard]] Index most_elements() const {
    return std::max(Index{1} << 21, 3 * elements_of(base_).value_or(0));
  }

  [[nodiscard]] Arrays at_size(const Series& series, Index size) const {
    return with_length(base_, series.group, size);
  }

  [[nodiscard]] Index threads_at(const Series& series, Index size) const try {
    return threads_of(case_of(at_size(series, size)).derive().program);
  } catch (const InputError&) {
    return 0;
  }

  /// Whether the launches are told both extents of an image, apart from each other.
  [[nodiscard]] bool knows_both_extents() const try {
    const auto numbers_with = [&](Index height, Index width) {
      const int last = base_.at("input").spec().rank() - 1;
      const Arrays rows =
          with_length(base_, groups_for(given_, "input", last - 1, false).front(), height);
      std::vector<std::uint64_t> numbers;
      const Program program =
          case_of(with_length(rows, groups_for(given_, "input", last, false).front(), width))
              .derive()
              .program.value_or(Program());
      for (const KernelLaunch& launch : program.launches) {
        for (const Argument& argument : launch.arguments) {
          for (const Field& field : argument.fields) numbers.push_back(field.bits);
        }
      }
      return numbers;
    };
    const std::vector<std::uint64_t> numbers = numbers_with(192, 320);
    return numbers.empty() ||
           (std::ranges::count(numbers, 192) > 0 && std::ranges::count(numbers, 320) > 0);
  } catch (const InputError&) {
    return false;
  }

  /// Code that fails at every other size may only have kept something of its first call. Returns a
  /// size that shows this, and leaves the worker after such a first call.
  Shape spoilt_by_the_first_size(const Series& series) {
    const auto other = std::ranges::find_if(series.trials, [&](const auto& trial) {
      return trial.first > series.given / 2 && trial.second.fate != Fate::right;
    });
    if (other == series.trials.end()) return {};
    context_.sides().tested.restart();
    const bool right_alone =
        fate_of(context_.try_on(at_size(series, other->first)).report) == Fate::right;
    context_.sides().tested.restart();
    std::ignore = context_.try_on(given_);
    return right_alone ? Shape{other->first} : Shape();
  }

  void conclude(const Series& series, SizeSearch& search) {
    SizeVerdict verdict = judge_sizes(series.trials);
    // A kernel may see only the number of elements.
    std::map<Index, SizeTrial> by_total;
    const Array& input = base_.at("input");
    for (const auto& [size, trial] : series.trials)
      by_total[input.size() / input.spec().extent(series.group[0].second) * size] = trial;
    if (SizeVerdict flat = judge_sizes(by_total);
        !verdict.defects.empty() && flat.defects.empty() && threads_are_flat()) {
      for (std::string& limit : flat.limits) limit += " elements in all";
      verdict = flat;
    }
    const auto right = std::ranges::count_if(
        series.trials, [](const auto& trial) { return trial.second.fate == Fate::right; });
    const Shape shape = given_.at("input").spec().shape();
    if (right == 1 && shape.size() > 1 && shape.back() == shape.end()[-2] &&
        series.group[0].second + 2 >= std::ssize(shape) &&
        series.name.find(" and ") == std::string::npos && knows_both_extents()) {
      for (const auto& [size, trial] : series.trials) {
        if (trial.fate != Fate::right && size % 64 == series.given % 64)
          verdict.defects.push_back(size);
      }
    }
    if (right == 1 && verdict.defects.empty() && !search.failing)
      verdict.defects = spoilt_by_the_first_size(series);
    if (series.trials.size() == 1)
      return context_.log("other sizes along " + series.name, "none could be judged");
    context_.log(fmt::format("{} along {}", counted(std::ssize(series.trials) - 1, "other size"),
                             series.name),
                 right == std::ssize(series.trials)
                     ? "all right"
                     : fmt::format("{} fail", std::ssize(series.trials) - right));
    if (verdict.defects.empty() && !verdict.limits.empty())
      search.notes.push_back(fmt::format(
          "{} fails unless {} is {}. That looks like a limit of the code, and not a defect.",
          context_.step().name, series.name, join(verdict.limits, " and ")));
    // The size nearest the given one shows the error's pattern best.
    std::ranges::sort(verdict.defects, {},
                      [&](Index size) { return std::abs(size - series.given); });
    for (std::size_t i = 0; i < std::min<std::size_t>(3, verdict.defects.size()) && !search.failing;
         ++i) {
      StageTrial trial = context_.try_on(at_size(series, verdict.defects[i]));
      if (!is_divergence(trial.report.judgement.verdict)) continue;
      trial.report.example = fmt::format(
          "an input of {}; it is right on the pipeline's own, and fails at {} of the {} sizes "
          "tried along {}",
          describe(trial.work.inputs.at("input").spec()), std::ssize(series.trials) - right,
          series.trials.size(), series.name);
      search.failing = std::move(trial);
    }
  }

  [[nodiscard]] bool threads_are_flat() const {
    const Program program = context_.program().value_or(Program());
    return std::ranges::all_of(program.launches, [](const KernelLaunch& launch) {
      return launch.grid[1] * launch.block[1] == 1;
    });
  }

  DiagnosisContext& context_;
  double seconds_;
  const Arrays& given_;
  Arrays base_;
  Stopwatch stopwatch_;
};

}  // namespace

SizeVerdict judge_sizes(const std::map<Index, SizeTrial>& trials) {
  Shape right;
  SizeVerdict verdict;
  for (const auto& [size, trial] : trials)
    (trial.fate == Fate::right ? right : verdict.defects).push_back(size);
  const auto explain = [&](const std::string& limit, const std::function<bool(Index)>& outside,
                           bool must_break) {
    const auto count = std::ranges::count_if(verdict.defects, outside);
    const auto broken = std::ranges::count_if(verdict.defects, [&](Index size) {
      return outside(size) && trials.at(size).fate == Fate::breaks;
    });
    if (count == 0 || (must_break && 2 * broken < count)) return;
    std::erase_if(verdict.defects, outside);
    verdict.limits.push_back(limit);
  };
  if (right.size() == 1) explain(std::to_string(right[0]), [](Index) { return true; }, false);
  const auto is_power = [](Index size) {
    return std::has_single_bit(static_cast<std::uint64_t>(size));
  };
  if (right.size() > 2 && std::ranges::all_of(right, is_power)) {
    explain("a power of two", std::not_fn(is_power), false);
  }
  if (const Index tile = std::reduce(right.begin(), right.end(), Index{0}, std::gcd<Index, Index>);
      tile >= 8) {
    explain(
        fmt::format("a multiple of {}", tile), [=](Index size) { return size % tile != 0; }, true);
    explain(
        fmt::format("at least {}", right.front()), [&](Index size) { return size < right.front(); },
        true);
  }
  if (right.front() <= tiny_size + 1)
    explain(
        fmt::format("at least {}", right.front()), [&](Index size) { return size < right.front(); },
        false);
  const auto is_above = [&](Index size) { return size > right.back(); };
  const bool launch_grows = std::ranges::any_of(trials, [&](const auto& trial) {
    return is_above(trial.first) && trial.second.launch_grows;
  });
  explain(fmt::format("at most {}", right.back()), is_above, launch_grows);
  return verdict;
}

SizeSearch search_sizes(DiagnosisContext& context, double seconds) {
  return SizeSearcher(context, seconds).run();
}

}  // namespace lockstep::diagnose
