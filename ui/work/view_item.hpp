#pragma once

#include <functional>
#include <optional>

#include "core/array/piece.hpp"
#include "core/io/format.hpp"
#include "core/verify/compare/judge.hpp"

namespace lockstep::ui {

/// Elements that are at hand, and what they are set against.
struct Frame {
  Piece result;
  std::optional<Piece> reference;
  Limit limit;
  std::optional<Piece> beneath;  ///< The image over which a result that is labels is drawn.
};

/// What a viewer is asked to show.
struct ViewItem {
  using Receiver = std::function<void(const Frame&)>;

  std::string subject;  ///< Contrast that was set by hand lasts as long as this does.
  std::string version;  ///< Items of one subject and version are the same.
  std::string title;
  std::string referenceTitle;
  ArraySpec spec;

  /// Either all of it is at hand, or `fetch` asks for at least a box.
  std::optional<Frame> frame;
  std::function<void(const Box&, const Receiver&)> fetch;

  std::optional<WorstElement> worst;
  double largestError = not_measured;
  Names labels;                  ///< A label for each index of the first axis.
  io::Extras making;             ///< What a file of its frame should say of where that came from.
  std::vector<Shape> badPlaces;  ///< The elements whose errors are plainest to see.
  bool bySinograms = false;      ///< One projection of this scan takes as long as all of them.
};

}  // namespace lockstep::ui
