#pragma once

#include "core/io/file.hpp"

// These functions order files by the numbers in their names.
namespace lockstep::io {

struct NumberedFile {
  explicit NumberedFile(Path path, bool decimals = false);

  Path file;
  std::string pattern;  ///< The file's name without its ending, and with * for each number.
  std::vector<double> numbers;
  std::vector<std::pair<int, double>> order;
};

/// Sorts files in natural order. A point between digits is a decimal point, unless that makes two
/// names equal, as with 1.1 and 1.10.
std::vector<NumberedFile> in_natural_order(const std::vector<Path>& files, bool decimals = true);

/// Throws InputError if a later number in the names orders the files differently from the first, as
/// in tomo_ANGLE_NUMBER.tif. A list of angles could follow either order.
void require_plain_order(const std::vector<NumberedFile>& members, const Path& path);

/// Sorts by one of the numbers in the names. The first number is 1.
void sort_by_number(std::vector<NumberedFile>& members, Index which);

/// Describes where the numbering is uneven; empty if it is even.
std::string find_gap(const std::vector<NumberedFile>& members);

}  // namespace lockstep::io
