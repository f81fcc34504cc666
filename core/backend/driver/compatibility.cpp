#include "core/backend/driver/compatibility.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace lockstep::doctor {
namespace {

// These are values of CUresult, from cuda.h.
constexpr int stub_library = 34;
constexpr int no_device = 100;
constexpr int system_not_ready = 802;
constexpr int driver_mismatch = 803;
constexpr int forward_compatibility_refused = 804;

/// The oldest driver for a CUDA version, as in "driver 575 or newer".
std::string driver_for(int cuda) {
  const std::map<int, int> releases{{11000, 450}, {12000, 525}, {12010, 530}, {12020, 535},
                                    {12030, 545}, {12040, 550}, {12050, 555}, {12060, 560},
                                    {12080, 570}, {12090, 575}, {13000, 580}, {13010, 590}};
  if (releases.contains(cuda)) return fmt::format("driver {} or newer", releases.at(cuda));
  return fmt::format("a driver for CUDA {} or newer", cuda_version(cuda));
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value && std::string_view(value) == "1";
}

/// Machine code runs on later GPUs of its major version, and plain PTX on all later ones.
bool suits(const Target& target, int card, bool ptx) {
  if (target.suffix == "a") return target.architecture == card;
  return target.architecture <= card &&
         (target.architecture / 10 == card / 10 || (ptx && target.suffix.empty()));
}

std::string driver_trouble(const Driver& driver, int least) {
  if (driver.library.empty() && driver.load_error.find("No such file") == std::string::npos)
    return fmt::format("the NVIDIA driver's library is broken ({}); install the driver again",
                       driver.load_error);
  if (driver.library.empty() && !driver.kernel_module.empty()) {
    return fmt::format(
        "the NVIDIA kernel module {0} is loaded, but libcuda.so.1 is not found; install the "
        "libraries of driver {0}, or start this container with the GPU (--gpus all, or --nv)",
        driver.kernel_module);
  }
  if (driver.library.empty())
    return fmt::format("no NVIDIA driver is installed; install {}",
                       least > 0 ? driver_for(least) : "one");
  if (driver.status == stub_library) {
    return fmt::format(
        "{} is the toolkit's stub library, which is only for linking; take its folder off "
        "LD_LIBRARY_PATH, so that the real driver is found",
        driver.library);
  }
  const auto known = [](const std::string& release) {
    return release.empty() ? "" : fmt::format(" ({})", release);
  };
  if (driver.status == driver_mismatch) {
    return fmt::format(
        "the driver's library{} and the loaded kernel module{} do not match, as after an update; "
        "reboot, and if that does not help remove the other driver's {}",
        known(driver.release), known(driver.kernel_module), driver.library);
  }
  if (driver.status == forward_compatibility_refused) {
    return fmt::format(
        "{} is newer than the kernel module{}, and this GPU has no forward compatibility; reboot "
        "after an update, or remove the cuda-compat package",
        driver.library, known(driver.kernel_module));
  }
  if (driver.status == system_not_ready)
    return "the system's GPUs are not ready; start nvidia-fabricmanager, of the driver's own "
           "version";
  if (driver.status != 0 && driver.status != no_device) {
    return fmt::format(
        "the driver does not start (error {}); see what nvidia-smi says, check that the "
        "nvidia_uvm module is loaded, or reboot",
        driver.status);
  }
  if (!driver.cards.empty()) return "";
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    return fmt::format(
        "no GPU is visible, as CUDA_VISIBLE_DEVICES is '{}'; unset it, or name a GPU that exists",
        visible);
  return "no GPU is visible; see whether nvidia-smi lists one, and whether this job or container "
         "was given it";
}

std::string unsupported(const GpuCode& code, const GpuInfo& card) {
  // CUDA 13 dropped Maxwell, Pascal and Volta, and CUDA 12 the last of Kepler.
  std::string remedy = fmt::format("build it for sm_{}", card.architecture);
  if (card.architecture < 50 && code.toolkit >= 12000) {
    remedy = "only CUDA 11 and older can build for that GPU";
  } else if (card.architecture < 75 && code.toolkit >= 13000) {
    remedy = "CUDA 13 cannot build for that GPU, so build it with CUDA 12";
  }
  return fmt::format("the architecture of the {}, sm_{}, is not supported: the program has {}; {}",
                     card.name, card.architecture, describe_code(code), remedy);
}

}  // namespace

