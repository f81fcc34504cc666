// libFuzzer's target for the files that users bring. An input is a name's ending, a line feed and
// the file's bytes. A Zarr store's are files, each a name, a line feed and bytes, with "\n--\n"
// between them, and raw_data.hpp describes ISMRMRD's. Anything but an array or an InputError is a
// finding.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/api/batch/item_rows.hpp"
#include "core/api/inputs/open.hpp"
#include "core/backend/user/signature.hpp"
#include "core/io/file.hpp"
#include "core/pipeline/pipeline.hpp"
#include "core/report/summary.hpp"
#include "tests/fuzz/raw_data.hpp"

namespace {

using namespace lockstep;

void read_data(const std::string& location) {
  const io::FileContents contents = io::open_data(location);
  summarize(contents);
  summary_json(contents);
  for (const io::StoredArray& array : contents.arrays) {
    constexpr Index most_bytes = 1 << 22;
    if (array.spec.bytes() > most_bytes || array.spec.size() == 0) continue;
    if (contents.file.extension() == ".zarr" && array.buffer > 16 * most_bytes) continue;
    const Array whole = array.read(whole_box(array.spec), {});
    Box part = whole_box(array.spec);
    for (Range& range : part) range.from = range.to / 2;
    if (!same_bits(array.read(part, {}), crop(whole, part))) std::abort();
  }
}

void read_items(const io::Path& table) {
  const Pipeline pipeline = parse_pipeline(
      "format = 1\ninputs.scan = 'a.h5'\nstage = [{id = 'recon', kind = 'backproject'}]", "a.toml");
  for (const batch::ItemRow& row : batch::read_item_rows(table, pipeline, "scan", {"sample"})) {
    if (row.fields.contains("note"))
      std::ignore = batch::NameTemplate(row.fields.at("note")).fill(row.fields);
  }
}

void read_store(const std::string& files) {
  const TemporaryFolder folder;
  const io::Path store = folder.path() / "a.zarr";
  std::filesystem::create_directories(store / "0");
  const Names known{".zgroup",   ".zattrs",     ".zarray", "zarr.json", "0/.zarray",
                    "0/.zattrs", "0/zarr.json", "0/0.0",   "0/c.0.0",   "c.0.0"};
  constexpr std::string_view between = "\n--\n";
  for (std::size_t from = 0; from < files.size();) {
    const std::string file = files.substr(from, files.find(between, from) - from);
    const std::string name = file.substr(0, file.find('\n'));
    if (name.size() < file.size() && std::ranges::count(known, name) > 0)
      write_file(store / name, file.substr(name.size() + 1));
    from += file.size() + between.size();
  }
  try {
    read_data(store);
  } catch (const InputError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const TemporaryFolder folder;
  const std::string input(data, data + size);
  const std::string ending = input.substr(0, input.find('\n'));
  const std::string file = ending.substr(0, ending.find(':'));
  if (input.starts_with("zarr\n")) {
    read_store(input.substr(5));
    return 0;
  }
  // The other formats are parsed by their libraries alone.
  const Names ours{"npy",    "npz",  "csv",   "txt", "mtx",  "mtx.gz", "mrc", "nii",
                   "nii.gz", "tif",  "hdr",   "raw", "toml", "ptx",    "cu",  "xtekct",
                   "log",    "txrm", "items", "edf", "fits", "mrd"};
  if (ending.size() == input.size() || std::ranges::count(ours, file) == 0 ||
      ending.find('/') != std::string::npos)
    return -1;
  const std::string bytes = input.substr(ending.size() + 1);
  file == "mrd" ? test::write_raw_data(folder.path() / "a.mrd", bytes)
                : write_file(folder.path() / ("a." + file), bytes);
  if (file == "hdr") write_file(folder.path() / "a.cfl", std::string(480, '\1'));
  try {
    if (file == "toml") {
      pipeline_text(parse_pipeline(bytes, folder.path() / "a.toml"));
    } else if (file == "items") {
      read_items(folder.path() / "a.items");
    } else if (file == "ptx" || file == "cu") {
      file == "ptx" ? user::ptx_signatures(bytes) : user::source_signatures(bytes);
    } else {
      read_data(folder.path() / ("a." + ending));
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
