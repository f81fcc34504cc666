#include "core/stages/examples/families.hpp"

namespace lockstep::selftest {
namespace {

Example lines(Draw& draw, const Names& operations, Index longest) {
  const bool down = draw.integer(0, 2) == 0;
  const Index length = draw.size(longest);
  const Index count = draw.size(60);
  return {{{"input", draw.image(down ? Shape{length, count} : Shape{count, length})}},
          {{"op", draw.one_of(operations)}, {"axis", down ? "y" : "x"}}};
}

Example histogram(Draw& draw) {
  return {{{"input", draw.images()}}, {{"bins", draw.size(500)}, {"high", draw.scale()}}};
}

Example product(Draw& draw) {
  const Index depth = draw.size(600);
  return {{{"input", draw.image({draw.size(100), depth})},
           {"right", draw.image({depth, draw.size(100)})}},
          {}};
}

Example arithmetic(Draw& draw) {
  const std::string op = draw.one_of({"add", "subtract", "multiply", "divide", "min", "max"});
  const bool complex = op != "min" && op != "max" && op != "divide" && draw.integer(0, 2) == 0;
  const ArraySpec spec =
      image_spec({draw.size(100), draw.size(300)}, complex ? DType::complex64 : DType::float32);
  return {{{"input", draw.array(spec)}, {"other", draw.array(spec)}}, {{"op", op}}};
}

Example convolution(Draw& draw) {
  return {{{"input", draw.images()},
           {"weights", draw.plain(image_spec({draw.size(9), draw.size(9)}), -0.5, 1)}},
          {{"border", any_border(draw)}}};
}

Example transform(Draw& draw) {
  const DType type = draw.integer(0, 1) == 0 ? DType::complex64 : DType::float32;
  return {{{"input", draw.array(image_spec({draw.size(150), draw.size(300)}, type))}},
          {{"direction", draw.one_of({"forward", "inverse"})}}};
}

}  // namespace

Examples primitive_examples() {
  return {{"transpose", [](Draw& draw) { return Example{{{"input", draw.images()}}, {}}; }},
          {"reduce", [](Draw& draw) { return lines(draw, {"sum", "sum", "mean", "max"}, 20000); }},
          {"scan", [](Draw& draw) { return lines(draw, {"sum", "sum", "sum", "min"}, 3000); }},
          {"histogram", histogram},
          {"matmul", product},
          {"arithmetic", arithmetic},
          {"convolve", convolution},
          {"fft2", transform}};
}

}  // namespace lockstep::selftest
