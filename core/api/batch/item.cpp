#include "core/api/batch/item.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/api/batch/item_rows.hpp"
#include "core/api/batch/locations.hpp"
#include "core/api/batch/own_files.hpp"
#include "core/api/batch/record.hpp"
#include "core/pipeline/further_inputs.hpp"

namespace lockstep::batch {
namespace {

/// Checks every name in a pipeline, which planning does before it opens an input.
void check_names(const Pipeline& pipeline, const std::vector<Wire>& targets) try {
  make_plan(pipeline, [](const Pipeline&) -> Sources { throw Cancelled(); }, targets);
} catch (const Cancelled&) {
  return;
}

class ItemLister {
 public:
  ItemLister(const api::Context& context, const BatchRequest& request)
      : context_(context),
        request_(request),
        common_(with_overrides(request.pipeline, request.overrides)),
        each_(request.each) {
    if (request.outputs.empty())
      throw InputError("batch needs somewhere to write, as in -o 'out/{name}.h5'");
    for (const api::BatchOutput& output : request.outputs)
      outputs_.push_back(use(output.name_template));
    for (const std::string& text : request.overrides.inputs) {
      const auto [name, path] = split_assignment(text, '=', text, "NAME=PATH");
      inputs_.insert_or_assign(name, use(path));
    }
    if (common_.inputs.empty())
      throw InputError(common_.file.string() + ": the pipeline has no [inputs]");
    if (each_.empty())
      each_ = find_named(common_.inputs, "scan") ? "scan" : common_.inputs.front().name;
    Names valid = names_of(common_.inputs);
    std::ranges::copy(further_inputs(common_), std::back_inserter(valid));
    if (std::ranges::count(valid, each_) == 0)
      throw InputError("--each: " + unknown_name("input", each_, valid));
  }

  [[nodiscard]] std::vector<Item> items() const {
    const bool listed = !request_.inputs.empty() || !request_.list.empty();
    if (!listed && request_.table.empty())
      throw InputError(
          "batch needs its items: files, folders or globs, --list FILE or --table FILE");
    std::vector<ItemRow> rows;
    if (!request_.table.empty()) rows = read_item_rows(request_.table, common_, each_, used_);
    if (listed) rows = matched(locations(), rows);
    std::vector<Item> all;
    for (const ItemRow& row : rows) {
      context_.monitor("listing the items").check();
      try {
        all.push_back(item_of(row));
      } catch (const InputError& error) {
        if (row.origin.empty()) throw;
        throw InputError(row.origin + ": " + error.what());
      }
    }
    return all;
  }

 private:
  NameTemplate use(const std::string& text) {
    NameTemplate made(text);
    std::ranges::copy(made.fields(), std::back_inserter(used_));
    return made;
  }

  [[nodiscard]] Names locations() const {
    Names all;
    for (const std::string& input : request_.inputs)
      std::ranges::move(matches_of(input), std::back_inserter(all));
    if (!request_.list.empty())
      std::ranges::move(read_list(request_.list), std::back_inserter(all));
    std::set<Path> seen;
    std::erase_if(all, [&](const std::string& one) { return !seen.insert(entry_of(one)).second; });
    // A wide glob matches both files of a pair, such as a.cfl and a.hdr.
    std::set<Path> sidecars;
    for (const Path& file : seen) {
      if (const std::vector<Path> pair = with_sidecar(file); pair.size() > 1)
        sidecars.insert(pair[1]);
    }
    std::erase_if(all, [&](const std::string& one) { return sidecars.contains(entry_of(one)); });
    const OwnFiles own(request_, seen);
    const auto left_out = static_cast<Index>(std::erase_if(
        all, [&](const std::string& location) { return own.holds(file_at(location)); }));
    if (all.empty())
      throw InputError(left_out > 0 ? "every input is one of this batch's own files"
                                    : request_.list.string() + ": it lists no input");
    if (left_out > 0)
      context_.print(
          fmt::format("notice: leaving out {} of this batch's own\n", counted(left_out, "file")));
    return all;
  }

