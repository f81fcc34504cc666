#include "core/io/folder/esrf.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::esrf {
namespace {

/// A scan ends with a view at its last angle, and one for each quarter turn or so on the way back.
constexpr Index most_return_views = 12;

bool is_named(const Path& file, std::string_view start) {
  const Format* format = format_for(file);
  return format && format->name == "EDF" && lower_case(file.filename()).starts_with(start);
}

/// Finds the .info file of the scan. Reconstructed volumes have such files too, with other keys.
EdfHeader info_among(const std::vector<Path>& files, const std::string& view, Path& chosen) {
  EdfHeader found;
  for (const Path& file : files) {
    const EdfHeader info = naming(file, [&] {
      EdfHeader entries;
      LineReader lines(file);
      while (const auto line = lines.next()) entries.add(*line);
      return entries;
    });
    if (!info.entries.contains("tomo_n") ||
        (!chosen.empty() && !view.starts_with(file.stem().string())))
      continue;
    found = info;
    chosen = file;
  }
  return found;
}

/// The position of the rotation's motor in each frame; empty unless every header has it.
Numbers motor_angles(const std::vector<NumberedFile>& members) {
  std::vector<Numbers> each(members.size());
  parallel_for(std::ssize(members), {}, [&](Index i) {
    for (const EdfHeader& header : edf_headers(members[i].file)) {
      const std::string names = lower_case(header.text("motor_mne"));
      const std::string positions = header.text("motor_pos");
      std::vector<std::string_view> motors;
      std::vector<std::string_view> values;
      split_words(names, motors);
      split_words(positions, values);
      auto motor = std::ranges::find(motors, "srot");
      if (motor == motors.end()) motor = std::ranges::find(motors, "somega");
      const bool stated = motor != motors.end() && values.size() == motors.size();
      each[i].push_back(stated ? parse_written(values[motor - motors.begin()]).value_or(NAN) : NAN);
    }
  });
  Numbers all;
  for (const Numbers& own : each) all.insert(all.end(), own.begin(), own.end());
  return std::ranges::all_of(all, [](double angle) { return std::isfinite(angle); }) ? all
                                                                                     : Numbers();
}

/// The number of angles from the first on that keep rising, or keep falling.
Index steady_run(const Numbers& angles) {
  if (angles.size() < 2) return 0;
  const double sense = angles[1] - angles[0];
  Index run = 1;
  while (run < std::ssize(angles) && (angles[run] - angles[run - 1]) * sense > 0) ++run;
  return run;
}

/// Each frame's place in the scan. The files' numbers give it, so a lost file shifts no others.
Numbers view_numbers(const std::vector<NumberedFile>& members, Index frames) {
  Numbers numbers(frames);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  if (frames != std::ssize(members) || std::ranges::any_of(members, [](const NumberedFile& member) {
        return member.numbers.empty();
      }))
    return numbers;
  Numbers named(frames);
  for (Index i = 0; i < frames; ++i)
    named[i] = members[i].numbers.back() - members[0].numbers.back();
  return std::ranges::adjacent_find(named, std::greater_equal()) == named.end() ? named : numbers;
}

/// With no .info file, the last flats' name or the motor's turning back shows where the scan ends.
Index views_without_info(const ScanFiles& files, const Numbers& motor, Index frames) {
  const auto is_near_end = [&](double count) {
    return count >= static_cast<double>(std::max(frames - most_return_views, frames / 2 + 1)) &&
           count <= static_cast<double>(frames);
  };
  double last_flats = 0;
  for (const FileGroup& group : files.flats) {
    for (const NumberedFile& flat : group.members)
      last_flats = std::max(last_flats, views_before(flat).value_or(0));
  }
  const Index run = steady_run(motor);
  if (is_near_end(last_flats) && last_flats + 1 >= static_cast<double>(run))
    return static_cast<Index>(last_flats);
  return is_near_end(static_cast<double>(run)) ? run : frames;
}

}  // namespace

EdfHeader read_info(const ScanFiles& files, std::vector<Path>& read) {
  Path file;
  EdfHeader info = info_among(files.infos, files.views.members[0].file.filename(), file);
  if (!file.empty()) read.push_back(file);
  return info;
}

