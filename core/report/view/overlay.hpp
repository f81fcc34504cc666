#pragma once

#include "core/report/view/colours.hpp"

// Pictures that show several arrays at once: channels in colours, and labels over an image.
namespace lockstep::view {

/// The axis of an array's channels or colours if it has 2 to 8 of them, or else -1.
int channel_axis(const ArraySpec& spec);

/// A channel's colour: that of its light if the array states it, or else one of a fixed list.
Colour channel_colour(const ArraySpec& spec, Index channel);

/// Adds a channel's light to the pixels.
void add_channel(const Raster& raster, const Shading& shading, Colour colour,
                 std::span<Colour> pixels);

/// Labels that follow each other get hues that are far apart.
Colour label_colour(Index label);

/// Tints and outlines each label above 0. The `picked` one gets a white outline.
void draw_labels(const Raster& labels, Index picked, std::span<Colour> pixels);

}  // namespace lockstep::view
