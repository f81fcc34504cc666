#include "core/verify/baseline/recording.hpp"

#include "core/verify/baseline/file.hpp"

namespace lockstep::io {

Index record_baseline(const Pipeline& pipeline, const baseline::Part& part, const Sides& sides,
                      const Path& file, Outputs& outputs, const Observer& observer,
                      const std::function<void(const StageTrial&)>& on_stage) {
  const Path hidden = outputs.begin(file);
  std::unique_ptr<BaselineWriter> writer;
  writing(file, [&] { writer = std::make_unique<BaselineWriter>(hidden); });
  const auto keep = [&](const std::string& key, const Array& array, const Monitor& monitor) {
    writing(file, [&] {
      part.plan.sources.contains(key) ? writer->add_input(key, array, monitor)
                                      : writer->add_output(key, array, monitor);
    });
  };
  const baseline::Baseline recorded =
      baseline::record(pipeline, part, sides, observer, keep, on_stage);
  writing(file, [&] { writer->finish(recorded); });
  std::error_code unknown;
  return static_cast<Index>(std::filesystem::file_size(hidden, unknown));
}

}  // namespace lockstep::io
