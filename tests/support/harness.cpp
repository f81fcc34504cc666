#include "tests/support/harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/api/inputs/open.hpp"
#include "core/backend/module.hpp"
#include "core/io/outputs.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"
#include "cpu_reference/backend.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/reordered.hpp"

namespace lockstep::test {
namespace {

void skip_unless_required(const char* variable, const std::string& why) {
  const char* value = std::getenv(variable);
  if (value && *value != '\0' && *value != '0') FAIL() << why << ", and " << variable << " is set";
  GTEST_SKIP() << why;
}

}  // namespace

std::unique_ptr<Backend> open_here(const std::string& name) {
  if (const auto gpu = gpu_named(name)) return load_cuda_backend(*gpu);
  if (name == "cpu") return cpu::make_backend(Precision::float32);
  if (name == "cpu64") return cpu::make_backend(Precision::float64);
  return make_reordered_backend(name == "reordered" ? "" : name.substr(name.find(':') + 1));
}

std::string test_worker(const std::string& defect) {
  return "worker:'" + (installation().programs() / "lockstep-test-worker").string() + "' " + defect;
}

std::string faulty_plugin() { return installation().modules() / "tests/faulty.so"; }

Report compare_here(const Plan& plan, const std::string& backend, const std::string& reference) {
  return compare_plan(plan, {.backend = backend, .reference = reference, .open = open_here});
}

Names stages_blamed(const Report& report) {
  Names ids;
  for (const StageReport& stage : report.stages) {
    if (stage.judgement.verdict > Verdict::rounding) ids.push_back(stage.id);
  }
  return ids;
}

bool have_backend(const std::string& name) {
  try {
    return open_here(name) != nullptr;
  } catch (const Unavailable& error) {
    skip_unless_required("LOCKSTEP_REQUIRE_GPU", error.what());
    return false;
  }
}

bool have_data() {
  if (std::filesystem::exists(data_file("ct/tooth.h5"))) return true;
  skip_unless_required("CI", "the real data is not in " + data_file("") + " (LOCKSTEP_TEST_DATA)");
  return false;
}

std::string data_file(const std::string& name) {
  const char* folder = std::getenv("LOCKSTEP_TEST_DATA");
  return std::filesystem::absolute(folder ? folder : "../shared/data") / name;
}

Array load(const std::string& location) { return io::open_array(location).read({}); }

void save(const Path& file, const Array& array) {
  io::Outputs outputs;
  outputs.write(file, array, {});
  outputs.commit();
}

std::string read_text(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

std::string Folder::write(const std::string& name, const std::string& text) const {
  write_file(*this / name, text);
  return *this / name;
}

Names Folder::files() const {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Names save_small_scan(const Folder& folder) {
  const ct::SimulatedScan sample = ct::simulate_parallel_scan({120, 3, 96});
  save(folder / "scan.h5", sample.scan);
  save(folder / "flats.h5", sample.flats);
  save(folder / "darks.h5", sample.darks);
  return {"scan=" + folder / "scan.h5", "flats=" + folder / "flats.h5",
          "darks=" + folder / "darks.h5"};
}

std::vector<PlantedDefect> planted_defects() {
  struct Target {
    const char* id;
    std::string kind;
    Names more_faults;
  };
  std::vector<PlantedDefect> defects;
  for (Target target : {Target{"flat_field", "flat_field", {}},
                        {"remove_outliers", "remove_outliers", {"border"}},
                        {"minus_log", "minus_log", {}},
                        {"remove_stripes", "remove_rings", {}},
                        {"remove_beam_decay", "remove_beam_decay", {}},
                        {"center", "find_axis", {}},
                        {"align_axis", "align_axis", {}},
                        {"fbp_filter", "fbp_filter", {"border", "angle"}},
                        {"recon", "backproject", {"border", "angle"}}}) {
    target.more_faults.insert(target.more_faults.end(), {"element", "half"});
    for (const std::string& fault : target.more_faults)
      defects.push_back({target.id, target.kind + ":" + fault});
  }
  return defects;
}

std::string test_name(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

}  // namespace lockstep::test
