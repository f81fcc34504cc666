// This file reads the table of acquisitions of an ISMRMRD file.

#include <algorithm>
#include <cstddef>

#include <fmt/format.h>

#include "core/io/formats/ismrmrd.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::ismrmrd {
namespace {

using hdf5::check;
using hdf5::Object;

constexpr const char* reading_table = "reading its acquisitions";

struct Member {
  const char* name;
  std::size_t offset;
  hid_t type;
};

Object member_type(hid_t compound, const char* name) {
  const int index = H5Tget_member_index(compound, name);
  if (index < 0) throw InputError(fmt::format("its acquisitions have no field {}", name));
  return {H5Tget_member_type(compound, index), reading_table};
}

/// A type in memory with those members of a `stored` one, which must have them all.
Object some_members(const Object& stored, std::size_t size, const std::vector<Member>& members) {
  Object type(H5Tcreate(H5T_COMPOUND, size), reading_table);
  for (const auto& [name, offset, own] : members) {
    member_type(stored.id(), name);
    check(H5Tinsert(type.id(), name, offset, own), reading_table);
  }
  return type;
}

Object header_type(const Object& stored) {
  using Counters = Acquisition::Counters;
  const Object head = member_type(stored.id(), "head");
  const hid_t number = H5T_NATIVE_UINT16;
  const hsize_t three = 3;
  const Object vector(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three), reading_table);
  const Object counters =
      some_members(member_type(head.id(), "idx"), sizeof(Counters),
                   {{"kspace_encode_step_1", offsetof(Counters, step_1), number},
                    {"kspace_encode_step_2", offsetof(Counters, step_2), number},
                    {"slice", offsetof(Counters, slice), number},
                    {"contrast", offsetof(Counters, contrast), number},
                    {"phase", offsetof(Counters, phase), number},
                    {"repetition", offsetof(Counters, repetition), number},
                    {"set", offsetof(Counters, set), number}});
  const Object fields =
      some_members(head, sizeof(Acquisition),
                   {{"flags", offsetof(Acquisition, flags), H5T_NATIVE_UINT64},
                    {"number_of_samples", offsetof(Acquisition, samples), number},
                    {"active_channels", offsetof(Acquisition, coils), number},
                    {"discard_pre", offsetof(Acquisition, discard_pre), number},
                    {"discard_post", offsetof(Acquisition, discard_post), number},
                    {"center_sample", offsetof(Acquisition, centre_sample), number},
                    {"encoding_space_ref", offsetof(Acquisition, encoding), number},
                    {"trajectory_dimensions", offsetof(Acquisition, dimensions), number},
                    {"idx", offsetof(Acquisition, counters), counters.id()},
                    {"position", offsetof(Acquisition, position), vector.id()},
                    {"slice_dir", offsetof(Acquisition, slice_direction), vector.id()}});
  return some_members(stored, sizeof(Acquisition), {{"head", 0, fields.id()}});
}

/// Lists of floats, which the library allocates as it reads them.
struct FloatLists {
  std::vector<hvl_t> lists;

  explicit FloatLists(std::size_t count) : lists(count) {}
  FloatLists(const FloatLists&) = delete;
  FloatLists& operator=(const FloatLists&) = delete;
  ~FloatLists() {
    for (const hvl_t& list : lists) H5free_memory(list.p);
  }
};