  /// Gives each location the rows that name it, or an empty one.
  [[nodiscard]] std::vector<ItemRow> matched(const Names& locations,
                                             const std::vector<ItemRow>& rows) const {
    std::multimap<std::string, const ItemRow*> by_key;
    for (const ItemRow& row : rows) {
      if (row.input.empty() && !row.fields.contains("name")) {
        throw InputError(
            fmt::format("{}: it needs a column 'name' or '{}' to say which row is whose",
                        request_.table.string(), each_));
      }
      by_key.emplace(row.input.empty() ? row.fields.at("name") : entry_of(row.input).string(),
                     &row);
    }
    std::vector<ItemRow> all;
    std::set<const ItemRow*> taken;
    for (const std::string& location : locations) {
      const std::size_t before = all.size();
      for (const std::string& key : {fields_of(location).at("name"), entry_of(location).string()}) {
        for (auto [row, end] = by_key.equal_range(key); row != end; ++row) {
          taken.insert(row->second);
          all.emplace_back(*row->second).input = location;
        }
      }
      if (all.size() == before) all.push_back(without_row(location, rows));
    }
    // A misspelt row would leave its input with the common settings.
    for (const ItemRow& row : rows) {
      if (taken.contains(&row) || (!row.input.empty() && is_there(row.input))) continue;
      throw InputError(fmt::format("{}: '{}' is none of the inputs", row.origin,
                                   row.input.empty() ? row.fields.at("name") : row.input));
    }
    return all;
  }

  [[nodiscard]] ItemRow without_row(const std::string& location,
                                    const std::vector<ItemRow>& rows) const {
    ItemRow row{.input = location};
    if (rows.empty()) return row;
    row.origin = fmt::format("{}, which has no row in {}", location, request_.table.string());
    context_.print(fmt::format("notice: {}, gets the common settings\n", row.origin));
    return row;
  }

  /// The pipeline's own input never stands in for an item, or a forgotten glob would give every
  /// row that input's result.
  [[nodiscard]] std::string input_of(const ItemRow& row) const {
    const auto given = inputs_.find(each_);
    if (row.input.empty() == (given != inputs_.end()))
      return row.input.empty() ? given->second.fill(row.fields) : row.input;
    throw InputError(
        row.input.empty()
            ? fmt::format("nothing gives its {0}; add a column '{0}', name the files, or give "
                          "--input {0}=TEMPLATE",
                          each_)
            : fmt::format(
                  "the items are the input '{}', so --input cannot give it; --each names another",
                  each_));
  }

  [[nodiscard]] Item item_of(const ItemRow& row) const {
    Item item{.input = input_of(row), .overrides = request_.overrides};
    Fields fields = row.fields;
    fields.erase("folder");
    if (fields["name"].empty()) fields.erase("name");
    fields.merge(fields_of(item.input));
    item.name = fields.at("name");
    item.origin = row.origin.empty() ? item.input : row.origin;

    Overrides& all = item.overrides;
    for (std::string& text : all.inputs) {
      const std::string name = text.substr(0, text.find('='));
      text = name + "=" + (name == each_ ? item.input : inputs_.at(name).fill(fields));
    }
    if (!row.input.empty()) all.inputs.push_back(each_ + "=" + row.input);
    for (const auto list : {&Overrides::inputs, &Overrides::settings, &Overrides::select})
      std::ranges::copy(row.overrides.*list, std::back_inserter(all.*list));
    check_names(with_overrides(request_.pipeline, all), targets_of(request_));
    for (const NameTemplate& output : outputs_)
      io::format_to_write(item.outputs.emplace_back(output.fill(fields)));
    return item;
  }

  const api::Context& context_;
  const BatchRequest& request_;
  Pipeline common_;
  std::string each_;
  Names used_;
  std::vector<NameTemplate> outputs_;
  std::map<std::string, NameTemplate> inputs_;
};

}  // namespace

std::vector<Item> list_items(const api::Context& context, const BatchRequest& request) {
  return ItemLister(context, request).items();
}

std::vector<Wire> targets_of(const BatchRequest& request) {
  std::vector<Wire> targets(request.outputs.size());
  std::ranges::transform(request.outputs, targets.begin(), &api::BatchOutput::target);
  return targets;
}

void note_failure(BatchItem& state, const std::exception& error) {
  state.state = ItemState::failed;
  state.status = exit_status_of(error);
  state.message = message_of(error);
  // Nobody typed the option that gives an item's input.
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own && !own->stage().empty() && state.message.starts_with("--input "))
    state.message = fmt::format("input '{}': {}", own->stage(), own->cause());
}

}  // namespace lockstep::batch
