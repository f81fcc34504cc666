#include "core/api/tap_writer.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace lockstep::api {

TapWriter::TapWriter(const Path& folder, const Path& replay, Environment environment)
    : folder_(std::filesystem::absolute(folder)) {
  if (!replay.empty()) {
    good_ = open_taps(std::filesystem::absolute(replay));
    environment["replay"] = replay;
  }
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw InputError(fmt::format("cannot make {}: {}", folder.string(), error.message()));
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    if (entry.path().extension() == ".npy" || entry.path().filename() == "environment.txt")
      throw InputError(folder.string() + " already holds taps; remove it, or name another");
  }
  environment.merge(host_environment());
  std::string text;
  for (const auto& [name, value] : environment)
    text += fmt::format("{} = {}\n", name, join(split(value, '\n'), " "));
  io::Outputs outputs;
  outputs.write(folder_ / "environment.txt", text);
  outputs.commit();
}

std::optional<Array> TapWriter::tap(const Context& context, std::string name, const Array& array) {
  constexpr std::size_t longest_name = 200;
  if (name.empty() || name.size() > longest_name || name.find('\0') != std::string::npos)
    throw InputError(fmt::format("a tap's name needs 1 to {} characters", longest_name));
  std::ranges::replace(name, '/', '_');
  const std::scoped_lock lock(mutex_);
  io::Outputs outputs;
  const Path file = folder_ / fmt::format("{:03}_{}.npy", count_, name);
  // A tap is one file, with no description beside it.
  outputs.write(file, [&](const Path& hidden) {
    io::format_to_write(file).write(hidden, array, {}, {context.stop});
  });
  outputs.commit();
  ++count_;
  const Index occurrence = occurrences_[name]++;
  if (!good_) return std::nullopt;
  const Source* good = good_->find(name, occurrence);
  if (good && good->spec.dtype == array.spec().dtype && good->spec.shape() == array.spec().shape())
    return good->read({context.stop});
  context.warn(name, {good ? "it is not replayed, as the good run's is " + describe(good->spec)
                           : "it is not replayed, as the good run has no more of this name"});
  return std::nullopt;
}

}  // namespace lockstep::api
