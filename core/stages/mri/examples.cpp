#include <complex>

#include "core/stages/examples/families.hpp"

namespace lockstep::selftest {
namespace {

/// The axes (t, coil, y, x), or (t, coil, z, y, x).
ArraySpec any_kspace(Draw& draw, Index least, Index frames, Index longest) {
  Shape space{least + draw.size(longest), least + draw.size(longest)};
  if (draw.integer(0, 3) == 0)
    space = {least + draw.size(4), least + draw.size(6), least + draw.size(9)};
  ArraySpec spec{DType::complex64, {{"t", frames}, {"coil", draw.integer(1, 4)}}, {}};
  for (const Axis& axis : unnamed_axes(space)) spec.axes.push_back(axis);
  return spec;
}

Example samples(Draw& draw, ParameterValues parameters) {
  return {{{"input", draw.array(any_kspace(draw, 0, draw.integer(1, 3), 60))}},
          std::move(parameters)};
}

/// Every coil sees the same random spectrum, shifted by its number and turned.
Example calibration(Draw& draw) {
  const ArraySpec spec = any_kspace(draw, 7, draw.integer(1, 2), 16).as(complex_of(draw.dtype));
  const Index voxels = spec.stride(1);
  const Random random(draw.integer(0, 999));
  const auto spectrum = [&](Index i) {
    return std::complex(random.normal(2 * i), random.normal(2 * i + 1));
  };
  return {{{"input", array_from(spec,
                                [&](Index i) {
                                  const Index coil = i / 2 / voxels % spec.extent(1);
                                  const auto value =
                                      draw.scale() * (spectrum(i / 2 % voxels) +
                                                      std::polar(0.4, static_cast<double>(coil)) *
                                                          spectrum(i / 2 % voxels + 1));
                                  return i % 2 == 0 ? value.real() : value.imag();
                                })}},
          {{"block", Index{12}},
           {"kernel", Index{3}},
           {"crop", draw.real(0, 0.8)},
           {"sets", draw.one_of({"one", "two"})}}};
}

Example reconstruction(Draw& draw, ParameterValues parameters) {
  ArraySpec spec = any_kspace(draw, 1, draw.integer(1, 4), 30);
  const Array full = draw.array(spec);
  const Index line = 2 * spec.extent(-1);
  const Array measured = array_from(full.spec(), [&, parts = parts_of(full)](Index i) {
    return i / line % spec.extent(-2) % 3 == 1 ? 0 : parts.at(i);
  });
  spec.axes[0] = {"map", draw.integer(1, 2)};
  return {{{"input", measured}, {"maps", draw.plain(spec, -1, 1)}},
          few_steps(std::move(parameters))};
}

}  // namespace

Examples mri_examples() {
  return {
      {"arrange_kspace",
       [](Draw& draw) {
         return Example{{{"input", draw.array(image_spec(
                                       {11 + draw.size(60), 11 + draw.size(60), draw.integer(1, 5)},
                                       DType::complex64))}},
                        {}};
       }},
      {"centred_fft",
       [](Draw& draw) {
         return samples(draw, {{"direction", draw.one_of({"forward", "inverse"})}});
       }},
      {"root_sum_squares", [](Draw& draw) { return samples(draw, {}); }},
      {"undersample",
       [](Draw& draw) {
         return samples(
             draw, {{"pattern", draw.one_of({"random", "regular"})}, {"center", draw.size(4)}});
       }},
      {"coil_maps", calibration},
      {"combine_maps",
       [](Draw& draw) {
         return Example{
             {{"input",
               draw.array(
                   {DType::complex64,
                    {{"t", draw.size(3)}, {"map", 2}, {"y", draw.size(60)}, {"x", draw.size(60)}},
                    {}})}},
             {}};
       }},
      {"sense", [](Draw& draw) { return reconstruction(draw, {}); }},
      {"compressed_sensing",
       [](Draw& draw) {
         return reconstruction(draw,
                               {{"penalty", draw.one_of({"wavelet", "tv"})}, {"weight", 0.05}});
       }},
      {"low_rank_sparse", [](Draw& draw) {
         return reconstruction(draw, {{"weight", 0.05}, {"sparse_weight", 0.1}});
       }}};
}

}  // namespace lockstep::selftest
