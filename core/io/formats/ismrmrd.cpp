// This file sorts the acquisitions of an ISMRMRD file by their purpose, and makes an array of each.

#include "core/io/formats/ismrmrd.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/io/format.hpp"

namespace lockstep::io {
namespace ismrmrd {
namespace {

constexpr const char* unlike_readouts = "its readouts differ in length or in their coils";

struct Purposes {
  Acquisitions imaging;
  Acquisitions calibration;
  Acquisitions noise;
  Acquisitions navigators;
};

Purposes sort_by_purpose(const Acquisitions& all, std::size_t encodings) {
  constexpr std::array unused{Flag::navigation,      Flag::hp_feedback,
                              Flag::dummy_scan,      Flag::rt_feedback,
                              Flag::coil_correction, Flag::stabilisation_reference,
                              Flag::stabilisation};
  Purposes sorted;
  for (const Acquisition& head : all) {
    if (std::ranges::any_of(unused, [&](Flag flag) { return head.has(flag); })) continue;
    if (head.coils == 0 || head.kept_samples() <= 0)
      throw InputError(
          fmt::format("acquisition {} has no samples, so the file may be unfinished", head.number));
    if (head.encoding >= encodings)
      throw InputError(
          fmt::format("acquisition {} belongs to an encoding that its header lacks", head.number));
    const bool calibration =
        head.has(Flag::calibration) && !head.has(Flag::calibration_and_imaging);
    (head.has(Flag::noise)              ? sorted.noise
     : head.has(Flag::phase_correction) ? sorted.navigators
     : calibration                      ? sorted.calibration
                                        : sorted.imaging)
        .push_back(head);
  }
  return sorted;
}

/// Whether calibration lines are a scan of their own, whose contrast may not be the image's. Then
/// they measure some of its lines again.
bool is_separate(const Purposes& sorted, const Encoding& encoding) {
  const auto place = [](const Acquisition& head) {
    const Acquisition::Counters& at = head.counters;
    return std::array{at.step_1, at.step_2, at.slice, at.contrast, at.phase, at.repetition, at.set};
  };
  std::set<std::array<std::uint16_t, 7>> measured;
  for (const Acquisition& head : sorted.imaging) measured.insert(place(head));
  return std::ranges::any_of(sorted.calibration, [&](const Acquisition& head) {
    return encoding.separate_calibration || head.encoding != sorted.imaging[0].encoding ||
           measured.contains(place(head));
  });
}

class RawData {
 public:
  RawData(AcquisitionTable table, std::vector<Encoding> encodings)
      : table_(std::move(table)), encodings_(std::move(encodings)) {}

  FileContents open() {
    const Acquisitions all = table_.headers();
    Purposes sorted = sort_by_purpose(all, encodings_.size());
    if (sorted.imaging.empty()) std::swap(sorted.imaging, sorted.calibration);
    std::map<int, Acquisitions> encoded;
    for (const Acquisition& head : sorted.imaging) encoded[head.encoding].push_back(head);
    for (const auto& [number, lines] : encoded) {
      const bool first = number == encoded.begin()->first;
      add_kspace(first ? "" : fmt::format("_{}", number),
                 {lines, first ? sorted.calibration : Acquisitions(), {}, sorted.navigators});
    }
    if (!sorted.noise.empty()) add_lines("noise", sorted.noise);
    if (are_alike(all)) add_lines("acquisitions", all);
    if (contents_.arrays.empty() && !contents_.problems.empty())
      throw InputError(contents_.problems.begin()->second);
    return contents_;
  }

 private:
  static bool are_alike(const Acquisitions& lines) {
    return std::ranges::all_of(lines, [&](const Acquisition& head) {
      return head.samples == lines[0].samples && head.coils == lines[0].coils &&
             head.dimensions == lines[0].dimensions;
    });
  }

  void add(const std::string& name, StoredArray array) {
    contents_.arrays.emplace_back(std::move(array)).name = name;
  }

  void add_lines(const std::string& name, const Acquisitions& lines) {
    if (!are_alike(lines))
      contents_.problems[name] = unlike_readouts;
    else
      add(name, stored_lines(table_, lines));
  }

