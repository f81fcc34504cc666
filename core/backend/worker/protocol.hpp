#pragma once

#include <exception>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/backend/worker/channel.hpp"
#include "core/stage/staging_buffer.hpp"

// The messages between a client and its worker (docs/workers.md).
namespace lockstep::protocol {

/// The version is raised only for a change that an older build would misread. Unknown fields are
/// ignored.
constexpr int version = 1;

using Id = Index;

struct Hello {
  int protocol = version;
  bool shared_memory = false;
};
struct Ready {
  int protocol = version;
  BackendInfo info;
};
struct Put {
  Id id = 0;
  Array array;
};
struct Get {
  Id id = 0;
};
struct Data {
  Array array;
};
struct Release {
  Id id = 0;
};
struct Run {
  Call call;
  std::map<std::string, Id> inputs;
  std::vector<Id> outputs;
};
struct Cancel {};
struct Progress {
  double fraction = 0;
  std::string status;
};
struct Done : CallStats {};
struct Inspect {
  Code code;
};
struct Kernels {
  std::vector<Signature> kernels;
};
struct Failure {
  std::string cause;
  std::string message;
};
struct OpenStaging {
  std::shared_ptr<Descriptor> socket;  ///< Make and Copy requests then use this socket.
};
struct Make {
  Id id = 0;
  ArraySpec spec;
};
struct Copy {
  Id id = 0;
  Transfer transfer;
};

using Message = std::variant<Hello, Ready, Put, Get, Data, Release, Run, Cancel, Progress, Done,
                             Failure, Inspect, Kernels, OpenStaging, Make, Copy>;

WireFrame encode(const Message& message);

/// Throws StageFailure if the frame does not hold a valid message.
Message decode(const WireFrame& frame);

/// An array's spec as the protocol's JSON, which baselines store too. parse_spec throws InputError.
std::string spec_text(const ArraySpec& spec);
ArraySpec parse_spec(const std::string& text);

Failure failure_from(const std::exception& error);

/// Throws the kind of exception that the worker caught.
[[noreturn]] void rethrow(const Failure& failure);

}  // namespace lockstep::protocol
