#pragma once

#include <functional>

#include "gpu/watch/reach.hpp"
#include "gpu/watch/watchdog.hpp"

namespace lockstep::watch {

/// What `check` and `capture` both work with.
struct Shared {
  Journal& journal;
  Memory& memory;
  Textures& textures;
  Watchdog& watchdog;
};

/// What a command does at each step. Nothing else runs on the GPU during its calls. Each adds to
/// the step's entry for the journal, and may throw Obstacle.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Is called before a launch, and returns what is to be done once that has finished.
  virtual std::function<void(Json& step)> launch(Device& device, const Launch& launch,
                                                 Json& step) = 0;

  /// Is called after a copy or a memset.
  virtual void transfer(Device& device, const Transfer& transfer, Json& step) = 0;

  /// Is called when work has run that the observer did not see, with its launch if that is known.
  virtual void lose_track(const Launch* launch) = 0;

  /// Whether the kernels of a graph that has run that often are worth running one by one.
  [[nodiscard]] virtual bool wants_graph(int launches) const = 0;

  /// Is told how long the observer took over a step.
  virtual void spend(double /*seconds*/) {}
};

}  // namespace lockstep::watch
