// A .npy file has a magic string, a version, the header's length, a Python dict, and the elements.
// An .npz file is a zip archive of such files.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include "core/array/checksum.hpp"
#include "core/array/make.hpp"
#include "core/array/spec_json.hpp"
#include "core/io/format.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// The text of a key's value, up to the first of `closers` after its first character.
std::string dict_value(const std::string& dict, const std::string& key, const char* closers) {
  const std::size_t colon = dict.find(':', dict.find(key));
  const std::size_t from =
      colon == std::string::npos ? colon : dict.find_first_not_of(' ', colon + 1);
  const std::size_t to = from == std::string::npos ? from : dict.find_first_of(closers, from + 1);
  if (to == std::string::npos) throw InputError("its NumPy header has no " + key);
  return dict.substr(from, to - from);
}

struct NotNumbers : InputError {
  using InputError::InputError;
};

StoredArray npy_array(const std::function<Bytes()>& open) {
  const Bytes bytes = open();
  const std::string start = bytes.text(0, 10);
  if (!start.starts_with(npy_magic)) throw InputError("it is not a NumPy file");
  const std::string head = start + (number_at<char>(start, 6) == 1 ? "" : bytes.text(10, 2));
  const Index length =
      head[6] == 1 ? number_at<std::uint16_t>(head, 8) : number_at<std::uint32_t>(head, 8);
  const std::string dict = bytes.text(std::ssize(head), std::min<Index>(length, 1 << 20));
  if (std::ssize(dict) != length) throw InputError("its NumPy header is cut short or damaged");

  const std::string type = dict_value(dict, "descr", "'\"").substr(1);
  const std::string code = type.size() < 3 ? "?" : type.substr(1);
  std::optional<DType> dtype = find_dtype(code[0], parse_integer(code.substr(1)).value_or(0));
  if (code == "f2" || code == "b1") dtype = code == "f2" ? DType::float32 : DType::uint8;
  if (!dtype)
    throw NotNumbers(
        fmt::format("its elements ('{}') are not integers, or floats of up to 64 bits", type));
  Shape shape;
  for (std::string digits : split(dict_value(dict, "shape", ")").substr(1), ',')) {
    if (digits.ends_with('L')) digits.pop_back();  // Python 2 wrote such integers.
    if (!digits.empty() && shape.emplace_back(parse_integer(digits).value_or(-1)) < 0)
      throw InputError("its NumPy header has a malformed shape");
  }
  const bool fortran = dict_value(dict, "fortran_order", ",}").starts_with("True");
  if (fortran) std::ranges::reverse(shape);
  const StoredArray array = laid_out(
      open, {claimed_spec(*dtype, shape), std::ssize(head) + length, type[0] == '>', code == "f2"});
  return fortran ? column_major(array) : array;
}

Path description_file(const Path& file) { return file.string() + ".json"; }

/// A hash of samples of the file, which shows whether a JSON sidecar describes these values.
std::string fingerprint(const Path& file) {
  constexpr Index parts = 64;
  const Bytes bytes = plain_bytes(file);
  std::string sample = std::to_string(bytes.size);
  for (Index i = 0; i < parts; ++i) sample += bytes.text(bytes.size / parts * i, 1024);
  return checksum(array_from(image_spec({std::ssize(sample)}, DType::uint8),
                             [&](Index i) { return static_cast<unsigned char>(sample[i]); }));
}

/// Applies a JSON sidecar if it still matches. NumPy may have overwritten the array and left the
/// sidecar.
void read_description(const Path& file, const std::string& text, StoredArray& array) {
  if (text.find("axis_names") == std::string::npos) return;  // Another program wrote the file.
  std::optional<ArraySpec> spec = parse_spec_json(text);
  const std::string stated = spec ? spec->attributes[AttributeKey<std::string>{"fingerprint"}] : "";
  if (!spec || spec->shape() != array.spec.shape() ||
      !contains_word(text, name_of(array.spec.dtype)) ||
      (!stated.empty() && stated != fingerprint(file))) {
    return array.warnings.push_back(
        description_file(file).filename().string() +
        " is damaged or describes other values, so its axes and spacing are not used");
  }
  spec->attributes.erase("fingerprint");
  array.spec = spec->as(array.spec.dtype);
}

FileContents open_npy(const Path& file, const std::string& /*dataset*/) {
  FileContents contents{.format = "NumPy",
                        .arrays = {npy_array([file] { return plain_bytes(file); })}};
  std::error_code absent;
  for (const Path& beside :
       {description_file(file), description_file(std::filesystem::canonical(file, absent))}) {
    if (!std::filesystem::is_regular_file(beside, absent)) continue;
    read_description(file, read_file(contents.other_files.emplace_back(beside)),
                     contents.arrays[0]);
    break;
  }
  return contents;
}

