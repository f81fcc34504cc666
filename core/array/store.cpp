#include "core/array/store.hpp"

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace lockstep {

Array ArrayStore::keep(const Array& array, const Monitor& monitor) {
  constexpr Index worth_a_file = Index{1} << 20;
  constexpr std::size_t block = 1U << 26U;
  const Index bytes = array.spec().bytes();
  if (bytes <= room_ || bytes < worth_a_file) {
    room_ -= bytes;
    return array;
  }
  const auto no_room = [&] {
    return OutOfMemory(
        fmt::format("the results exceed the memory limit, and {} cannot take them: {}",
                    folder_.string(), system_message()));
  };
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  std::string name = folder_ / "kept-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file || unlink(name.c_str()) != 0) throw no_room();
  for (auto rest = array.memory().bytes(); !rest.empty();) {
    monitor.check();
    const ssize_t written = write(file.get(), rest.data(), std::min(rest.size(), block));
    if (written < 0) throw no_room();
    rest = rest.subspan(written);
  }
  return {array.spec(), Memory(std::move(file), bytes)};
}

}  // namespace lockstep
