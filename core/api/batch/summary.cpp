#include "core/api/batch/summary.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/io/formats/table.hpp"

namespace lockstep::batch {
namespace {

std::string state_name(ItemState state, bool dry_run) {
  if (state == ItemState::done) return "done";
  if (state == ItemState::skipped) return "skipped";
  if (state == ItemState::failed) return "failed";
  return dry_run ? "to do" : "not run";
}

/// The names of all items' values, in the order in which they first come.
Names value_names(const std::vector<BatchItem>& items) {
  Names names;
  for (const BatchItem& item : items) {
    for (const auto& [name, value] : item.values) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::optional<double> value_named(const BatchItem& item, const std::string& name) {
  for (const auto& [own, value] : item.values) {
    if (own == name) return value;
  }
  return std::nullopt;
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  return text;
}

/// Columns that are empty in every row but the first are left out.
std::string without_empty_columns(std::vector<Names> rows) {
  for (Index column = std::ssize(rows.front()) - 1; column >= 0; --column) {
    const auto is_empty = [&](const Names& row) { return row[column].empty(); };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    for (Names& row : rows) row.erase(row.begin() + column);
  }
  return format_table(rows);
}

}  // namespace

std::string summary_text(const api::BatchResult& result, bool dry_run, double seconds) {
  Names values = value_names(result.items);
  std::erase_if(values, [](const std::string& name) { return !is_identifier(name); });
  std::vector<Names> rows{{"input", "output", "state", "on", "time"}};
  std::ranges::copy(values, std::back_inserter(rows.front()));
  rows.front().emplace_back("note");
  for (const BatchItem& item : result.items) {
    const bool done = item.state == ItemState::done;
    Names row{on_one_line(item.input), on_one_line(item.outputs.front()),
              state_name(item.state, dry_run), item.backend.substr(0, 24),
              done ? format_seconds(item.seconds) : ""};
    for (const std::string& name : values) {
      const std::optional<double> value = value_named(item, name);
      row.push_back(value ? fmt::format("{:.7g}", *value) : "");
    }
    Names notes;
    if (!item.message.empty()) notes.push_back(on_one_line(item.message));
    if (!item.warnings.empty()) notes.push_back(counted(std::ssize(item.warnings), "warning"));
    row.push_back(join(notes, "; "));
    rows.push_back(row);
  }
  Names totals;
  for (const ItemState state :
       {ItemState::done, ItemState::skipped, ItemState::failed, ItemState::waiting}) {
    if (const Index count = std::ranges::count(result.items, state, &BatchItem::state); count > 0)
      totals.push_back(fmt::format("{} {}", count, state_name(state, dry_run)));
  }
  return fmt::format("{}\n{}{}: {}.\n{}", without_empty_columns(rows),
                     counted(std::ssize(result.items), "item"),
                     dry_run ? " in a dry run" : " in " + format_seconds(seconds), join(totals),
                     result.stopped.empty() ? "" : "Stopped: " + result.stopped + "\n");
}

std::string summary_json(const api::BatchResult& result, bool dry_run, double seconds) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json document{{"format", 1},
                {"dry_run", dry_run},
                {"seconds", seconds},
                {"stopped", or_null(result.stopped)},
                {"items", Json::array()}};
  for (const BatchItem& item : result.items) {
    const bool ended = item.state != ItemState::waiting;
    Json entry{{"name", item.name},
               {"input", item.input},
               {"outputs", Names(item.outputs.begin(), item.outputs.end())},
               {"state", state_name(item.state, dry_run)},
               {"status", ended ? Json(static_cast<int>(item.status)) : Json()},
               {"message", or_null(item.message)},
               {"backend", or_null(item.backend)},
               {"seconds", item.backend.empty() ? Json() : Json(item.seconds)},
               {"warnings", item.warnings},
               {"values", Json::object()}};
    for (const auto& [name, value] : item.values) entry["values"][name] = value;
    document["items"].push_back(entry);
  }
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string summary_csv(const api::BatchResult& result, bool dry_run) {
  const Names values = value_names(result.items);
  Names headings{"name", "input", "output", "state", "backend", "message", "warnings", "seconds"};
  std::ranges::copy(values, std::back_inserter(headings));
  std::string text = join(headings, ",") + "\n";
  for (const BatchItem& item : result.items) {
    Names cells{
        item.name,    item.input,   item.outputs.front(),     state_name(item.state, dry_run),
        item.backend, item.message, join(item.warnings, "; ")};
    for (std::string& cell : cells) cell = io::text_cell(valid_utf8(cell), ',', false);
    cells.push_back(item.backend.empty() ? "" : fmt::format("{:.3f}", item.seconds));
    for (const std::string& name : values) {
      const std::optional<double> value = value_named(item, name);
      cells.push_back(value ? fmt::to_string(*value) : "");
    }
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace lockstep::batch
