#include "core/api/batch/item_rows.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/api/batch/item_table.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/formats/table_dialect.hpp"
#include "core/pipeline/further_inputs.hpp"

namespace lockstep::batch {
namespace {

/// What a column of the table stands for.
struct TableColumn {
  enum class Role { item, input, setting, select, label };
  Role role;
  std::string key;  ///< The input's name, or ID.PARAM.
};

class RowReader {
 public:
  RowReader(const Path& file, const Pipeline& pipeline, const std::string& each, const Names& used)
      : file_(file), pipeline_(pipeline), each_(each), used_(used) {
    inputs_ = names_of(pipeline.inputs);
    std::ranges::copy(further_inputs(pipeline), std::back_inserter(inputs_));
    table_ = read_item_table(
        file, [this](const std::string& heading) { return column_for(heading).has_value(); });
    for (const std::string& heading : table_.headings) add_column(heading);
    for (const ItemTable::Row& row : table_.rows) {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const std::string& cell = row.cells[i];
        if (columns_[i].role == Role::setting && is_number_with(',', cell) &&
            io::table::has_decimal_comma(cell))
          decimal_commas_ = true;
      }
    }
  }

  [[nodiscard]] std::vector<ItemRow> rows() const {
    std::vector<ItemRow> all;
    for (const ItemTable::Row& row : table_.rows) {
      try {
        all.push_back(read(row));
      } catch (const InputError& error) {
        throw InputError(fmt::format("line {}: {}", row.line, error.what()));
      }
    }
    return all;
  }

 private:
  using Role = TableColumn::Role;

  /// The one of the names that a word spells, in any letter case.
  static std::string spelled(const std::string& word, const Names& names) {
    if (std::ranges::count(names, word) > 0) return word;
    const auto found = std::ranges::find(names, lower_case(word), lower_case);
    return found == names.end() ? "" : *found;
  }

  static bool is_number_with(char mark, const std::string& cell) {
    return cell.find(mark) != std::string::npos && io::table::number_in(cell);
  }

  [[nodiscard]] std::optional<TableColumn> column_for(const std::string& heading) const {
    const std::string word = lower_case(heading);
    const std::string input = spelled(heading, inputs_);
    if (!input.empty()) return TableColumn{input == each_ ? Role::item : Role::input, input};
    if (std::ranges::count(Names{"input", "file", "folder", "path"}, word) > 0)
      return TableColumn{Role::item, each_};
    if (word == "select") return TableColumn{Role::select, word};
    if (const Names parts = split(heading, '.'); parts.size() == 2 && is_identifier(parts[1])) {
      std::string id = spelled(parts[0], names_of(pipeline_.stages));
      if (id.empty()) id = spelled(parts[0], inputs_);
      // Only a user's own stage may have capitals in its parameters' names.
      const StageDefinition* stage = find_named(pipeline_.stages, id);
      const std::string own =
          stage ? spelled(parts[1], names_of(stage->declaration->parameters)) : "";
      if (!id.empty())
        return TableColumn{Role::setting, id + "." + (own.empty() ? lower_case(parts[1]) : own)};
    }
    const std::string first = split(word, ' ').front();
    if (word == "name" || std::ranges::count(used_, word) > 0 ||
        std::ranges::count(Names{"note", "notes", "comment", "comments", "remark", "remarks"},
                           first) > 0)
      return TableColumn{Role::label, word};
    return std::nullopt;
  }

  /// A column that nothing reads is refused, since it may be a misspelt input or setting.
  void add_column(const std::string& heading) {
    const std::optional<TableColumn> column = column_for(heading);
    if (!column) {
      Names valid = inputs_;
      valid.insert(valid.end(), {"name", "select", "note"});
      const Names parts = split(heading, '.');
      throw InputError(fmt::format(
          "{} (A column is an input, ID.PARAM or a field of a template; one that is headed "
          "'note {}' is ignored.)",
          parts.size() == 2 ? unknown_name("stage", parts[0], names_of(pipeline_.stages))
                            : unknown_name("column", heading, valid),
          heading));
    }
    if (std::ranges::count(columns_, column->key, &TableColumn::key) > 0)
      throw InputError(fmt::format("it has two columns for '{}'", column->key));
    columns_.push_back(*column);
  }

