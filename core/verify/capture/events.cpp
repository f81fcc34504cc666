#include "core/verify/capture/events.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <zstd.h>
#include <zstd_errors.h>

#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "core/verify/capture/sites.hpp"

namespace lockstep::capture {
namespace {

using nlohmann::json;

constexpr Index address_space = Index{1} << 57;
constexpr Index largest_event = Index{1} << 28;

void expect(bool sound, const char* what) {
  if (!sound) throw InputError(what);
}

std::string unpacked(std::string_view frame, Index bytes) {
  expect(ZSTD_getFrameContentSize(frame.data(), frame.size()) == static_cast<std::uint64_t>(bytes),
         "a size is wrong");
  std::string text(bytes, '\0');
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), text.data(), text.size(), frame.data(), frame.size());
  expect(!ZSTD_isError(size), ZSTD_getErrorName(size));
  return text;
}

std::string from_hexadecimal(const std::string& digits) {
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&digits[2 * i], &digits[2 * i] + 2, reinterpret_cast<unsigned char&>(bytes[i]),
                    16);
  return bytes;
}

Index bounded(const json& value, Index least = 0, Index most = address_space) {
  const Index number = value;
  expect(number >= least && number <= most, "a number is out of range");
  return number;
}

Addresses addresses_in(const json& pair) {
  const Index begin = bounded(pair.at(0));
  return {begin, bounded(pair.at(1), begin)};
}

/// The demangler refuses symbols of over 1,024 characters, as CUB's often are. Those begin with
/// their namespaces and name, each after its length.
std::string name_in(const std::string& symbol) {
  if (!symbol.starts_with("_Z") || !user::demangle(symbol).empty())
    return user::demangled({.symbol = symbol}).name;
  Names parts;
  for (std::size_t at = symbol.starts_with("_ZN") ? 3 : 2;
       at < symbol.size() && std::isdigit(symbol[at]) != 0;) {
    std::size_t length = 0;
    at = std::from_chars(&symbol[at], symbol.data() + symbol.size(), length).ptr - symbol.data();
    parts.push_back(symbol.substr(at, length));
    at += std::max<std::size_t>(1, parts.back().size());
  }
  return parts.empty() ? symbol : join(parts, "::") + "<...>";
}

/// Reads the events of one process.
class EventReader {
 public:
  EventReader(Capture& capture, Index process, Path data, const json& sites)
      : capture_(capture),
        process_(process),
        data_(std::move(data)),
        data_size_(static_cast<Index>(std::filesystem::file_size(data_))),
        sites_(sites) {}

  void read(std::string_view events) {
    for_each_event(events, [this](const std::string& event) { take(json::parse(event)); });
    for (const auto& [reader, tail] : tails_) blame_for_tail(step(reader), tail);
    for (auto& [number, step] : steps_) {
      // A step that was cut short by a kill may have only a finding.
      if (step.kernel || !step.is_launch()) capture_.steps.push_back(std::move(step));
    }
  }

 private:
  Step& step(const json& number) {
    Step& found = steps_[bounded(number)];
    found.number = number;
    found.process = process_;
    return found;
  }

  [[nodiscard]] Stored stored(const json& reference) const {
    const Index offset = bounded(reference.at(0), 0, data_size_);
    return {data_, offset, bounded(reference.at(1), 0, data_size_ - offset),
            bounded(reference.at(2))};
  }

  [[nodiscard]] std::optional<Stored> stored(const json& entry, const char* key) const {
    return entry.contains(key) ? std::optional(stored(entry.at(key))) : std::nullopt;
  }

  void take(const json& entry) {
    const std::string event = entry.at("event");
    if (event == "step") {
      take_step(entry);
    } else if (event == "kernel") {
      take_kernel(entry);
    } else if (event == "code") {
      Kernel& kernel = *kernels_.at(entry.at("kernel"));
      kernel.code = stored(entry.at("data"));
      kernel.form = entry.at("form");
      expect(kernel.form == "fatbin" || kernel.form == "cubin" || kernel.form == "ptx",
             "a kernel's code has no known form");
    } else if (event == "stack") {
      stacks_[entry.at("id")] =
          std::make_shared<Stack>(stack_of(entry.at("frames"), entry.at("python"), sites_));
    } else if (event == "contents") {
      capture_.contents[{process_, entry.at("block"), entry.at("step")}] = stored(entry.at("data"));
    } else if (event == "device") {
      for (const auto& [name, value] : entry.at("facts").get<Environment>()) {
        if (!value.empty()) capture_.environment.emplace(name, value);
      }
    } else if (event == "trouble" || event == "unwatched") {
      if (event == "unwatched")
        capture_.gap = "one of the program's processes could not be watched";
      if (std::ranges::count(capture_.troubles, entry.at("message").get<std::string>()) == 0)
        capture_.troubles.push_back(entry.at("message"));
    } else if (entry.contains("step")) {
      take_news(event, entry, step(entry.at("step")));
    }
  }

