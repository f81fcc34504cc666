#pragma once

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

class Task;

/// Runs any stage, and keeps NaN from spreading if its call asks for that.
void run_around_missing(Task& task, void (*filter)(Task&));

/// Fills the NaN of some images from their nearest finite neighbours, and puts them back.
template <class T>
struct Missing {
  const T* in;
  Volumes shape;
  int* found;  ///< `search` sets it to 1 if there is any. Otherwise the other two do nothing.

  void search() const;
  void fill(Index reach, T* out) const;
  void restore(T* out) const;
};

}  // namespace lockstep::gpu
