#include "core/io/raw_array.hpp"

#include <algorithm>

#include <fcntl.h>
#include <unistd.h>

#include "core/io/descriptor.hpp"
#include "core/io/layout.hpp"
#include "core/io/outputs.hpp"

namespace lockstep::io {

Index RawArray::create(const Path& output, const Extras& extras) const {
  Index start = 0;
  writing(file, [&] {
    write_file(file, "");
    if (!output.empty() && grows_in_place(output, spec))
      start = format_to_write(output).write_header(file, spec, extras);
    const Descriptor opened = open_or_throw(file, O_WRONLY);
    const Index end = std::max<Index>(start + spec.bytes(), lseek(opened.get(), 0, SEEK_END));
    if (ftruncate(opened.get(), end) != 0) throw InputError(system_message());
    sync_to_disk(opened);
  });
  return start;
}

void RawArray::prepare(const Box& box) const {
  writing(file, [&] {
    const ParallelWriter writer(file);
    if (!writer.is_mapped()) return;
    const Index width = size_of(spec.dtype);
    for_each_run(spec, box, {0, crop(spec, box).size()}, [&](Index in_whole, Range run) {
      writer.prepare(offset + in_whole * width, run.size() * width);
    });
  });
}

void RawArray::write(const Box& box, const Portions& values) const {
  writing(file, [&] {
    const ParallelWriter writer(file);
    const Index width = size_of(spec.dtype);
    values([&](Range range, const Array& portion) {
      const Array typed = convert(portion, spec.dtype);
      for_each_run(spec, box, range, [&](Index in_whole, Range run) {
        writer.write(
            offset + in_whole * width,
            typed.memory().bytes().subspan((run.from - range.from) * width, run.size() * width));
      });
    });
    writer.sync_to_disk();
  });
}

Source RawArray::source() const {
  return {spec,
          [*this](const Box& box, const Monitor& monitor) {
            return naming(file, [&] {
              return laid_out([&] { return plain_bytes(file); }, {spec, offset}).read(box, monitor);
            });
          },
          file};
}

Array RawArray::mapped() const {
  return naming(file, [&] { return Array(spec, {open_or_throw(file, O_RDONLY), spec.bytes()}); });
}

}  // namespace lockstep::io