/// An array whose first axis goes through acquisitions, each of which holds its other two.
StoredArray by_acquisition(const AcquisitionTable& table, const Acquisitions& lines,
                           const char* field, const ArraySpec& spec) {
  claimed_spec(spec.dtype, spec.shape());
  return filled_by(spec, [=](const Box& box, const Array& into, const Monitor& monitor) {
    const Acquisitions wanted(lines.begin() + box[0].from, lines.begin() + box[0].to);
    const Index size = size_of(spec.dtype);
    std::byte* place = into.memory().bytes().data();
    table.read(field, wanted, monitor, [&](std::size_t, std::span<const float> values) {
      for (Index row = box[1].from; row < box[1].to; ++row)
        place = std::copy_n(&std::as_bytes(values)[(row * spec.extent(2) + box[2].from) * size],
                            box[2].size() * size, place);
      return true;
    });
  });
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_tables() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

Acquisitions AcquisitionTable::headers() const {
  const auto lock = lock_tables();
  const Object dataset = hdf5::open_for_reading(file).open(name);
  const Shape shape = hdf5::shape_of(dataset);
  if (shape.size() != 1 || shape[0] == 0) throw InputError("it holds no acquisitions");
  // The samples of an acquisition cannot be compressed, and take a heap entry of 24 bytes or more.
  const auto bytes = static_cast<Index>(std::filesystem::file_size(dataset.file()));
  if (shape[0] > bytes / 24)
    throw InputError(fmt::format("it claims {} acquisitions, which it cannot hold", shape[0]));
  const Object type = header_type({H5Dget_type(dataset.id()), reading_table});
  Acquisitions all(shape[0]);
  check(H5Dread(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()), reading_table);
  Index claimed = 0;
  for (Index i = 0; i < shape[0]; ++i) {
    all[i].number = i;
    if ((all[i].flags >> (static_cast<unsigned>(Flag::compressed) - 1) & 15U) != 0)
      throw InputError("its samples are compressed, which only their vendor's converter undoes");
    claimed += Index{all[i].samples} * (8 * all[i].coils + 4 * all[i].dimensions);
    if (claimed > bytes)
      throw InputError(fmt::format("it is cut short: it cannot hold acquisition {}", i));
  }
  return all;
}

void AcquisitionTable::read(
    const char* field, const Acquisitions& wanted, const Monitor& monitor,
    const std::function<bool(std::size_t, std::span<const float>)>& take) const {
  constexpr std::size_t batch = 32;
  const auto lock = lock_tables();
  const Object dataset = hdf5::open_for_reading(file).open(name);
  const Object floats(H5Tvlen_create(H5T_NATIVE_FLOAT), reading_table);
  const Object type = some_members({H5Dget_type(dataset.id()), reading_table}, sizeof(hvl_t),
                                   {{field, 0, floats.id()}});
  const Object space(H5Dget_space(dataset.id()), reading_table);
  for (std::size_t first = 0; first < wanted.size(); first += batch) {
    monitor.report(static_cast<double>(first) / static_cast<double>(wanted.size()));
    const auto some = std::span(wanted).subspan(first, std::min(batch, wanted.size() - first));
    std::vector<hsize_t> numbers(some.size());
    std::ranges::transform(some, numbers.begin(), &Acquisition::number);
    check(H5Sselect_elements(space.id(), H5S_SELECT_SET, numbers.size(), numbers.data()),
          reading_table);
    FloatLists values(some.size());
    check(H5Dread(dataset.id(), type.id(), hdf5::make_space({std::ssize(some)}).id(), space.id(),
                  H5P_DEFAULT, values.lists.data()),
          reading_table);
    for (std::size_t i = 0; i < some.size(); ++i) {
      const auto& [length, start] = values.lists[i];
      const std::size_t each =
          std::string_view(field) == "data" ? 2U * some[i].coils : some[i].dimensions;
      if (length != each * some[i].samples) {
        throw InputError(
            fmt::format("acquisition {} has {} numbers in its {}, and its header says {}",
                        some[i].number, length, field, each * some[i].samples));
      }
      if (!take(first + i, {static_cast<const float*>(start), length})) return;
    }
  }
}

StoredArray stored_lines(const AcquisitionTable& table, const Acquisitions& lines) {
  return by_acquisition(
      table, lines, "data",
      {DType::complex64,
       {{"line", std::ssize(lines)}, {"coil", lines[0].coils}, {"readout", lines[0].samples}},
       {}});
}

StoredArray stored_trajectory(const AcquisitionTable& table, const Acquisitions& lines) {
  return by_acquisition(table, lines, "traj",
                        {DType::float32,
                         {{"line", std::ssize(lines)},
                          {"readout", lines[0].samples},
                          {"dimension", lines[0].dimensions}},
                         {}});
}

Samples kept_samples(const Acquisition& head, bool reversed, std::span<const float> data) {
  Samples kept;
  kept.reserve(head.coils * head.kept_samples());
  for (Index coil = 0; coil < head.coils; ++coil) {
    for (Index i = 0; i < head.kept_samples(); ++i) {
      const Index at =
          coil * head.samples + head.discard_pre + (reversed ? head.kept_samples() - 1 - i : i);
      kept.emplace_back(data[2 * at], data[2 * at + 1]);
    }
  }
  return kept;
}

}  // namespace lockstep::io::ismrmrd
