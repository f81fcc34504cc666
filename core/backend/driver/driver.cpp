#include "core/backend/driver/driver.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>
#include <nlohmann/json.hpp>

#include "core/base/error.hpp"
#include "core/base/system.hpp"
#include "core/base/text.hpp"

namespace lockstep::doctor {

// NOLINTBEGIN(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuInfo, name, uuid, architecture, memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, library, load_error, release, kernel_module, version,
                                   status, cards)
// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr int no_such_function = 500;  // CUDA_ERROR_NOT_FOUND
constexpr int major_attribute = 75;
constexpr int minor_attribute = 76;

template <class... Arguments>
int ask(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function ? function(arguments...) : no_such_function;
}

bool is_release(const std::string& word) {
  return word.size() > 4 && word.find('.') != std::string::npos &&
         word.find_first_not_of("0123456789.") == std::string::npos;
}

GpuInfo query_card(void* library, int ordinal) {
  int device = 0;
  ask(library, "cuDeviceGet", &device, ordinal);
  std::array<char, 256> name{};
  ask(library, "cuDeviceGetName", name.data(), 255, device);
  int major = 0;
  int minor = 0;
  ask(library, "cuDeviceGetAttribute", &major, major_attribute, device);
  ask(library, "cuDeviceGetAttribute", &minor, minor_attribute, device);
  std::size_t memory = 0;
  ask(library, "cuDeviceTotalMem_v2", &memory, device);
  GpuInfo card{name.data(), "", 10 * major + minor, memory};
  std::array<std::uint8_t, 16> id{};
  if (ask(library, "cuDeviceGetUuid_v2", static_cast<void*>(id.data()), device) != 0) return card;
  const auto digits = [&](int from, int count) {
    return fmt::format("{:02x}", fmt::join(std::span(id).subspan(from, count), ""));
  };
  card.uuid =
      join({"GPU", digits(0, 4), digits(4, 2), digits(6, 2), digits(8, 2), digits(10, 6)}, "-");
  return card;
}

}  // namespace

Driver survey_driver() {
  Driver driver;
  const Names words =
      split(kernel_figure("/proc/driver/nvidia/version", "NVRM version").value_or(""), ' ');
  if (const auto word = std::ranges::find_if(words, is_release); word != words.end())
    driver.kernel_module = *word;

  // The library is never unloaded, because the CUDA runtime goes on to use it.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    driver.load_error = dlerror();
    return driver;
  }
  const link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  driver.library = loaded->l_name;
  std::error_code gone;
  const std::string file = std::filesystem::canonical(driver.library, gone).filename();
  constexpr std::string_view prefix = "libcuda.so.";
  if (file.starts_with(prefix) && is_release(file.substr(prefix.size())))
    driver.release = file.substr(prefix.size());

  ask(library, "cuDriverGetVersion", &driver.version);
  driver.status = ask(library, "cuInit", 0U);
  int count = 0;
  if (driver.status == 0) driver.status = ask(library, "cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    driver.cards.push_back(query_card(library, ordinal));
  return driver;
}

std::string driver_json(const Driver& driver) {
  return nlohmann::json(driver).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Driver parse_driver(const std::string& json) try {
  return nlohmann::json::parse(json).get<Driver>();
} catch (const nlohmann::json::exception& error) {
  throw Unavailable(
      fmt::format("the worker's account of the driver is malformed: {}", error.what()));
}

std::string cuda_version(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string describe_driver(const Driver& driver) {
  if (driver.version == 0) return driver.release.empty() ? "none" : driver.release;
  return fmt::format("{}{}CUDA {}", driver.release, driver.release.empty() ? "" : ", ",
                     cuda_version(driver.version));
}

}  // namespace lockstep::doctor