  void take_news(const std::string& event, const json& entry, Step& about) {
    if (event == "finding") about.findings.push_back(finding_in(entry));
    if (event == "finding" && entry.contains("tail"))
      tails_.emplace_back(about.number, entry.at("tail"));
    if (event == "failure") about.failure = entry.at("failure");
    if (event == "noticed") about.noticed = true;
    if (event == "reached") about.reached = entry.at("by");
    if (event == "lost") about.lost = true;
    if (event == "hang" || event == "rerun hang") about.hung = true;
    if (event == "rerun hang") {
      about.in_rerun = true;
      about.kernel = kernels_.at(entry.at("kernel"));
    }
    if (event == "stuck") {
      capture_.troubles.push_back(
          fmt::format("the watcher made no progress in step {}, and its watchdog ended the program",
                      about.number));
    }
  }

  /// A step that reads what an earlier launch left out is not at fault itself.
  void blame_for_tail(Step& reader, const json& tail) {
    if (!reader.reached && std::ranges::none_of(reader.findings, &Finding::alarm)) return;
    reader.findings.clear();
    step(tail.at("step"))
        .findings.push_back({.cause = diagnose::Cause::unwritten_output,
                             .alarm = true,
                             .first = tail.at("first"),
                             .bytes = tail.at("bytes"),
                             .by = reader.number});
  }

  void take_kernel(const json& entry) {
    Kernel kernel{.symbol = entry.at("symbol"),
                  .source = entry.value("source", ""),
                  .stores = entry.value("stores", ""),
                  .jit = entry.value("jit", false)};
    kernel.name = name_in(kernel.symbol);
    kernel.takes_slots = entry.value("slots", false);
    if (entry.contains("atomics")) kernel.atomics = entry.at("atomics").get<bool>();
    for (const json& parameter : entry.value("parameters", json::array()))
      kernel.parameters.emplace_back(bounded(parameter.at(0)), bounded(parameter.at(1)));
    kernels_[entry.at("id")] = std::make_shared<Kernel>(std::move(kernel));
  }

  [[nodiscard]] Finding finding_in(const json& entry) const {
    using diagnose::Cause;
    auto cause = Cause::reference;
    while (cause != Cause::unknown && name_of(cause) != entry.at("cause").get<std::string>())
      cause = static_cast<Cause>(static_cast<int>(cause) + 1);
    return {cause,
            entry.value("hint", ""),
            entry.at("alarm"),
            entry.value("buffer", ""),
            entry.value("source", ""),
            entry.value("type", ""),
            entry.value("off", Index{0}),
            entry.value("first", Index{0}),
            entry.value("bytes", Index{0}),
            0,
            stored(entry, "expected"),
            stored(entry, "actual"),
            from_hexadecimal(entry.value("arguments", ""))};
  }

  [[nodiscard]] Use use_in(const json& entry) const {
    Use use{.label = entry.at("label"),
            .symbol = entry.value("symbol", ""),
            .type = entry.value("type", ""),
            .block = entry.at("block"),
            .allocation = addresses_in(entry.at("allocation")),
            .range = addresses_in(entry.at("range")),
            .anchor = bounded(entry.at("anchor")),
            .fresh = entry.value("fresh", false),
            .shared = entry.value("shared", false),
            .whole_print = entry.value("whole_print", std::uint64_t{0})};
    expect(use.allocation.covers(use.range) && use.allocation.holds(use.anchor),
           "a buffer lies outside its allocation");
    if (entry.contains("rows")) {
      use.pitch = bounded(entry.at("rows").at(0), 1);
      use.width = bounded(entry.at("rows").at(1), 1, use.pitch);
    }
    if (!entry.contains("extent")) return use;
    use.extent = addresses_in(entry.at("extent"));
    use.words = bounded(entry.at("words"));
    use.print = entry.at("print");
    use.plain_print = entry.at("plain_print");
    if (entry.contains("sample")) {
      use.sample = stored(entry.at("sample"));
      use.stride = bounded(entry.at("stride"), 8);
      use.from = bounded(entry.at("from"), -address_space);
    }
    use.data = stored(entry, "data");
    expect(use.range.covers(use.extent) && (!use.data || use.data->bytes == use.extent.size()),
           "a buffer's values do not fit it");
    return use;
  }

