#pragma once

#include "core/api/check.hpp"
#include "core/api/local/function_stage.hpp"
#include "core/api/local/session.hpp"

namespace lockstep::api {

/// Holds a function of the calling program to another one, as `compare` does a plugin.
struct AgreementRequest {
  std::string tested;  ///< The two functions' names.
  std::string reference;
  FunctionDefinition definition;
  Arrays inputs;
  Index repeats = usual_repeats;
  std::optional<double> tolerance;
  Environment environment;  ///< What the caller knows of the tested side.
};

/// If the function diverges, the report's notes give the shape of the error.
CheckResult judge_function(const Context& context, const Session& session,
                           const AgreementRequest& request);

}  // namespace lockstep::api
