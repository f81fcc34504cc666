// BART's pair: NAME.hdr lists the dimensions, and NAME.cfl holds complex64, the first index
// fastest.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

FileContents open_bart(const Path& file, const std::string& dataset) {
  const Path header = Path(file).replace_extension(".hdr");
  const Path data = file == header ? Path(file).replace_extension(".cfl") : file;
  std::string text =
      naming(header.filename(), [&] { return plain_bytes(header).text(0, 1 << 16); });
  if (!text.starts_with('#') && file == header && text.size() >= 348)
    return nifti_formats().front().open(file, dataset);  // Its header has this ending too.
  std::erase(text, '\r');
  const Names lines = split(text, '\n');
  const auto title = std::ranges::find(lines, "# Dimensions");
  if (lines.end() - title < 2)
    throw InputError(header.filename().string() + " lists no dimensions, as BART's header would");
  Shape shape;
  for (const std::string& digits : split(title[1], ' ')) {
    if (!digits.empty() && shape.emplace_back(parse_integer(digits).value_or(0)) < 1)
      throw InputError(
          fmt::format("{} has the dimension '{}'", header.filename().string(), digits));
  }
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  std::ranges::reverse(shape);
  const ArraySpec spec = claimed_spec(DType::complex64, shape);
  const auto open = [data] { return naming(data.filename(), [&] { return plain_bytes(data); }); };
  if (open().size > spec.bytes())
    throw InputError(
        fmt::format("its header says {} bytes, but the data is {}", spec.bytes(), open().size));
  return {.format = "BART",
          .other_files = {header, data},
          .arrays = {column_major(laid_out(open, {spec}))}};
}

void write_bart(const Path& file, const Array& array, const Extras& /*extras*/,
                const Monitor& monitor) {
  std::vector<int> order(array.spec().axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  Sink sink(file);
  sink.write(transpose(array, order).memory().bytes(), monitor);
  sink.close();
}

DType bart_holds(const ArraySpec& spec) {
  if (spec.rank() > 16) throw InputError("BART has at most 16 dimensions");
  return DType::complex64;
}

Format::Companion bart_header(const Path& file, const ArraySpec& spec) {
  if (lower_case(file.extension()) != ".cfl") throw InputError("name BART's pair by its .cfl file");
  return {
      Path(file).replace_extension(".hdr"),
      fmt::format("# Dimensions\n{}\n", fmt::join(spec.rank() > 0 ? spec.shape() : Shape{1}, " "))};
}

}  // namespace

Format bart_format() {
  return {.name = "BART",
          .endings = {".cfl", ".hdr"},
          .open = open_bart,
          .write = write_bart,
          .holds = bart_holds,
          .companion = bart_header};
}

}  // namespace lockstep::io
