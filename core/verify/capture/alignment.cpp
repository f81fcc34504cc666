#include "core/verify/capture/alignment.hpp"

#include <algorithm>
#include <set>

#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

/// What two steps are compared by. Each number is a hash, and 0 stands for nothing.
struct Traits {
  const Step* step = nullptr;
  std::size_t name = 0;
  std::size_t short_name = 0;
  std::size_t site = 0;
  std::size_t sizes = 0;
  std::size_t largest = 0;  ///< The size of the largest buffer that it wrote to.
  std::size_t prints = 0;
  std::size_t reader = 0;  ///< The name of the first step to read what it wrote.
};

/// The steps of one thread.
using Lane = std::vector<Traits>;
using Pairs = std::map<const Step*, const Step*>;

std::vector<Lane> lanes_of(const Flow& flow) {
  const std::hash<std::string> hash;
  std::map<const Kernel*, std::pair<std::size_t, std::size_t>> names;
  std::map<std::pair<const Stack*, const Kernel*>, std::size_t> sites;
  std::map<std::pair<Index, Index>, std::size_t> places;
  std::vector<Lane> lanes;
  for (const Step& step : flow.steps()) {
    const Kernel* kernel = step.kernel.get();
    if (kernel && !names.contains(kernel))
      names[kernel] = {hash(stable_name(kernel->name)), hash(short_name(kernel->name))};
    const auto [site, is_new] = sites.try_emplace({step.stack.get(), kernel});
    // The two builds may lie in different folders.
    if (const std::string text = is_new ? site_of(step) : ""; !text.empty())
      site->second = hash(text.substr(text.rfind('/') + 1));
    Traits traits{&step, names[kernel].first, names[kernel].second, site->second,
                  static_cast<std::size_t>(step.bytes)};
    for (const Use& use : step.uses) {
      if (use.extent.empty()) continue;
      traits.prints += use.plain_print;
      if (!flow.readers(use).empty()) traits.reader = hash(name_of(*flow.readers(use).front()));
      if (!step.is_launch()) continue;
      traits.sizes += hash(std::to_string((use.extent.size() + 255) / 256));
      traits.largest = std::max<std::size_t>(traits.largest, use.range.size());
    }
    const auto place = places.try_emplace({step.process, step.thread}, lanes.size()).first;
    if (place->second == lanes.size()) lanes.emplace_back();
    lanes[place->second].push_back(traits);
  }
  return lanes;
}

/// How alike two steps are; 0 if they cannot be the same step.
int likeness(const Traits& a, const Traits& b) {
  if (a.step->kind != b.step->kind) return 0;
  const auto same = [&](std::size_t Traits::* trait) {
    return a.*trait != 0 && a.*trait == b.*trait;
  };
  const int shared = 6 * same(&Traits::prints) + 3 * same(&Traits::sizes) + 2 * same(&Traits::site);
  if (!a.step->is_launch()) return 1 + shared + 3 * same(&Traits::sizes);
  const bool failed =
      !a.step->failure.empty() || !b.step->failure.empty() || a.step->hung || b.step->hung;
  return shared + 4 * same(&Traits::name) + 4 * same(&Traits::short_name) +
         3 * same(&Traits::reader) + same(&Traits::largest) + failed;
}

/// Needleman and Wunsch's alignment, within a band around the diagonal.
void align_stretch(std::span<const Traits> good, std::span<const Traits> bad, Pairs& pairs) {
  const Index rows = std::ssize(bad);
  const Index columns = std::ssize(good);
  if (rows == 0 || columns == 0) return;
  constexpr Index most_cells = Index{1} << 28;
  const Index reach =
      columns / rows + std::min(std::abs(rows - columns) + 64, most_cells / rows / 2);
  const auto band = [&](Index row) {
    return Range{std::max<Index>(0, row * columns / rows - reach),
                 std::min(columns, row * columns / rows + reach) + 1};
  };
  enum class Move : char { skip_good, skip_bad, pair };
  std::vector<std::vector<Move>> moves(rows + 1);
  std::vector<Index> above(columns + 1);
  std::vector<Index> scores(columns + 1);
  for (Index row = 1; row <= rows; ++row) {
    const Range now = band(row);
    const Range last = band(row - 1);
    std::swap(above, scores);
    const auto from_above = [&](Index column) {
      return above[std::clamp(column, last.from, last.to - 1)];
    };
    for (Index column = now.from; column < now.to; ++column) {
      // Of equally good alignments, this order gives the one that pairs the earliest steps.
      std::pair best{from_above(column), Move::skip_bad};
      if (column > now.from && scores[column - 1] >= best.first)
        best = {scores[column - 1], Move::skip_good};
      const int alike = column > last.from ? likeness(good[column - 1], bad[row - 1]) : 0;
      if (alike > 0 && from_above(column - 1) + alike > best.first)
        best = {from_above(column - 1) + alike, Move::pair};
      scores[column] = best.first;
      moves[row].push_back(best.second);
    }
  }
  for (Index row = rows, column = columns; row > 0 && column > 0;) {
    column = std::min(column, band(row).to - 1);
    const Move move = moves[row][column - band(row).from];
    if (move == Move::pair) pairs[bad[row - 1].step] = good[column - 1].step;
    row -= move != Move::skip_good;
    column -= move != Move::skip_bad;
  }
}