  /// R and pandas write these for an empty cell, and "none" is a parameter's value.
  static bool is_absent(const std::string& cell) {
    if (cell.starts_with('#') && io::table::is_missing(cell))
      throw InputError(io::excerpt(cell) + " is a spreadsheet's error, not a value");
    return (io::table::is_missing(cell) && lower_case(cell) != "none") || lower_case(cell) == "nan";
  }

  [[nodiscard]] ItemRow read(const ItemTable::Row& row) const {
    ItemRow item{fmt::format("{}: line {}", file_.string(), row.line)};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto& [role, key] = columns_[i];
      const std::string& cell = item.fields[lower_case(table_.headings[i])] = row.cells[i];
      if (role == Role::label || role == Role::setting) continue;
      if (role == Role::item && is_absent(cell)) throw InputError("it names no " + each_);
      if (is_absent(cell)) continue;
      if (role == Role::item) item.input = location_in(file_, cell);
      if (role == Role::input) item.overrides.inputs.push_back(key + "=" + location_of(key, cell));
      if (role != Role::select) continue;
      std::string ranges = cell;
      std::ranges::replace(ranges, ';', ',');
      item.overrides.select = split(ranges, ',');
    }
    Pipeline pipeline = with_overrides(pipeline_, item.overrides);
    // A stage's kind decides which parameters it has, so it is set first.
    for (const bool kinds : {true, false}) {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const auto& [role, key] = columns_[i];
        if (role == Role::setting && key.ends_with(".kind") == kinds && !is_absent(row.cells[i]))
          item.overrides.settings.push_back(apply(pipeline, key, row.cells[i]));
      }
    }
    return item;
  }

  /// Flats and darks may be a level in place of a file.
  [[nodiscard]] std::string location_of(const std::string& input, const std::string& cell) const {
    const std::string path = location_in(file_, cell);
    std::error_code absent;
    const bool level = (input == "flats" || input == "darks") && io::table::number_in(cell) &&
                       !std::filesystem::exists(path, absent);
    return level ? plain_number(cell) : path;
  }

  /// A number as `--set` takes it. Throws InputError if its mark could be one of thousands.
  [[nodiscard]] std::string plain_number(const std::string& cell) const {
    std::string marked = cell;
    std::ranges::replace(marked, '.', ',');
    const char doubtful = decimal_commas_ ? '.' : ',';
    if (is_number_with(doubtful, cell) && !io::table::has_decimal_comma(marked)) {
      throw InputError(
          fmt::format("the '{}' of {} may mark decimals or thousands; add a 0 or drop it", doubtful,
                      io::excerpt(cell)));
    }
    return fmt::to_string(io::table::number_in(cell).value_or(0));
  }

  /// Sets a key to a cell, as it is written or else as the number or flag that a spreadsheet means
  /// by it. Returns the setting that the pipeline took.
  std::string apply(Pipeline& pipeline, const std::string& key, const std::string& cell) const {
    const auto set = [&](const std::string& value) {
      pipeline = with_overrides(pipeline, {.settings = {key + "=" + value}});
      return key + "=" + value;
    };
    if (key.ends_with(".path")) return set(location_in(file_, cell));
    const bool numeric = io::table::number_in(cell).has_value();
    if (is_number_with(',', cell) && (key.ends_with(".spacing") || key.ends_with(".values"))) {
      if (table_.separator == ';' || cell.starts_with("0,")) return set(plain_number(cell));
      throw InputError(
          fmt::format("{0} may be one number or two; use a point, or write [{0}]", cell));
    }
    if (is_number_with('.', cell) && decimal_commas_) return set(plain_number(cell));
    try {
      return set(cell);
    } catch (const InputError&) {
      const std::string word = lower_case(cell);
      if (!numeric && word != "true" && word != "false") throw;
      return set(numeric ? plain_number(cell) : word);
    }
  }

  const Path& file_;
  const Pipeline& pipeline_;
  const std::string& each_;
  const Names& used_;
  Names inputs_;
  ItemTable table_;
  std::vector<TableColumn> columns_;
  bool decimal_commas_ = false;
};

}  // namespace

std::vector<ItemRow> read_item_rows(const Path& file, const Pipeline& pipeline,
                                    const std::string& each, const Names& used) {
  return io::naming(file, [&] { return RowReader(file, pipeline, each, used).rows(); });
}

std::string location_in(const Path& file, const std::string& location) {
  return location.starts_with("sample:") ? location : (file.parent_path() / location).string();
}

}  // namespace lockstep::batch
