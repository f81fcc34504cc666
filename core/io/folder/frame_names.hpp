#pragma once

#include "core/base/text.hpp"

// These functions read what the names of a scan's files and folders say about their frames.
namespace lockstep::io {

/// The runs of letters in a name, in lower case.
Names words_in_name(const std::string& name);

/// The words that are not among the `views`' words. One that continues a word of the views, as
/// "bonebak" does "bone", is shortened to its own part.
Names words_beyond(const Names& words, const Names& views);

struct FrameRole {
  enum class Time { unknown, before, after };

  std::string part;  ///< This is "flats", "darks" or empty.
  Time time = Time::unknown;
  bool plain = false;  ///< The word is "flat" or "dark", and not one with other uses, as "ref" is.
  bool alone = false;  ///< The name says nothing else.
};

FrameRole role_in(const Names& words);

/// Whether the words name a scan's views, results that were made from them, or angles.
bool names_views(const Names& words);
bool names_results(const Names& words);
bool names_angles(const Names& words);

}  // namespace lockstep::io
