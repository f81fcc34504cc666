#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/stage/backend.hpp"
#include "core/verify/diagnose/finding.hpp"

// What the watcher saw of a program's run (docs/captures.md).
namespace lockstep::capture {

using Path = std::filesystem::path;

constexpr int format_version = 1;

/// The file in which `diff` leaves the place of the good capture.
constexpr const char* compared_with = "compared-with.txt";

/// The device addresses from `begin` up to `end`.
struct Addresses {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] bool holds(Index address) const { return address >= begin && address < end; }
  [[nodiscard]] bool covers(const Addresses& other) const {
    return begin <= other.begin && other.end <= end;
  }
  [[nodiscard]] Addresses within(const Addresses& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  [[nodiscard]] Addresses shifted(Index by) const { return {begin + by, end + by}; }
  bool operator==(const Addresses&) const = default;
};

/// Bytes in a process's data file. Zeros take no room there.
struct Stored {
  Path file;
  Index offset = 0;
  Index packed = 0;
  Index bytes = 0;

  /// Throws InputError if they are damaged.
  [[nodiscard]] std::string read() const;
};

struct Kernel {
  std::string symbol;
  std::string name;                                 ///< The demangled name, without parameters.
  std::vector<std::pair<Index, Index>> parameters;  ///< Each one's offset and size.
  std::string source;           ///< Where it is defined, if it was compiled with -lineinfo.
  std::string stores;           ///< The type of all that its PTX stores, if there is one.
  bool jit = false;             ///< The driver compiled it.
  std::optional<bool> atomics;  ///< Whether it has any, if its PTX tells.
  bool takes_slots =
      false;  ///< It uses the value that an atomic returns, as to find its place in a list.
  std::optional<Stored> code;
  std::string form;
};

struct Frame {
  std::string function;
  std::string place;  ///< "FILE:LINE", or else the binary and the address in it.
  bool has_line = false;
};

/// The host's calls that led to a step, innermost first.
struct Stack {
  std::vector<std::pair<std::string, Index>> addresses;
  std::vector<Frame> frames;
  std::vector<Frame> python;
};

/// The memory that one of a step's pointers leads to, and what the step did to it.
struct Use {
  /// The argument from 1, as in "2" or "1+16"; a variable's symbol; "*" for memory that a pointer
  /// in memory leads to; or a copy's "source" or "destination".
  std::string label;
  std::string symbol;
  std::string type;
  Index block = 0;  ///< The allocation's number in its process.
  Addresses allocation;
  Addresses range;
  Index anchor = 0;     ///< The pointer.
  bool fresh = false;   ///< Nothing had written to the allocation.
  bool shared = false;  ///< The host can read it with no copy.
  Index pitch = 0;      ///< Unless this is 0, a copy takes only `width` bytes of each row.
  Index width = 0;

  Addresses extent;  ///< From the first to the last byte that a launch changed, or that was copied.
  Index words = 0;   ///< How many words of 4 bytes that is.
  std::uint64_t print = 0;
  std::uint64_t plain_print = 0;  ///< The fingerprint without the words that may be addresses.
  std::uint64_t whole_print = 0;  ///< The fingerprint of `range`.
  /// A larger extent has a sample: 8 bytes from each stretch of `stride` bytes, of which the first
  /// is number `from`, counted from the anchor.
  Stored sample;
  Index stride = 0;
  Index from = 0;
  std::optional<Stored> data;

  [[nodiscard]] bool has_values() const { return extent.empty() || data; }
  [[nodiscard]] std::string values() const { return data ? data->read() : ""; }
};

struct Texture {
  Index offset = 0;  ///< Where its handle lies within the arguments.
  ArraySpec spec;
  Sampling sampling;
  Stored data;
};

/// Something that `check` found in a launch.
struct Finding {
  diagnose::Cause cause = diagnose::Cause::unknown;
  std::string hint;
  bool alarm = false;  ///< It counts even if it never reaches the host.
  std::string buffer;
  std::string source;
  std::string type;
  Index off = 0;
  Index first = 0;
  Index bytes = 0;
  Index by = 0;  ///< The later step that read what it left unwritten.
  std::optional<Stored> expected;
  std::optional<Stored> actual;
  std::string arguments;
};

/// A launch, a copy or a memset.
struct Step {
  enum class Kind { launch, upload, download, copy, fill };

  Index number = 0;
  Index process = 0;
  Index thread = 0;
  Kind kind = Kind::launch;
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const Stack> stack;
  std::array<Index, 6> shape{};  ///< The grid, and then the block.
  Index shared = 0;
  Index bytes = 0;  ///< A copy's size.
  std::string arguments;
  std::vector<Index> pointers;  ///< Their offsets within the arguments.
  std::vector<Index> handles;   ///< The same for textures.
  std::uint64_t variables = 0;  ///< The fingerprint of the variables that it left alone.
  std::vector<Use> uses;
  std::vector<Texture> textures;
  bool inputs_kept = false;
  std::string unreplayable;

  std::string unjudged;  ///< Why the watcher could not follow it.
  std::string failure;
  bool refused = false;   ///< It never began.
  bool noticed = false;   ///< The program asked for that error.
  bool in_rerun = false;  ///< Only one of the watcher's own runs failed or hung.
  bool hung = false;
  bool varies = false;
  std::string jit;
  Index unwritten = 0;  ///< The bytes of poison that a download took.
  std::vector<Finding> findings;
  std::optional<Index> reached;  ///< The step that took what varied to the host.
  bool lost = false;             ///< What varied could not be followed.

  [[nodiscard]] bool is_launch() const { return kind == Kind::launch; }
  [[nodiscard]] bool writes(const Use& use) const {
    return !use.extent.empty() && use.label != "source";
  }
};

/// Step numbers, each range with both its ends.
using StepRanges = std::vector<std::pair<Index, Index>>;

/// What the watcher is asked to do.
struct Settings {
  bool check = false;
  bool jit = false;
  bool all = false;
  double timeout = 60;
  Index max_size = 512'000'000;
  StepRanges keep;
};

struct Ending {
  int status = 0;  ///< As a shell gives it.
  std::string how;
};

struct Capture {
  Path folder;
  Settings settings;
  Names command;
  Path directory;
  Environment variables;  ///< Those that decide which GPU, libraries and compiler a program gets.
  Environment environment;
  std::optional<Ending> ending;  ///< It is missing if Lockstep itself was killed.
  Names troubles;
  std::string gap;          ///< Why some of the program was not seen; empty if all of it was.
  std::vector<Step> steps;  ///< They are in the order of their numbers.
  /// The whole contents of allocations, by process, allocation and the step that they came before.
  std::map<std::array<Index, 3>, Stored> contents;

  [[nodiscard]] BackendInfo origin() const { return {.name = folder, .environment = environment}; }
  /// Throws InputError unless that step is a launch.
  [[nodiscard]] const Step& launch(Index number) const;
};

bool is_capture(const Path& folder);

/// Throws InputError if it is damaged, or of a newer format.
Capture open_capture(const Path& folder, bool with_checksums = true);

/// The checksum of a file's first bytes.
std::string checksum_of(const Path& file, Index bytes);

std::vector<Path> files_of(const Path& folder);

}  // namespace lockstep::capture