/// The longest rising series of steps whose results are the same and occur once on each side, as in
/// patience diff. Each is its place in the bad lane, and then in the good one.
std::vector<std::pair<Index, Index>> anchors_of(const Lane& good, const Lane& bad) {
  const auto places = [](const Lane& lane) {
    std::map<std::pair<std::size_t, Step::Kind>, Index> found;
    for (Index i = 0; i < std::ssize(lane); ++i) {
      const auto [entry, is_new] = found.try_emplace({lane[i].prints, lane[i].step->kind}, i);
      if (!is_new || lane[i].prints == 0) entry->second = -1;
    }
    return found;
  };
  const auto in_good = places(good);
  std::vector<std::pair<Index, Index>> shared;
  for (const auto& [key, place] : places(bad)) {
    if (place >= 0 && in_good.contains(key) && in_good.at(key) >= 0)
      shared.emplace_back(place, in_good.at(key));
  }
  std::ranges::sort(shared);
  std::vector<Index> ends;
  std::vector<Index> previous;
  for (Index i = 0; i < std::ssize(shared); ++i) {
    const auto pile = std::ranges::lower_bound(ends, shared[i].second, {},
                                               [&](Index k) { return shared[k].second; });
    previous.push_back(pile == ends.begin() ? -1 : *std::prev(pile));
    if (pile == ends.end()) {
      ends.push_back(i);
    } else {
      *pile = i;
    }
  }
  std::vector<std::pair<Index, Index>> anchors;
  for (Index i = ends.empty() ? -1 : ends.back(); i >= 0; i = previous[i])
    anchors.push_back(shared[i]);
  std::ranges::reverse(anchors);
  return anchors;
}

void align_lanes(const Lane& good, const Lane& bad, Pairs& pairs) {
  Index row = 0;
  Index column = 0;
  std::vector<std::pair<Index, Index>> anchors = anchors_of(good, bad);
  anchors.emplace_back(bad.size(), good.size());
  for (const auto& [in_bad, in_good] : anchors) {
    align_stretch(std::span(good).subspan(column, in_good - column),
                  std::span(bad).subspan(row, in_bad - row), pairs);
    if (in_bad < std::ssize(bad)) pairs[bad[in_bad].step] = good[in_good].step;
    row = in_bad + 1;
    column = in_good + 1;
  }
}

/// Threads that run the same code are told apart by their data.
double lane_likeness(const Lane& good, const Lane& bad) {
  double score = 0;
  for (const auto& [trait, weight] :
       {std::pair(&Traits::prints, 4), {&Traits::short_name, 1}, {&Traits::sizes, 1}}) {
    std::map<std::size_t, Index> counts;
    for (const Traits& traits : good) ++counts[traits.*trait];
    for (const Traits& traits : bad)
      score += weight * (traits.*trait != 0 && counts[traits.*trait]-- > 0);
  }
  return score / static_cast<double>(good.size() + bad.size());
}

Names labels_of(const Step& step) {
  Names labels;
  for (const Use& use : step.uses) {
    if (use.symbol.empty() && use.label != "*") labels.push_back(use.label);
  }
  std::ranges::sort(labels);
  return labels;
}

}  // namespace

Pairs align(const Flow& good, const Flow& bad) {
  const std::vector<Lane> before = lanes_of(good);
  const std::vector<Lane> now = lanes_of(bad);
  std::vector<std::tuple<double, std::size_t, std::size_t>> candidates;
  for (std::size_t i = 0; i < before.size(); ++i) {
    // A program may start a thread for each of thousands of tasks.
    for (std::size_t k = i < 64 ? 0 : i - 64; k < std::min(now.size(), i + 64); ++k)
      candidates.emplace_back(-lane_likeness(before[i], now[k]), i, k);
  }
  std::ranges::sort(candidates);
  std::set<std::size_t> taken_good;
  std::set<std::size_t> taken_bad;
  Pairs pairs;
  for (const auto& [score, i, k] : candidates) {
    if (taken_good.contains(i) || !taken_bad.insert(k).second) continue;
    taken_good.insert(i);
    align_lanes(before[i], now[k], pairs);
  }
  return pairs;
}

std::map<const Use*, const Use*> match_buffers(const Step& good, const Step& bad) {
  std::map<const Use*, const Use*> pairs;
  std::set<const Use*> taken;
  const auto match = [&](const auto& are_same) {
    for (const Use& now : bad.uses) {
      for (const Use& before : good.uses) {
        if (!pairs.contains(&now) && !taken.contains(&before) && are_same(before, now))
          taken.insert(pairs[&now] = &before);
      }
    }
  };
  const auto both_wrote = [](const Use& a, const Use& b) {
    return !a.extent.empty() && !b.extent.empty();
  };
  // The unused bytes of a struct may hold a stale address in one run alone.
  const bool same_form =
      !bad.is_launch() ||
      (good.kernel->parameters == bad.kernel->parameters &&
       (labels_of(good) == labels_of(bad) || good.kernel->symbol == bad.kernel->symbol));
  match([&](const Use& a, const Use& b) {
    return a.label == b.label && a.label != "*" && (same_form || !a.symbol.empty());
  });
  match([&](const Use& a, const Use& b) {
    return both_wrote(a, b) && a.plain_print == b.plain_print;
  });
  match([&](const Use& a, const Use& b) {
    return both_wrote(a, b) && a.extent.size() == b.extent.size();
  });
  match([&](const Use& a, const Use& b) {
    return both_wrote(a, b) && a.range.size() == b.range.size();
  });
  match([&](const Use& a, const Use& b) {
    return both_wrote(a, b) && name_of(good) == name_of(bad) && a.symbol.empty() &&
           b.symbol.empty();
  });
  return pairs;
}

}  // namespace lockstep::capture
