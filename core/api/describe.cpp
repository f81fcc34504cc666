#include "core/api/describe.hpp"

#include "core/api/inputs/open.hpp"
#include "core/backend/user/code.hpp"
#include "core/pipeline/user/starter.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/summary.hpp"
#include "core/stages/manual.hpp"

namespace lockstep::api {

Result stages(const StagesRequest& request) {
  if (!request.kind.empty()) return {.text = stage_help(request.kind)};
  return {.text = request.markdown ? stage_reference() : stage_list()};
}

Result info(const Context& context, const InfoRequest& request) {
  if (user::kernel_form(request.location)) {
    if (request.json) throw InputError("--json is for data; a file of kernels gets a pipeline");
    return {.text = user::starter_for(request.location, context.worker_options())};
  }

  const io::FileContents contents = io::open_data(request.location);
  io::Outputs read;
  read.protect(contents);
  return Publication(request.report, read.protected_files())
      .commit(context, {.text = request.text ? io::summarize(contents) : "",
                        .json = request.json ? io::summary_json(contents) : ""});
}

DoctorResult doctor(const Context& context, const DoctorRequest& request) {
  using namespace lockstep::doctor;
  Publication publication(request.report, {request.binary});
  const DoctorReport report = request.binary.empty()
                                  ? examine_backends(request.backends, context.worker_options())
                                  : check_binary(request.binary, context.worker_options());
  return {publication.commit(context, {report.healthy ? ExitStatus::done : ExitStatus::unable,
                                       report.text, doctor_json(report)}),
          report};
}

}  // namespace lockstep::api