  [[nodiscard]] Texture texture_in(const json& entry) const {
    const auto type = find_dtype(entry.at("type").get<std::string>());
    expect(type.has_value(), "a texture has no known type");
    Texture texture{
        bounded(entry.at("offset")),
        {type.value_or(DType::uint8), unnamed_axes(entry.at("shape")), {}},
        {entry.at("interpolated"), entry.at("address"), entry.at("normalized"), entry.at("flat")},
        stored(entry.at("data"))};
    expect(texture.spec.bytes() == texture.data.bytes, "a texture's values do not fit it");
    return texture;
  }

  void take_step(const json& entry) {
    constexpr std::array kinds{"launch", "upload", "download", "copy", "fill"};
    const auto kind = std::ranges::find(kinds, entry.at("kind").get<std::string>());
    expect(kind != kinds.end(), "a step is of no known kind");
    Step& made = step(entry.at("number"));
    made.kind = static_cast<Step::Kind>(kind - kinds.begin());
    made.thread = entry.at("thread");
    made.stack = stacks_.at(entry.at("stack"));
    made.bytes = entry.value("bytes", Index{0});
    if (made.is_launch()) {
      made.kernel = kernels_.at(entry.at("kernel"));
      made.shape = entry.at("shape");
      made.shared = entry.at("shared");
    }
    made.arguments = from_hexadecimal(entry.value("arguments", ""));
    for (const json& pointer : entry.value("pointers", json::array()))
      made.pointers.push_back(bounded(pointer, 0, std::ssize(made.arguments) - 8));
    for (const json& handle : entry.value("handles", json::array()))
      made.handles.push_back(bounded(handle, 0, std::ssize(made.arguments) - 8));
    made.variables = entry.value("variables", std::uint64_t{0});
    for (const json& use : entry.value("buffers", json::array())) made.uses.push_back(use_in(use));
    for (const json& texture : entry.value("textures", json::array()))
      made.textures.push_back(texture_in(texture));
    for (const auto& [key, text] : {std::pair("unreplayable", &made.unreplayable),
                                    {"unjudged", &made.unjudged},
                                    {"failure", &made.failure},
                                    {"jit", &made.jit}})
      *text = entry.value(key, *text);
    for (const auto& [key, flag] : {std::pair("inputs_kept", &made.inputs_kept),
                                    {"refused", &made.refused},
                                    {"in_rerun", &made.in_rerun},
                                    {"varies", &made.varies}})
      *flag = entry.value(key, false);
    made.unwritten = entry.value("unwritten", Index{0});
  }

  Capture& capture_;
  Index process_;
  Path data_;
  Index data_size_;
  const json& sites_;
  std::map<Index, std::shared_ptr<Kernel>> kernels_;
  std::map<Index, std::shared_ptr<const Stack>> stacks_;
  std::map<Index, Step> steps_;
  std::vector<std::pair<Index, json>> tails_;
};

}  // namespace

std::string Stored::read() const try {
  if (packed == 0) return std::string(bytes, '\0');  // NOLINT(modernize-return-braced-init-list)
  std::string frame(packed, '\0');
  std::ifstream stream(file, std::ios::binary);
  expect(stream.seekg(offset).read(frame.data(), packed).good(), "it is cut short");
  return unpacked(frame, bytes);
} catch (const InputError& error) {
  throw InputError(fmt::format("{} is damaged: {}", file.string(), error.what()));
}

void for_each_event(std::string_view rest, const std::function<void(const std::string&)>& take) {
  while (!rest.empty()) {
    const std::size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
    // A process that was killed may have written half of its last event.
    if (ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong) break;
    expect(!ZSTD_isError(size), ZSTD_getErrorName(size));
    const auto bytes =
        std::min<std::uint64_t>(ZSTD_getFrameContentSize(rest.data(), size), largest_event);
    take(unpacked(rest.substr(0, size), static_cast<Index>(bytes)));
    rest.remove_prefix(size);
  }
}

void read_events(Capture& capture, Index process, std::string_view events, const Path& data,
                 const json& sites) {
  EventReader(capture, process, data, sites).read(events);
}

}  // namespace lockstep::capture
