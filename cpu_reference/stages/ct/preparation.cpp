#include <utility>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/repairs.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/ct/stages.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages/ct/parallel_stages.hpp"
#include "cpu_reference/stages/ct/projector.hpp"
#include "cpu_reference/stages/ct/stages.hpp"

namespace lockstep::cpu {
namespace {

void line_integrals(HostTask& task) {
  const ct::Holds holds = ct::what_it_holds(specs_of(task.inputs), task.parameters());
  task.counts = {{"dead_pixels", 0}, {"floored", 0}, {"not_finite", 0}};
  if (holds == ct::Holds::line_integrals || holds == ct::Holds::unsure) {
    task.counts["not_finite"] = count_not_finite(task.input());
    return with_precision(task, [&]<class T>(T) {
      const Vector<T> values = finite_input<T>(task);
      const auto largest = static_cast<double>(std::ranges::max(values));
      if (holds == ct::Holds::unsure && largest > ct::deepest_line_integral)
        ct::refuse_counts(largest);
      store(task, "output", values);
    });
  }
  Call call = task.call;
  call.parameters.values["floor"] = ct::least_transmission;
  HostTask part{call, task.monitor, task.inputs, {Array(task.outputs[0].spec())}};
  const auto run = [&](void (*stage)(HostTask&)) {
    stage(part);
    for (const auto& [name, count] : part.counts) task.counts[name] += count;
    part.inputs["input"] = std::exchange(part.outputs[0], task.outputs[0]);
  };
  if (holds == ct::Holds::counts) run(flat_field);
  call.parameters.values["holds"] = "transmission";
  part.outputs = task.outputs;
  run(minus_log);
}

template <class T>
void repair_stripes(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const Vector<T> in = finite_input<T>(task);
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index columns = scan.extent(2);
  parallel_for(scan.extent(1), task.monitor, [&](Index row) {
    const auto at = [&](Index view, Index column) {
      return view * scan.stride(0) + row * columns + column;
    };
    std::vector<double> sums(columns);
    std::vector<double> steps(columns);
    for (Index view = 0; view < scan.extent(0); ++view) {
      for (Index c = 0; c < columns; ++c) {
        const auto value = static_cast<double>(in[at(view, c)]);
        sums[c] += value;
        if (view > 0) steps[c] += std::abs(value - static_cast<double>(in[at(view - 1, c)]));
      }
    }
    std::vector<ct::Repair> repairs;
    ct::plan_repairs(sums, steps, scan.extent(0), task.parameters(), repairs);
    for (Index view = 0; view < scan.extent(0); ++view) {
      const auto level = [&](Index c) {
        return static_cast<double>(in[at(view, c)]) - repairs[c].offset;
      };
      for (Index c = 0; c < columns; ++c) {
        const ct::Repair& repair = repairs[c];
        out[at(view, c)] = static_cast<Stored<T>>((1 - repair.weight) * level(repair.left) +
                                                  repair.weight * level(repair.right));
      }
    }
  });
}

template <class T>
void retrieve_phase(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const Volumes padded{1, 1, ct::padded_length(rows), ct::padded_length(columns)};
  const Index half = padded.half_spectrum().width;
  const ct::Blur blur = ct::paganin_blur(scan, task.parameters());
  const Vector<T> gains = tabulate(padded.height * half, [&](Index i) {
    return static_cast<T>(1 /
                          (1 + blur.down * squared(frequency(i / half, padded.height)) +
                           blur.across * squared(frequency(i % half, padded.width))) /
                          padded.size());
  });
  const auto nearest = [](Index i, Index size, Index length) {
    return i < (size + length) / 2 ? std::min(i, size - 1) : 0;
  };
  parallel_for(scan.extent(0), task.monitor, [&](Index view) {
    const Vector<T> frame = tabulate(padded.size(), [&](Index i) {
      const T value = in[(view * rows + nearest(i / padded.width, rows, padded.height)) * columns +
                         nearest(i % padded.width, columns, padded.width)];
      return std::isfinite(value) ? value : 1;
    });
    auto spectrum = Fourier<T>::half_spectrum(frame, padded, {task.monitor.stop});
    for (std::size_t i = 0; i < gains.size(); ++i) spectrum[i] *= gains[i];
    const Vector<T> smooth =
        Fourier<T>::from_half_spectrum(std::move(spectrum), padded, {task.monitor.stop});
    for (Index row = 0; row < rows; ++row)
      std::copy_n(&smooth[row * padded.width], columns, &out[(view * rows + row) * columns]);
  });
}

template <class T>
void stitch(HostTask& task) {
  using W = Wide<T>;
  const ArraySpec& scan = task.input().spec();
  const Vector<T> in = finite_input<T>(task);
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const auto last = static_cast<W>(columns - 1);
  const W center = ct::beam_of(scan, task.parameters()).center;
  const ct::SortedAngles orbit(scan.attributes[attribute::angles]);
  const std::vector<Index> kept = ct::first_half_turn(scan.attributes[attribute::angles]);
  parallel_for(std::ssize(kept) * rows, task.monitor, [&](Index line) {
    const Index view = kept[line / rows];
    const ct::Between back = orbit.at(scan.attributes[attribute::angles][view] + std::numbers::pi);
    const auto value = [&](Index of, W place) {
      const auto [cell, part] = cell_of<T>(std::clamp<W>(place, 0, last));
      const T* values = &in[(of * rows + line % rows) * columns];
      return (1 - part) * values[cell] + part * values[std::min(cell + 1, columns - 1)];
    };
    const auto trust = [&](W place) {
      return static_cast<T>(std::max<W>(0, std::min(place, last - place) + 1));
    };
    for (Index i = 0; i < 2 * columns; ++i) {
      const W u = static_cast<W>(i) - last - 0.5;
      const auto part = static_cast<T>(back.fraction);
      const T opposite =
          (1 - part) * value(back.first, center - u) + part * value(back.second, center - u);
      out[line * 2 * columns + i] =
          ratio(trust(center + u) * value(view, center + u) + trust(center - u) * opposite,
                trust(center + u) + trust(center - u));
    }
  });
}

template <class T>
void match_conjugates(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const Index columns = scan.extent(2);
  const ct::Conjugates pairs = ct::conjugates_of(scan);
  const auto cost = task.outputs[1].writable<Stored<T>>();
  const Index first = std::llround(2 * grid_of(task.outputs[1].spec()).first);
  const auto at = [&](Index view, Index column) {
    return finite_or_zero<Wide<T>>(in[view * scan.stride(0) + pairs.row * columns + column]);
  };
  parallel_for(std::ssize(cost), task.monitor, [&](Index candidate) {
    const Index doubled = first + candidate;
    Wide<T> mismatch = 0, squares = 0, total = 0, count = 0;
    for (Index v = 0; v < std::ssize(pairs.views); ++v) {
      for (Index i = std::max<Index>(0, doubled - columns + 1); i <= std::min(doubled, columns - 1);
           ++i) {
        const ct::Between& back =
            pairs.opposite[v * (2 * columns - 1) + 2 * i - doubled + columns - 1];
        if (back.first < 0) continue;
        const Wide<T> a = at(pairs.views[v], i);
        const Wide<T> b = (1 - back.fraction) * at(back.first, doubled - i) +
                          back.fraction * at(back.second, doubled - i);
        mismatch += squared(a - b);
        squares += a * a + b * b;
        total += a + b;
        count += 2;
      }
    }
    const Wide<T> floor = 1e-4 * squares;
    cost[candidate] = static_cast<Stored<T>>(
        squares > 0 ? (mismatch + floor) / (squares - total * total / count + floor) : 1);
  });
  choose_center(task);
}

template <class T>
void blank_corners(HostTask& task) {
  const Index height = task.input().spec().extent(-2);
  const Index width = task.input().spec().extent(-1);
  const double diameter =
      task.parameters().real("radius") * static_cast<double>(std::min(height, width));
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const auto outside = static_cast<Stored<T>>(task.parameters().real("value"));
  parallel_for(std::ssize(in) / width, task.monitor, [&](Index line) {
    const Index y = 2 * (line % height) - height + 1;
    for (Index i = line * width, x = 1 - width; x < width; ++i, x += 2)
      out[i] = static_cast<double>(x * x + y * y) > diameter * diameter ? outside : in[i];
  });
}

void prepare_scan(HostTask& task) {
  const std::string& kind = task.call.kind;
  with_precision(task, [&]<class T>(T) {
    if (kind == "remove_large_stripes") return repair_stripes<T>(task);
    if (kind == "paganin") return retrieve_phase<T>(task);
    if (kind == "stitch_360") return stitch<T>(task);
    kind == "find_fan_center" ? match_conjugates<T>(task) : blank_corners<T>(task);
  });
}

}  // namespace

std::vector<Implementation> scan_preparation_stages() {
  std::vector<Implementation> all{{"scan_geometry",
                                   [](HostTask& task) {
                                     task.monitor.check();
                                     pass_on(task, "input", "output");
                                   }},
                                  {"line_integrals", line_integrals},
                                  {"remove_rings", remove_rings},
                                  {"find_beam_decay", find_beam_decay},
                                  {"remove_beam_decay", remove_beam_decay},
                                  {"normalize_stripes", normalize_stripes},
                                  {"wavelet_stripes", wavelet_stripes},
                                  {"find_axis", find_axis},
                                  {"align_axis", align_axis}};
  for (const char* kind :
       {"remove_large_stripes", "paganin", "stitch_360", "find_fan_center", "circular_mask"})
    all.push_back({kind, prepare_scan});
  return all;
}

}  // namespace lockstep::cpu