std::optional<Target> parse_target(const std::string& text) {
  const std::string name = split(split(text, '-').front(), '_').back();
  const std::size_t digits = std::min(name.size(), name.find_first_not_of("0123456789"));
  const auto number = parse_integer(name.substr(0, digits));
  if (!number) return std::nullopt;
  return Target{static_cast<int>(*number), name.substr(digits)};
}

std::string describe_code(const GpuCode& code) {
  const auto list = [](const std::set<Target>& targets, const char* what, const char* prefix) {
    Names names;
    for (const Target& target : targets) {
      const std::string name = fmt::format("{}{}{}", prefix, target.architecture, target.suffix);
      if (names.empty() || names.back() != name) names.push_back(name);
    }
    return names.empty() ? fmt::format("no {}", what) : fmt::format("{} for {}", what, join(names));
  };
  return fmt::format("{} and {}", list(code.machine_code, "machine code", "sm_"),
                     list(code.ptx, "PTX", "compute_"));
}

Compatibility check_compatibility(const GpuCode& code, const Driver& driver, int ordinal) {
  const auto refuse = [](const std::string& remedy) { return Compatibility{.remedy = remedy}; };
  // Any driver of the toolkit's major version runs its machine code.
  const int least = code.toolkit / 1000 * 1000;
  if (const std::string trouble = driver_trouble(driver, least); !trouble.empty())
    return refuse(trouble);
  if (ordinal >= std::ssize(driver.cards))
    return refuse(
        fmt::format("there is no GPU {}: the last is cuda:{}", ordinal, driver.cards.size() - 1));

  const GpuInfo& card = driver.cards[ordinal];
  const bool native = std::ranges::any_of(code.machine_code, [&](const Target& target) {
    return suits(target, card.architecture, false);
  });
  std::optional<int> ptx_needs;
  for (const Target& target : code.ptx) {
    if (suits(target, card.architecture, true))
      ptx_needs = std::min(ptx_needs.value_or(target.needs), target.needs);
  }
  if (!native && !ptx_needs) return refuse(unsupported(code, card));
  if (driver.version < least) {
    return refuse(fmt::format(
        "the driver ({}) is too old for CUDA {}; install {}, or use a build with CUDA {}",
        describe_driver(driver), cuda_version(code.toolkit),
        driver_for(native ? least : ptx_needs.value_or(least)), driver.version / 1000));
  }
  if (native && !is_set("CUDA_FORCE_PTX_JIT")) return {.loading = Compatibility::Loading::native};
  if (!ptx_needs)
    return refuse("CUDA_FORCE_PTX_JIT is set, and the program has no PTX for this GPU; unset it");
  if (is_set("CUDA_DISABLE_PTX_JIT"))
    return refuse("it would run through JIT, which CUDA_DISABLE_PTX_JIT forbids; unset that");
  if (driver.version >= *ptx_needs) return {.loading = Compatibility::Loading::jit};
  return refuse(fmt::format(
      "it would run through JIT, but the driver ({}) cannot compile the newer PTX of CUDA {}; "
      "install {}, or use a build with machine code for sm_{}",
      describe_driver(driver), cuda_version(*ptx_needs), driver_for(*ptx_needs),
      card.architecture));
}

std::string remedy_for_library(const std::string& file) {
  const Names parts = split(file, '.');
  const std::map<std::string, std::string> packages{
      {"libcudart", "cuda-cudart"},    {"libcufft", "libcufft"},
      {"libcublas", "libcublas"},      {"libcublasLt", "libcublas"},
      {"libcusolver", "libcusolver"},  {"libcusparse", "libcusparse"},
      {"libcurand", "libcurand"},      {"libnvrtc", "cuda-nvrtc"},
      {"libnvJitLink", "libnvjitlink"}};
  const auto package = packages.find(parts.front());
  return fmt::format(
      "the library {} is missing; install it{}, or add its folder to LD_LIBRARY_PATH", file,
      package == packages.end()
          ? ""
          : fmt::format(
                " (the CUDA toolkit's package {}, of the version that the program was built with)",
                package->second));
}

}  // namespace lockstep::doctor