  void add_kspace(const std::string& suffix, Purposes sorted) {
    const Encoding& encoding = encodings_[sorted.imaging[0].encoding];
    if (!is_separate(sorted, encoding))
      std::ranges::copy(std::exchange(sorted.calibration, {}), std::back_inserter(sorted.imaging));
    if (const auto placed = place_lines(table_, sorted.imaging, encoding)) {
      std::vector<GridLines> groups{*placed};
      if (!sorted.calibration.empty())
        groups.push_back(place_calibration(sorted.calibration, encoding));
      const std::vector<StoredArray> arrays =
          cartesian_kspace(table_, groups, encoding, sorted.navigators);
      add("kspace" + suffix, arrays.front());
      if (arrays.size() > 1) add("calibration", arrays.back());
      if (sorted.imaging[0].dimensions > 0 && are_alike(sorted.imaging))
        add("trajectory" + suffix, stored_trajectory(table_, sorted.imaging));
    } else {
      add_shots(suffix, sorted.imaging, encoding);
    }
  }

  void add_shots(const std::string& suffix, const Acquisitions& lines,
                 const Encoding& encoding) try {
    if (!are_alike(lines)) throw InputError(unlike_readouts);
    const Shots shots = shots_of(table_, lines, encoding);
    add("kspace" + suffix, shots.samples);
    if (shots.trajectory) add("trajectory" + suffix, *shots.trajectory);
  } catch (const InputError& error) {
    contents_.problems["kspace" + suffix] = error.what();
  }

  /// A separate scan gives one set of coil maps for each slice, so its first frame is used.
  [[nodiscard]] GridLines place_calibration(Acquisitions lines, const Encoding& image) const {
    const Acquisition first = lines[0];
    std::erase_if(lines, [&](const Acquisition& head) {
      const auto frame = [](const Acquisition& one) {
        return std::array{one.encoding, one.counters.contrast, one.counters.phase,
                          one.counters.repetition, one.counters.set};
      };
      return frame(head) != frame(first);
    });
    const Encoding& own = encodings_[first.encoding];
    const std::optional<GridLines> placed = place_lines(table_, lines, own);
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= 0.01 * b; };
    if (!placed || !std::equal(own.encoded_field.begin() + 1, own.encoded_field.end(),
                               image.encoded_field.begin() + 1, is_near))
      throw InputError(
          "its calibration scan is not on the grid of its images, or has another field of view");
    return *placed;
  }

  AcquisitionTable table_;
  std::vector<Encoding> encodings_;
  FileContents contents_{.format = "ISMRMRD"};
};

bool has_link(const hdf5::Object& root, const std::string& path) {
  return H5Lexists(root.id(), path.c_str(), H5P_DEFAULT) > 0;
}

}  // namespace

std::optional<FileContents> open_raw_data(const Path& file, const std::string& wanted) {
  const hdf5::Object root = hdf5::open_for_reading(file);
  Names groups = root.children();
  std::erase_if(groups, [&](const std::string& group) {
    if (!has_link(root, group + "/xml") || !has_link(root, group + "/data")) return true;
    const auto lock = lock_tables();
    return hdf5::dtype_of(root.open(group + "/data")).has_value();
  });
  const Names path = split(wanted, '/');
  const bool named = !wanted.empty() && std::ranges::count(groups, path[0]) > 0;
  if (groups.empty() || (!wanted.empty() && has_link(root, wanted) && (!named || path.size() > 1)))
    return std::nullopt;
  if (groups.size() > 1 && !named)
    throw InputError("it holds several ISMRMRD scans; name one, as in FILE:" +
                     join(groups, " or FILE:"));
  const std::string group = named ? path[0] : groups[0];
  FileContents contents =
      RawData({file, group + "/data"}, parse_header(hdf5::read_text(root.open(group + "/xml"))))
          .open();
  const std::string array = named ? (path.size() > 1 ? path[1] : "") : wanted;
  contents.choose(array.empty() && (find_named(contents.arrays, "kspace") ||
                                    contents.problems.contains("kspace"))
                      ? "kspace"
                      : array);
  return contents;
}

}  // namespace ismrmrd

Format ismrmrd_format() {
  const auto open = [](const Path& file, const std::string& dataset) {
    const Format* inside = format_inside(file);
    if (!inside || inside->name != "HDF5") throw InputError("it is not ISMRMRD, which is HDF5");
    return inside->open(file, dataset);
  };
  return {.name = "ISMRMRD", .endings = {".mrd"}, .open = open};
}

}  // namespace lockstep::io