using Archive = std::shared_ptr<zip_t>;

Archive open_archive(const Path& file) {
  int status = 0;
  zip_t* archive = zip_open(file.c_str(), ZIP_RDONLY, &status);
  if (!archive) throw InputError("it is not a zip archive, or is cut short");
  return {archive, zip_discard};
}

Bytes member_bytes(const Archive& archive, Index index, Index archive_size) {
  zip_stat_t status;
  zip_file_t* opened = zip_stat_index(archive.get(), index, 0, &status) == 0
                           ? zip_fopen_index(archive.get(), index, 0)
                           : nullptr;
  if (!opened) throw InputError(zip_strerror(archive.get()));
  const std::shared_ptr<zip_file_t> member(opened,
                                           [archive](zip_file_t* done) { zip_fclose(done); });
  const auto read = [member, position = std::make_shared<Index>()](Index offset,
                                                                   std::span<std::byte> out) {
    const auto next = [&](std::span<std::byte> into) {
      const Index count = zip_fread(member.get(), into.data(), into.size());
      if (count < 0)
        throw InputError(fmt::format("its data is damaged: {}", zip_file_strerror(member.get())));
      *position += count;
      return count;
    };
    std::vector<std::byte> skipped(std::clamp<Index>(offset - *position, 0, 1 << 16));
    while (*position < offset) {
      if (next(std::span(skipped).first(std::min(std::ssize(skipped), offset - *position))) == 0)
        return Index{0};
    }
    return next(out);
  };
  const bool packed = status.comp_method != ZIP_CM_STORE;
  const auto most = static_cast<zip_uint64_t>(archive_size * (packed ? deflate_ratio : 1));
  // The size has a margin for the read past the end that makes libzip verify the checksum.
  return {read, static_cast<Index>(std::min(status.size, most)) + deflate_ratio, true};
}

FileContents open_npz(const Path& file, const std::string& /*dataset*/) {
  const Archive archive = open_archive(file);
  const Index size = plain_bytes(file).size;
  FileContents contents{.format = "NumPy archive"};
  for (Index i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* entry = zip_get_name(archive.get(), i, 0);
    const std::string name = entry ? entry : "";
    if (!name.ends_with(".npy")) continue;
    try {
      contents.arrays.push_back(
          npy_array([=] { return member_bytes(open_archive(file), i, size); }));
      contents.arrays.back().name = name.substr(0, name.size() - 4);
    } catch (const NotNumbers&) {
      continue;  // Notes and pickles are often kept beside the arrays.
    }
  }
  return contents;
}

std::string npy_header(const ArraySpec& spec) {
  std::string dict = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 kind_of(spec.dtype), size_of(spec.dtype),
                                 fmt::join(spec.shape(), ", "), spec.rank() == 1 ? "," : "");
  constexpr std::size_t before_dict = 10;
  dict.append(63 - (before_dict + dict.size()) % 64, ' ') += '\n';  // Elements are 64-byte aligned.
  return fmt::format("{}\1{}{}{}{}", npy_magic, '\0', static_cast<char>(dict.size() % 256),
                     static_cast<char>(dict.size() / 256), dict);
}

Index write_npy_header(const Path& file, const ArraySpec& spec, const Extras& /*extras*/) {
  const std::string header = npy_header(spec);
  write_file(file, header);
  return std::ssize(header);
}

void write_npy(const Path& file, const Array& array, const Extras& /*extras*/,
               const Monitor& monitor) {
  FileWriter writer(file);
  writer.write(npy_header(array.spec()));
  writer.write(array.memory().bytes(), monitor);
  writer.close();
}

Format::Sidecar attributes_file(const Path& file, ArraySpec spec, const Path& written) {
  if (!written.empty()) spec.attributes.set("fingerprint", fingerprint(written));
  return {description_file(file), spec_json(spec) + "\n"};
}

}  // namespace

std::vector<Format> numpy_formats() {
  return {{.name = "NumPy",
           .endings = {".npy"},
           .magic = {{0, npy_magic}},
           .open = open_npy,
           .write = write_npy,
           .sidecar = attributes_file,
           .write_header = write_npy_header},
          {"a NumPy archive", {".npz"}, {{0, "PK\3\4"}}, open_npz}};
}

}  // namespace lockstep::io
