#pragma once

#include "core/io/format.hpp"

namespace lockstep::io {

/// A spreadsheet treats a cell that begins with one of these as a formula, unless an apostrophe
/// comes first.
constexpr std::string_view formula_marks = "=+-@";

/// Formats text as a cell: on one line, quoted as in RFC 4180 if a reader could split it, and never
/// as a formula.
std::string text_cell(std::string text, char separator, bool must_look_like_text);

template <char Separator>
void write_table(const Path& file, const Array& array, const Extras& extras,
                 const Monitor& monitor);

DType table_holds(const ArraySpec& spec);

}  // namespace lockstep::io
