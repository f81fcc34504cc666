#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/array/selection.hpp"
#include "core/pipeline/setting.hpp"
#include "core/stage/declaration.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep {

struct InputDefinition {
  std::string name;
  std::string origin;
  std::string path;              ///< FILE, FILE:NAME or sample:NAME.
  std::filesystem::path folder;  ///< What a relative path starts from.
  std::string dataset;
  Names axes;
  std::vector<double> spacing;
  std::vector<Selection> select;
  std::string unit;
  std::optional<double> start;  ///< With `stop`, evenly spaced angles in place of a path.
  std::optional<double> stop;
  bool endpoint = true;
  std::optional<Setting> values;  ///< Numbers in the pipeline itself, in place of a path.
  std::optional<DType> type;      ///< Theirs, or a raw file's.
  Shape shape;                    ///< These describe a raw file.
  Index offset = 0;
  bool big_endian = false;

  /// Sets a key of the long form. A path is taken relative to `base`.
  void set(const std::string& key, const Setting& value, const std::filesystem::path& base);
};

/// A mention of an input or a stage's output: "scan", "center" or "center.cost".
struct Wire {
  std::string source;
  std::string origin;
};

struct Comment {
  std::string key;  ///< That of the line which it goes with.
  std::string text;
  bool beside = false;  ///< And not above.
};

struct StageDefinition {
  std::string name;  ///< The id.
  std::string origin;
  Declared declaration;
  Setting code;  ///< For a kernel or a plugin, the table that it is declared from.
  std::map<std::string, Wire> inputs;
  Parameters parameters;
  std::map<std::string, Wire> references;  ///< Parameters that are another stage's result.
  std::optional<double> tolerance;
  bool enabled = true;
  std::vector<Comment> comments;

  /// Sets an input, a parameter, a built-in stage's `kind`, `enabled`, `tolerance` or a key of the
  /// stage's code.
  void set(const std::string& key, const Setting& value);
};

/// A pipeline as it was written, before any data is opened.
struct Pipeline {
  std::filesystem::path file;
  std::vector<InputDefinition> inputs;
  std::vector<StageDefinition> stages;
  std::vector<Selection> select;  ///< For every input that has the axis.
  std::vector<Comment> comments;  ///< Those that are in no stage.

  [[nodiscard]] const StageDefinition& stage(const std::string& id,
                                             const std::string& origin) const;

  /// The files of code that running it would run.
  [[nodiscard]] Names code_files() const;
};

/// The inputs that complete a scan; they may be given though the pipeline does not list them.
Names scan_parts();

Pipeline read_pipeline(const std::filesystem::path& file);

/// Its paths start from `folder`, or else from the file's. `recorded` is as in Setting.
Pipeline parse_pipeline(const std::string& text, const std::filesystem::path& file,
                        const std::optional<std::filesystem::path>& folder = {},
                        bool recorded = false);

/// The files that its enabled stages name as their code, as written. None of them is read.
Names code_paths_in(const std::string& text, const std::filesystem::path& file);

/// As TOML, with every parameter spelled out. The paths of code stay as they are.
std::string stage_text(const StageDefinition& stage);
std::string pipeline_text(const Pipeline& pipeline);

/// For a file in that folder: with its comments, only the keys that were set, and paths that work
/// from there.
std::string saved_text(const Pipeline& pipeline, const std::filesystem::path& folder);

/// The command line's changes to a pipeline, as they were typed.
struct Overrides {
  Names inputs;    ///< NAME=PATH
  Names settings;  ///< ID.KEY=VALUE
  Names select;    ///< AXIS=FROM:TO
  Names skip;
  std::string until;
};

/// Splits an option's value at the first `separator`. Throws InputError, showing the expected
/// `form`, unless there is something on either side.
std::pair<std::string, std::string> split_assignment(const std::string& text, char separator,
                                                     const std::string& origin, const char* form);

Pipeline with_overrides(Pipeline pipeline, const Overrides& overrides);

}  // namespace lockstep
