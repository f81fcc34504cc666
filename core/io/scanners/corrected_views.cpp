#include "core/io/scanners/corrected_views.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

/// The column and row that a pixel is read from, within a detector whose last pixel is `last`.
Vec source_pixel(const Homography& map, Index column, Index row, Vec last) {
  const Vec pixel{static_cast<double>(column), static_cast<double>(row), 1};
  const double scale = 1 / map.scale.dot(pixel);
  const auto within = [](double at, double most) { return at > 0 ? std::min(at, most) : 0; };
  return {within(map.column.dot(pixel) * scale, last.x),
          within(map.row.dot(pixel) * scale, last.y)};
}

/// The four samples around a position, counted within `held`, and their weights in the cubic
/// convolution of Keys (1981). Linear weights would blur a view that moves by half a pixel.
struct CubicTaps {
  CubicTaps(double at, Range held) {
    const auto below = static_cast<Index>(at);
    const auto t = static_cast<float>(at - static_cast<double>(below));
    for (Index i = 0; i < 4; ++i)
      index[i] = std::clamp(below + i - 1, held.from, held.to - 1) - held.from;
    weight = {-t * (1 - t) * (1 - t) / 2, 1 + t * t * (3 * t - 5) / 2,
              t * (1 + t * (4 - 3 * t)) / 2, -t * t * (1 - t) / 2};
  }

  std::array<Index, 4> index{};
  std::array<float, 4> weight{};
};

Array frames_as_floats(const StoredArray& frames, Range which, const Box& box,
                       const Monitor& monitor) {
  return convert(frames.read({which, box[1], box[2]}, {monitor.stop}), DType::float32);
}

std::vector<float> median_frame(const StoredArray& frames, const Box& box, const Monitor& monitor) {
  const Index count = frames.spec.extent(0);
  const Array all = frames_as_floats(frames, {0, count}, box, monitor);
  const auto values = all.values<float>();
  std::vector<float> median(box[1].size() * box[2].size());
  parallel_ranges(std::ssize(median), 1 << 14, {monitor.stop}, [&](Range pixels) {
    std::vector<float> own(count);
    for (Index i = pixels.from; i < pixels.to; ++i) {
      for (Index frame = 0; frame < count; ++frame) {
        const float value = values[frame * std::ssize(median) + i];
        own[frame] = std::isnan(value) ? 0 : value;
      }
      std::ranges::sort(own);
      median[i] = (own[(count - 1) / 2] + own[count / 2]) / 2;
    }
  });
  return median;
}

/// Reads one box of the corrected views.
class ViewCorrector {
 public:
  ViewCorrector(const StoredArray& views, const ViewCorrection& correction, const Box& box,
                const Monitor& monitor)
      : views_(views),
        correction_(correction),
        box_(box),
        last_{static_cast<double>(views.spec.extent(2) - 1),
              static_cast<double>(views.spec.extent(1) - 1)},
        stored_(correction.maps.empty() ? box : stored_box()),
        pixels_(stored_[1].size() * stored_[2].size()) {
    if (!correction.flats) return;
    darks_ = correction.darks ? median_frame(*correction.darks, stored_, monitor)
                              : std::vector<float>(pixels_);
    if (!correction.flats_span_scan) {
      flats_ = median_frame(*correction.flats, stored_, monitor);
      return;
    }
    const Array all = frames_as_floats(*correction.flats, {0, correction.flats->spec.extent(0)},
                                       stored_, monitor);
    flats_.assign(all.values<float>().begin(), all.values<float>().end());
  }

  void read(Index view, std::span<float> out, const Monitor& monitor) const {
    const Array stored = frames_as_floats(views_, {view, view + 1}, stored_, monitor);
    std::vector<float> values(stored.values<float>().begin(), stored.values<float>().end());
    if (correction_.flats) normalise(view, values);
    if (correction_.maps.empty()) {
      std::ranges::copy(values, out.begin());
    } else {
      resample(correction_.maps[view], values, out);
    }
  }

