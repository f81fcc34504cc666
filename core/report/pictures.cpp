#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/report/figures.hpp"

namespace lockstep {
namespace {

using PixelMember = double Snapshot::Pixel::*;
using Rgb = std::array<double, 3>;

struct Contrast {
  double low = 0;
  double high = 0;

  /// The value's position in the range, from 0 to 1.
  [[nodiscard]] double place(double value) const {
    const double half_span = high / 2 - low / 2;
    return half_span > 0 ? std::clamp((value / 2 - low / 2) / half_span, 0.0, 1.0) : 0.5;
  }
};

/// The range of the finite values, without the fraction `trimmed` at either end.
Contrast contrast_of(const Snapshot& snapshot, PixelMember member, double trimmed) {
  std::vector<double> values;
  for (const Snapshot::Pixel& pixel : snapshot.pixels) {
    if (std::isfinite(pixel.*member)) values.push_back(pixel.*member);
  }
  if (values.empty()) return {};
  std::ranges::sort(values);
  const auto cut = static_cast<std::size_t>(trimmed * static_cast<double>(values.size()));
  const Contrast inner{values[cut], values[values.size() - 1 - cut]};
  return inner.low < inner.high ? inner : Contrast{values.front(), values.back()};
}

std::string base64(const std::string& bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const unsigned pair = 256U * static_cast<std::uint8_t>(bytes[bit / 8]) +
                          static_cast<std::uint8_t>(bytes[bit / 8 + 1]);
    text += digits[(pair >> (10 - bit % 8)) & 63U];
  }
  return text.append((4 - text.size() % 4) % 4, '=');
}

Rgb colour_of(double value, const Contrast& contrast, bool is_signed) {
  if (!std::isfinite(value)) return {1, 0, 1};
  const double t = contrast.place(value);
  if (!is_signed) return {t, t, t};
  const double pale = 1 - std::abs(2 * t - 1);
  return t < 0.5 ? Rgb{pale, 0.3 + 0.7 * pale, 0.8 + 0.2 * pale}
                 : Rgb{0.8 + 0.2 * pale, pale, pale};
}

// A picture is drawn in an SVG view box 100 units wide.
constexpr double box_width = 100;

std::string image_of(const Snapshot& snapshot, PixelMember member, const Contrast& contrast,
                     double height, const PngEncoder& encode) {
  std::vector<std::uint8_t> rgb;
  for (const Snapshot::Pixel& pixel : snapshot.pixels) {
    for (const double part :
         colour_of(pixel.*member, contrast, member == &Snapshot::Pixel::difference))
      rgb.push_back(static_cast<std::uint8_t>(std::lround(255 * part)));
  }
  return fmt::format(
      R"(<image width="{}" height="{:.2f}" preserveAspectRatio="none" href="data:image/png;base64,{}"/>)",
      box_width, height, base64(encode(rgb, snapshot.height, snapshot.width)));
}

double middle_of(Index pixel, Index count, double length) {
  return length * (static_cast<double>(pixel) + 0.5) / static_cast<double>(count);
}

double curve_height(double value, const Contrast& contrast, double height) {
  return height * (std::isfinite(value) ? 0.95 - 0.9 * contrast.place(value) : 0.02);
}

std::string curve_of(const Snapshot& snapshot, PixelMember member, const Contrast& contrast,
                     double height) {
  std::string points;
  std::string gaps;
  for (Index i = 0; i < snapshot.width; ++i) {
    const double value = snapshot.pixels[i].*member;
    const double x = middle_of(i, snapshot.width, box_width);
    if (std::isfinite(value)) {
      points += fmt::format("{:.2f},{:.2f} ", x, curve_height(value, contrast, height));
    } else {
      gaps += fmt::format("M{:.2f} 0v{}", x, height);
    }
  }
  return fmt::format(R"(<path class="gap" d="{}"/><polyline class="curve" points="{}"/>)", gaps,
                     points);
}

}  // namespace

std::string snapshot_figures(const Snapshot& snapshot, const Wording& wording,
                             const PngEncoder& encode) {
  const bool curve = snapshot.height == 1;

  const double height = box_width * (curve ? 0.6 : std::clamp(snapshot.aspect, 0.25, 1.5));
  const auto panel = [&](const std::string& name, PixelMember member, const Contrast& contrast) {
    std::string drawing = curve ? curve_of(snapshot, member, contrast, height)
                                : image_of(snapshot, member, contrast, height, encode);
    if (const auto worst = snapshot.worst) {
      drawing += fmt::format(R"(<circle class="worst" cx="{:.2f}" cy="{:.2f}" r="4"/>)",
                             middle_of(*worst % snapshot.width, snapshot.width, box_width),
                             curve ? curve_height(snapshot.pixels[*worst].*member, contrast, height)
                                   : middle_of(*worst / snapshot.width, snapshot.height, height));
    }
    return fmt::format(
        R"(<figure><svg viewBox="0 0 {0} {1:.2f}" role="img" aria-label="{2}">{3}</svg><figcaption>{2}: {4:.3g} to {5:.3g}</figcaption></figure>)",
        box_width, height, name, drawing, contrast.low, contrast.high);
  };
  const Contrast shared = contrast_of(snapshot, &Snapshot::Pixel::reference, curve ? 0 : 0.005);
  const Contrast errors = contrast_of(snapshot, &Snapshot::Pixel::difference, 0);
  const double reach = std::max(std::abs(errors.low), std::abs(errors.high));
  return fmt::format("<div class=\"views\">{}{}{}</div>\n",
                     panel(wording.reference, &Snapshot::Pixel::reference, shared),
                     panel(wording.tested, &Snapshot::Pixel::tested, shared),
                     panel("difference", &Snapshot::Pixel::difference, {0 - reach, reach}));
}

}  // namespace lockstep
