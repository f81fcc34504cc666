#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include <zstd.h>

#include "gpu/watch/driver.hpp"

namespace lockstep::watch {

using Json = nlohmann::json;
using StepNumber = std::int64_t;

/// What the command asked for, from the folder's capture.json.
struct Settings {
  bool check = false;
  bool jit = false;
  bool all = false;
  double timeout = 0;
  Bytes max_size = 0;
  std::vector<std::pair<StepNumber, StepNumber>> keep;

  [[nodiscard]] bool keeps(StepNumber step) const;
};

/// One process's part of a capture (docs/captures.md). Each event is written at once, so a process
/// that is killed loses none.
class Journal {
 public:
  explicit Journal(const std::string& folder);

  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// Steps are numbered from 1, through all of the program's processes.
  StepNumber next_step() { return ++counters_->steps; }

  /// Takes that much of the size limit, if it is left.
  bool reserve(Bytes bytes);
  [[nodiscard]] bool has_room(Bytes bytes) const {
    return counters_->kept + bytes <= settings_.max_size;
  }

  /// Any thread may call this.
  void write(const std::string& event, Json fields);

  /// Appends to the data file, and returns the reference that an event holds.
  Json store(std::string_view bytes);

 private:
  struct Counters {
    std::atomic<StepNumber> steps;
    std::atomic<Bytes> kept;
    std::atomic<std::int64_t> write_error;
  };

  /// Returns the size of the frame.
  Bytes append(int file, std::string_view bytes, int level);

  Settings settings_;
  Counters* counters_ = nullptr;
  std::mutex mutex_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packer_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  int events_ = -1;
  int data_ = -1;
  Bytes stored_ = 0;
};

/// Gives a descriptor a high number, which a program that has closed its own will not use again.
int out_of_the_way(int file);

std::string hexadecimal(std::string_view bytes);

/// Gives an empty string if the file cannot be read.
std::string read_file(const std::string& path);

}  // namespace lockstep::watch
