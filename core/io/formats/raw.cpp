// A raw file holds only numbers, and the user describes it as FILE:TYPE,SHAPE[,offset=BYTES][,big].

#include <algorithm>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/layout.hpp"

namespace lockstep::io {
namespace {

FileContents open_raw(const Path& file, const std::string& dataset) {
  const Names words = split(dataset, ',');
  const auto misdescribed = [&] {
    return InputError(
        fmt::format("a raw file needs its type and shape, as in {}:uint16,180x480x640; "
                    ",offset=BYTES and ,big (-endian) may follow",
                    file.filename().string()));
  };
  if (!describes_raw(dataset)) throw misdescribed();
  Shape shape;
  for (const std::string& digits : split(words[1], 'x')) {
    if (shape.emplace_back(parse_integer(digits).value_or(0)) < 1) throw misdescribed();
  }
  StorageLayout layout{.spec = claimed_spec(find_dtype(words[0]).value_or(DType::float32), shape),
                       .half = words[0] == "float16"};
  for (const std::string& word : std::span(words).subspan(2)) {
    const auto offset = word.starts_with("offset=") ? parse_integer(word.substr(7)) : std::nullopt;
    if (offset.value_or(-1) < 0 && word != "big" && word != "little") throw misdescribed();
    layout.offset = offset.value_or(layout.offset);
    layout.swapped = layout.swapped || word == "big";
  }
  StoredArray array = laid_out([file] { return plain_bytes(file); }, layout);
  const Index left =
      plain_bytes(file).size - layout.offset - layout.spec.bytes() / (layout.half ? 2 : 1);
  if (left > 0)
    array.warnings.push_back(fmt::format(
        "{} follow the array; are its type, shape and offset right?", counted(left, "byte")));
  return {.format = "raw", .arrays = {array}};
}

}  // namespace

bool describes_raw(const std::string& dataset) {
  const Names words = split(dataset, ',');
  return words.size() > 1 && (find_dtype(words[0]) || words[0] == "float16");
}

Format raw_format() { return {"raw", {".raw", ".bin", ".vol"}, {}, open_raw}; }

}  // namespace lockstep::io
