#pragma once

#include <functional>

namespace lockstep::python {

/// Starts work that throws nothing on a thread of Lockstep's own, which takes no signals.
///
/// OpenMP keeps a team for each thread that starts parallel work, and a forked child would wait for
/// ever for its parent's team. A child therefore gets new helpers, and no thread of Python's ever
/// has a team. Helpers are kept, since a team takes milliseconds to start.
///
/// `done` is called once the helper is free again.
void start_on_helper(std::function<void()> work, std::function<void()> done);

}  // namespace lockstep::python
