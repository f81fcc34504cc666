// A Matrix Market file has a banner, comments, a line of sizes, and then entries, or values column
// by column. A symmetric matrix lists only its lower triangle.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/make.hpp"
#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

class MarketReader {
 public:
  explicit MarketReader(const Path& file) : lines_(file) {
    const std::string banner = lower_case(std::string(lines_.next().value_or("")));
    split_words(banner, words_);
    if (words_.size() != 5 || words_[0] != "%%matrixmarket" || words_[1] != "matrix")
      throw InputError(
          "it does not begin as a Matrix Market file does: %%MatrixMarket matrix FORMAT FIELD "
          "SYMMETRY");
    sparse = one_of("format", words_[2], {"coordinate", "array"}) == "coordinate";
    const std::string field =
        one_of("field", words_[3],
               {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
    symmetry_ =
        one_of("symmetry", words_[4], {"general", "symmetric", "skew-symmetric", "hermitian"});
    parts_ = field == "complex" ? 2 : (field == "pattern" && sparse ? 0 : 1);
    next_words(sparse ? 3 : 2);
    spec = claimed_spec(field == "complex"
                            ? DType::complex128
                            : (field.ends_with("integer") ? DType::int64 : DType::float64),
                        {integer(0, 0, most_), integer(1, 0, most_)});
    if (symmetry_ != "general" && spec.extent(0) != spec.extent(1))
      lines_.refuse("a symmetric matrix must be square");
    const Index side = spec.extent(0);
    count_ = symmetry_ == "general"
                 ? spec.size()
                 : (spec.size() + side) / 2 - (symmetry_ == "skew-symmetric" ? side : 0);
    if (sparse) count_ = integer(2, 0, most_);
    if (count_ > lines_.bytes().size / 2)
      throw InputError(fmt::format(
          "it is cut short, or its header is wrong: it is too small for {} entries", count_));
  }

  SparseMatrix read(const Monitor& monitor) {
    return spec.dtype == DType::int64 ? read_as<std::int64_t>(monitor) : read_as<double>(monitor);
  }

  ArraySpec spec;
  bool sparse = false;

 private:
  [[nodiscard]] std::string one_of(const char* what, std::string_view word,
                                   const Names& valid) const {
    if (std::ranges::count(valid, word) == 0)
      lines_.refuse(
          fmt::format("its {} is {}, and not one of {}", what, excerpt(word), join(valid)));
    return std::string(word);
  }

  bool next_line() {
    for (auto line = lines_.next(); line; line = lines_.next()) {
      split_words(trimmed(*line), words_);
      if (!words_[0].starts_with('%')) return true;
    }
    return false;
  }

  void next_words(Index count) {
    if (!next_line())
      throw InputError(fmt::format("it is cut short after line {}", lines_.number()));
    if (std::ssize(words_) != count)
      lines_.refuse(fmt::format("it has {}, where {} should be",
                                counted(std::ssize(words_), "number"), count));
  }

  [[nodiscard]] Index integer(std::size_t word, Index least, Index most) const {
    const auto value = parse_integer(words_[word]);
    if (!value || *value < least || *value > most)
      lines_.refuse(
          fmt::format("{} is not an integer from {} to {}", excerpt(words_[word]), least, most));
    return value.value_or(0);
  }

  template <class T>
  [[nodiscard]] T value(std::size_t word) const {
    if constexpr (std::is_integral_v<T>) return integer(word, -most_, most_);
    const auto number = parse_written(words_[word]);
    if (!number) lines_.refuse(excerpt(words_[word]) + " is not a number");
    return static_cast<T>(number.value_or(0));
  }

  template <class T>
  SparseMatrix read_as(const Monitor& monitor) {
    SparseMatrix matrix{spec};
    std::vector<T> values;
    const auto add = [&](Index y, Index x, T real, T imaginary) {
      matrix.rows.push_back(y);
      matrix.columns.push_back(x);
      values.push_back(real);
      if (parts_ == 2) values.push_back(imaginary);
    };
    const bool mirrored = symmetry_ != "general";
    const bool skew = symmetry_ == "skew-symmetric";
    const std::size_t first = sparse ? 2 : 0;
    for (Index i = 0, row = skew ? 1 : 0, column = 0; i < count_; ++i) {
      if (i % 65536 == 0) monitor.report(static_cast<double>(i) / static_cast<double>(count_));
      next_words(static_cast<Index>(first) + parts_);
      if (sparse)
        std::tie(row, column) =
            std::pair(integer(0, 1, spec.extent(0)) - 1, integer(1, 1, spec.extent(1)) - 1);
      const T real = parts_ == 0 ? 1 : value<T>(first);
      const T imaginary = parts_ == 2 ? value<T>(first + 1) : 0;
      add(row, column, real, imaginary);
      if (mirrored && row != column)
        add(column, row, skew ? -real : real, symmetry_ == "symmetric" ? imaginary : -imaginary);
      if (++row < spec.extent(0)) continue;
      ++column;
      row = mirrored ? column + Index{skew} : 0;
    }
    if (next_line())
      lines_.refuse(fmt::format("it has more than the {} entries that its header says", count_));
    matrix.values = Array({spec.dtype, {{"entry", std::ssize(matrix.rows)}}, {}});
    std::ranges::copy(values, matrix.values.writable<T>().begin());
    return matrix;
  }

  static constexpr Index most_ = std::numeric_limits<Index>::max();
  LineReader lines_;
  std::vector<std::string_view> words_;
  std::string symmetry_;
  Index parts_ = 1;
  Index count_ = 0;
};

FileContents open_market(const Path& file, const std::string& /*dataset*/) {
  const MarketReader header(file);
  StoredArray array = from_entries(
      header.spec, [file](const Monitor& monitor) { return MarketReader(file).read(monitor); });
  if (!header.sparse) array.read_sparse = nullptr;
  return {.format = "Matrix Market", .arrays = {array}};
}

DType market_holds(const ArraySpec& spec) {
  as_matrix(spec, "Matrix Market");
  return is_integer(spec.dtype) ? DType::int64 : in_precision(spec.dtype, DType::float64);
}

/// `place` gives the text that precedes a value on its line.
void write_market_lines(FileWriter& writer, const char* form, const Shape& sizes,
                        const Array& values, const std::function<std::string(Index)>& place,
                        const Monitor& monitor) {
  const DType dtype = values.spec().dtype;
  const char* field = is_complex(dtype) ? "complex" : (is_integer(dtype) ? "integer" : "real");
  writer.write(
      fmt::format("%%MatrixMarket matrix {} {} general\n{}\n", form, field, fmt::join(sizes, " ")));
  const std::size_t parts = is_complex(dtype) ? 2 : 1;
  with_type(dtype, [&]<class T>(T) {
    for (Index i = 0; i < values.size(); ++i) {
      if (i % 65536 == 0)
        monitor.report(static_cast<double>(i) / static_cast<double>(values.size()));
      writer.write(fmt::format("{}{}\n", place(i),
                               fmt::join(values.values<T>().subspan(i * parts, parts), " ")));
    }
  });
  writer.close();
}

template <bool Packed>
Format market_format(const char* ending) {
  const auto dense = [](const Path& file, const Array& array, const Extras& /*extras*/,
                        const Monitor& monitor) {
    const Array matrix(as_matrix(array.spec(), ""), array.memory());
    FileWriter writer(file, Packed);
    write_market_lines(
        writer, "array", matrix.spec().shape(), transpose(matrix, {1, 0}), [](Index) { return ""; },
        monitor);
  };
  const auto sparse = [](const Path& file, const SparseMatrix& matrix, const Monitor& monitor) {
    FileWriter writer(file, Packed);
    write_market_lines(
        writer, "coordinate", {matrix.spec.extent(0), matrix.spec.extent(1), matrix.values.size()},
        matrix.values,
        [&](Index i) { return fmt::format("{} {} ", matrix.rows[i] + 1, matrix.columns[i] + 1); },
        monitor);
  };
  return {"Matrix Market", {ending}, {{0, "%%MatrixMarket"}}, open_market, dense,
          market_holds,    sparse};
}

}  // namespace

std::vector<Format> matrix_market_formats() {
  return {market_format<false>(".mtx"), market_format<true>(".mtx.gz")};
}

}  // namespace lockstep::io