 private:
  /// A homography takes a rectangle to the hull of its corners.
  [[nodiscard]] Box stored_box() const {
    Vec least = last_;
    Vec most;
    for (Index view = box_[0].from; view < box_[0].to; ++view) {
      for (int corner = 0; corner < 4; ++corner) {
        const Vec at =
            source_pixel(correction_.maps[view], corner % 2 == 0 ? box_[2].from : box_[2].to - 1,
                         corner < 2 ? box_[1].from : box_[1].to - 1, last_);
        least = {std::min(least.x, at.x), std::min(least.y, at.y)};
        most = {std::max(most.x, at.x), std::max(most.y, at.y)};
      }
    }
    const auto around = [](double from, double to, double last) {
      return Range{static_cast<Index>(std::max(from - 2, 0.0)),
                   static_cast<Index>(std::min(to + 3, last)) + 1};
    };
    return {box_[0], around(least.y, most.y, last_.y), around(least.x, most.x, last_.x)};
  }

  void normalise(Index view, std::vector<float>& values) const {
    const Index last_flat = std::ssize(flats_) / pixels_ - 1;
    const Index last_view = std::max<Index>(1, views_.spec.extent(0) - 1);
    const Index before = view * last_flat / last_view;
    const float* early = &flats_[before * pixels_];
    const float* late = &flats_[std::min(before + 1, last_flat) * pixels_];
    const float part =
        static_cast<float>(view * last_flat % last_view) / static_cast<float>(last_view);
    const auto gain = static_cast<float>(correction_.gains.empty() ? 1 : correction_.gains[view]);
    for (Index i = 0; i < pixels_; ++i) {
      const float beam = early[i] + part * (late[i] - early[i]) - darks_[i];
      values[i] = beam > 0 ? gain * (values[i] - darks_[i]) / beam : 1;
    }
  }

  void resample(const Homography& map, const std::vector<float>& values,
                std::span<float> out) const {
    const Index width = stored_[2].size();
    auto next = out.begin();
    for (Index row = box_[1].from; row < box_[1].to; ++row) {
      for (Index column = box_[2].from; column < box_[2].to; ++column) {
        const Vec at = source_pixel(map, column, row, last_);
        const CubicTaps across(at.x, stored_[2]);
        const CubicTaps down(at.y, stored_[1]);
        const auto sample = [&](int i, int j) {
          return values[down.index[i] * width + across.index[j]];
        };
        float sum = 0;
        for (int i = 0; i < 4; ++i) {
          float line = 0;
          for (int j = 0; j < 4; ++j) line += across.weight[j] * sample(i, j);
          sum += down.weight[i] * line;
        }
        // An undershoot beside a dense object could reach 0, and its logarithm would be a streak.
        const float least = std::min({sample(1, 1), sample(1, 2), sample(2, 1), sample(2, 2)});
        *next++ = std::max(sum, least - std::abs(least) / 4);
      }
    }
  }

  const StoredArray& views_;
  const ViewCorrection& correction_;
  Box box_;
  Vec last_;
  Box stored_;  ///< The part of the stored views that the box is read from.
  Index pixels_;
  std::vector<float> flats_;
  std::vector<float> darks_;
};

}  // namespace

StoredArray corrected_views(const StoredArray& views, const ViewCorrection& correction) {
  StoredArray corrected =
      filled_by(views.spec.as(DType::float32),
                [views, shared = std::make_shared<const ViewCorrection>(correction)](
                    const Box& box, Array into, const Monitor& monitor) {
                  const ViewCorrector corrector(views, *shared, box, monitor);
                  const std::span<float> out = into.writable<float>();
                  const Index pixels = box[1].size() * box[2].size();
                  parallel_for(box[0].size(), monitor, [&](Index i) {
                    corrector.read(box[0].from + i, out.subspan(i * pixels, pixels), monitor);
                  });
                });
  // Each thread holds a view as stored and twice as floats, and flats and darks are held twice.
  Index frames = 3 * std::min(thread_count(), views.spec.extent(0));
  for (const auto& held : {correction.flats, correction.darks})
    frames += held ? 2 * held->spec.extent(0) + 1 : 0;
  corrected.buffer = views.buffer + frames * views.spec.stride(0) * size_of(DType::float32);
  corrected.read_unit = views.read_unit;
  return corrected;
}

}  // namespace lockstep::io
