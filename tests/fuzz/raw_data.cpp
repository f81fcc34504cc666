#include "tests/fuzz/raw_data.hpp"

#include <array>
#include <cstddef>
#include <cstring>

#include "core/io/hdf5_object.hpp"

namespace lockstep::test {
namespace {

using io::hdf5::check;
using io::hdf5::Object;

constexpr const char* writing = "writing raw data";
constexpr std::array sizes{"number_of_samples",    "active_channels", "discard_pre",
                           "discard_post",         "center_sample",   "encoding_space_ref",
                           "trajectory_dimensions"};
constexpr std::array counters{"kspace_encode_step_1",
                              "kspace_encode_step_2",
                              "slice",
                              "contrast",
                              "phase",
                              "repetition",
                              "set"};

struct Record {
  std::uint64_t flags;
  std::array<std::uint8_t, 8> sizes;  ///< The last is the number of floats that the data lacks.
  std::array<std::uint16_t, 8> counters;
  std::array<float, 3> position, slice_direction;
  std::array<float, 3> start, step;  ///< The trajectory is a straight line.
};

struct Row {
  Record head;
  hvl_t trajectory;
  hvl_t data;
};

Object row_type() {
  const auto compound = [](std::size_t size) {
    return Object(H5Tcreate(H5T_COMPOUND, size), writing);
  };
  const auto insert = [](const Object& into, const char* name, std::size_t offset, hid_t type) {
    check(H5Tinsert(into.id(), name, offset, type), writing);
  };
  const hsize_t three = 3;
  const Object vector(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three), writing);
  const Object floats(H5Tvlen_create(H5T_NATIVE_FLOAT), writing);
  const Object indices = compound(sizeof(Record::counters));
  const Object head = compound(sizeof(Record));
  for (std::size_t i = 0; i < counters.size(); ++i) {
    insert(indices, counters[i], 2 * i, H5T_NATIVE_UINT16);
    insert(head, sizes[i], offsetof(Record, sizes) + i, H5T_NATIVE_UINT8);
  }
  insert(head, "flags", offsetof(Record, flags), H5T_NATIVE_UINT64);
  insert(head, "idx", offsetof(Record, counters), indices.id());
  insert(head, "position", offsetof(Record, position), vector.id());
  insert(head, "slice_dir", offsetof(Record, slice_direction), vector.id());
  Object row = compound(sizeof(Row));
  insert(row, "head", offsetof(Row, head), head.id());
  insert(row, "traj", offsetof(Row, trajectory), floats.id());
  insert(row, "data", offsetof(Row, data), floats.id());
  return row;
}

}  // namespace

void write_raw_data(const io::Path& file, const std::string& bytes) {
  const std::string xml = bytes.substr(0, bytes.find("\n--\n"));
  std::vector<Row> rows;
  std::vector<std::vector<float>> lists;
  for (std::size_t at = xml.size() + 4; at + sizeof(Record) <= bytes.size(); at += sizeof(Record)) {
    Record head{};
    std::memcpy(&head, &bytes[at], sizeof head);
    const int samples = head.sizes[0];
    const int coils = head.sizes[1] %= 4;
    const int dimensions = head.sizes[6] %= 6;
    std::vector<float> trajectory;
    for (int i = 0; i < samples; ++i) {
      for (int k = 0; k < dimensions; ++k)
        trajectory.push_back(head.start[k % 3] + static_cast<float>(i) * head.step[k % 3]);
    }
    std::vector<float> data(std::max(0, 2 * samples * coils - head.sizes[7]));
    for (std::size_t i = 0; i < data.size(); ++i) data[i] = static_cast<float>((at + i * i) % 7);
    rows.push_back({head, {trajectory.size(), trajectory.data()}, {data.size(), data.data()}});
    lists.push_back(std::move(trajectory));
    lists.push_back(std::move(data));
  }
  const Object root = io::hdf5::create_file(file);
  const Object group = root.group("dataset");
  io::hdf5::write_text(group, "xml", xml);
  const Object type = row_type();
  const Object table(
      H5Dcreate2(group.id(), "data", type.id(), io::hdf5::make_space({std::ssize(rows)}).id(),
                 H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
      writing);
  check(H5Dwrite(table.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, rows.data()), writing);
}

}  // namespace lockstep::test
