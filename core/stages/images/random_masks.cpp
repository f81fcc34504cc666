#include "core/stages/images/random_masks.hpp"

namespace lockstep::images {

StageExample connectivity_example(Draw& draw) {
  const Array mask =
      random_array(image_spec({draw.depth(5), draw.size(150), draw.size(300)}, DType::uint8),
                   draw.integer(0, 999), 0, draw.real(1.2, 3));
  return {{{"input", mask}},
          {{"connectivity", draw.one_of({"faces", "full"})}, {"dimensions", draw.integer(2, 3)}}};
}

StageExample mask_example(Draw& draw) {
  StageExample example = connectivity_example(draw);
  example.parameters.erase("connectivity");
  return example;
}

}  // namespace lockstep::images
