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

namespace io {
struct FileContents;
}

/// An entry of a pipeline's [inputs]. Here and below, `origin` is where it was written, for
/// messages.
struct InputDefinition {
  std::string name;
  std::string origin;
  std::string path;              ///< The location: FILE, FILE:NAME or sample:NAME.
  std::filesystem::path folder;  ///< The folder that a relative path starts from.
  std::string dataset;
  Names axes;
  std::vector<double> spacing;
  std::vector<Selection> select;
  std::string unit;
  /// `start` and `stop` give evenly spaced angles in place of a path.
  std::optional<double> start;
  std::optional<double> stop;
  bool endpoint = true;
  std::optional<Setting> values;  ///< Numbers written in the pipeline, in place of a path.
  std::optional<DType> type;      ///< The type of `values`, or of a raw file's elements.
  Shape shape;                    ///< The shape, offset and byte order describe a raw file.
  Index offset = 0;
  bool big_endian = false;
  /// Arrays that the caller has in memory, in place of a path.
  std::shared_ptr<const io::FileContents> contents;
  Index views_per_volume = 0;  ///< If this is set, the scan is a series of scans of that length.

  /// Sets a key of the input's table. A relative path starts from `base`.
  void set(const std::string& key, const Setting& value, const std::filesystem::path& base);
};

/// A reference to an input or to a stage's output, such as "scan", "center" or "center.cost".
struct Wire {
  std::string source;
  std::string origin;
};

struct Comment {
  std::string key;  ///< The key of the line that the comment belongs to.
  std::string text;
  bool beside = false;  ///< The comment is at the end of that line, not above it.
};

/// A [[stage]] table of a pipeline.
struct StageDefinition {
  std::string name;  ///< The stage's id.
  std::string origin;
  Declared declaration;
  Setting code;  ///< For a kernel or a plugin, the TOML table that declares it.
  std::map<std::string, Wire> inputs;
  Parameters parameters;
  std::map<std::string, Wire> references;  ///< Parameters whose value is another stage's result.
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
  std::vector<Selection> select;  ///< These ranges apply to every input that has the axis.
  std::vector<Comment> comments;  ///< The comments outside all stages.

  [[nodiscard]] const StageDefinition& stage(const std::string& id,
                                             const std::string& origin) const;

  /// The files of kernels and plugins that its enabled stages would run.
  [[nodiscard]] Names code_files() const;
};

/// The names of the inputs that complete a scan: flats, darks and angles. They may be given
/// although the pipeline does not list them.
Names scan_parts();

Pipeline read_pipeline(const std::filesystem::path& file);

/// Parses a pipeline's text. Relative paths start from `folder`, or else from the file's folder.
/// `recorded` says that the text comes from a baseline (see Setting::recorded).
Pipeline parse_pipeline(const std::string& text, const std::filesystem::path& file,
                        const std::optional<std::filesystem::path>& folder = {},
                        bool recorded = false);

/// The code files that a pipeline's enabled stages name, as written. None of the files is read.
Names code_paths_in(const std::string& text, const std::filesystem::path& file);

/// These two write TOML with every parameter spelled out. The paths of code files stay as written.
std::string stage_text(const StageDefinition& stage);
std::string pipeline_text(const Pipeline& pipeline);

/// The text to save in `folder`. It has the comments, only the keys that were set, and paths that
/// work from that folder.
std::string saved_text(const Pipeline& pipeline, const std::filesystem::path& folder);

/// The command line's changes to a pipeline, as they were typed.
struct Overrides {
  Names inputs;    ///< Each is NAME=PATH.
  Names settings;  ///< Each is ID.KEY=VALUE.
  Names select;    ///< Each is AXIS=FROM:TO or AXIS=FROM:TO:STEP.
  Names skip;
  std::string until;
};

/// Splits an option's value at the first `separator`. Throws InputError, showing the expected
/// `form`, unless both sides have text.
std::pair<std::string, std::string> split_assignment(const std::string& text, char separator,
                                                     const std::string& origin, const char* form);

Pipeline with_overrides(Pipeline pipeline, const Overrides& overrides);

}  // namespace lockstep