void drop_repeats(ScanFiles& files) {
  const auto drop = [](std::vector<FileGroup>& groups, std::string_view start) {
    const auto repeats = [&](const FileGroup& group) {
      return is_named(group.members[0].file, start);
    };
    if (!std::ranges::all_of(groups, repeats)) std::erase_if(groups, repeats);
  };
  drop(files.flats, "refhst");
  drop(files.darks, "darkend");
  drop(files.darks, "darkhst");
}

std::optional<double> views_before(const NumberedFile& flat) {
  const std::string pattern = lower_case(flat.pattern);
  const bool timed = (is_named(flat.file, "ref") &&
                      (pattern.starts_with("ref*_*") || pattern.starts_with("refhst*"))) ||
                     pattern.ends_with("bak_*_*");
  return timed ? std::optional(flat.numbers.back()) : std::nullopt;
}

bool is_summed_dark(const Path& file) { return is_named(file, "darkend"); }

StoredArray mean_dark(const StoredArray& sums, const Path& file) {
  const double frames = sums.spec.rank() > 2 ? static_cast<double>(sums.spec.extent(0)) : 1;
  std::optional<double> exposures = edf_headers(file)[0].number("no_summed");
  if (!exposures) {
    const Path folder = std::filesystem::absolute(file).parent_path();
    std::vector<Path> infos = files_two_deep(folder);
    std::erase_if(infos, [&](const Path& one) {
      return lower_case(one.extension()) != ".info" || one.parent_path() != folder;
    });
    Path chosen;
    if (const auto all = info_among(infos, "", chosen).number("dark_n")) exposures = *all / frames;
  }
  if (!exposures || *exposures < 1)
    throw InputError(
        fmt::format("{} is a sum of darks, and no DARK_N in a .info file says of how many; give "
                    "their mean with --input darks=FILE, or its level with --input darks=NUMBER",
                    file.filename().string()));
  return scaled(sums, 1 / *exposures, 0);
}

Rotation rotation_of(const ScanFiles& files, const EdfHeader& info, Index frames) {
  Numbers motor = motor_angles(files.views.members);
  if (std::ssize(motor) != frames) motor.clear();
  const double count = info.number("tomo_n").value_or(0);
  const Numbers numbers = view_numbers(files.views.members, frames);
  const Index views =
      count >= 1 ? std::ranges::count_if(numbers, [&](double number) { return number < count; })
                 : views_without_info(files, motor, frames);
  if (frames - views > most_return_views)
    throw InputError(
        fmt::format("it has {}, but its .info file says TOMO_N={:g}; give the inputs scan, flats "
                    "and darks as globs",
                    counted(frames, "view"), count));
  if (!motor.empty()) motor.resize(views);
  const double range = info.number("scanrange").value_or(0);
  if (count < 1 || range == 0) {
    // In a continuous scan, the headers may keep the motor's position from before it.
    const bool moves = std::ranges::adjacent_find(motor) == motor.end() && motor.size() > 1;
    return {views, moves ? motor : Numbers()};
  }
  Numbers even(views);
  for (Index i = 0; i < views; ++i) even[i] = numbers[i] * range / count;
  if (steady_run(motor) < views) return {views, even};
  const double turned = std::abs(motor.back() - motor.front());
  if (std::abs(turned - std::abs(even.back())) <= std::abs(range) * (2 / count + 0.01))
    return {views, motor};
  return {
      views,
      {},
      fmt::format(
          "its headers say that the motor turned by {:g} degrees, and its .info file {:g}; give "
          "the angles with --input angles=FILE, or with --set angles.start and angles.stop",
          turned, range)};
}

void describe_beam(const EdfHeader& info, ArraySpec& scan) {
  constexpr double millimetres_per_micrometre = 1e-3;
  if (const double pixel = info.number("pixelsize").value_or(0); pixel > 0)
    scan.axes[1].spacing = scan.axes[2].spacing = pixel * millimetres_per_micrometre;
  if (const double energy = info.number("energy").value_or(0); energy > 0)
    scan.attributes.set(attribute::energy, energy);
  if (const double distance = info.number("distance").value_or(0); distance > 0)
    scan.attributes.set(attribute::distance, distance);
}

}  // namespace lockstep::io::esrf
