#include "core/io/folder/frame_names.hpp"

#include <algorithm>
#include <cctype>

namespace lockstep::io {
namespace {

bool is_listed(const std::string& word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

bool any_listed(const Names& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_listed(word, list); });
}

constexpr std::string_view before_words = "before pre start begin initial";
constexpr std::string_view after_words = "after post end final";
constexpr std::string_view filler_words =
    "field fields frame frames image images img current beam hst";

/// Splits a word such as "darkfield", "flats" or "preflat" into its role and the rest. The result
/// is the word alone if it has no role.
Names split_role_word(const std::string& word, std::string_view roots) {
  for (const std::string& root : split(roots, ' ')) {
    const std::size_t at = word.find(root);
    if (at == std::string::npos) continue;
    const auto adds_little = [](const std::string& rest) {
      return rest.empty() || is_listed(rest, before_words) || is_listed(rest, after_words) ||
             is_listed(rest, filler_words);
    };
    const std::string head = word.substr(0, at);
    std::string tail = word.substr(at + root.size());
    if (root.size() > 2 && tail.starts_with('s') && !adds_little(tail)) tail.erase(0, 1);
    if (!adds_little(head) || !adds_little(tail)) continue;
    Names parts{root, head, tail};
    std::erase(parts, "");
    return parts;
  }
  return {word};
}

}  // namespace

Names words_in_name(const std::string& name) {
  std::string letters = lower_case(name);
  std::ranges::replace_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  Names words;
  for (const std::string& word : split(letters, ' ')) {
    if (word == "beam" && !words.empty() && words.back() == "open") {
      words.back() += word;
    } else if (!word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

Names words_beyond(const Names& words, const Names& views) {
  Names rest = words;
  for (const std::string& word : views) {
    if (const auto same = std::ranges::find(rest, word); same != rest.end()) {
      rest.erase(same);
      continue;
    }
    for (std::string& longer : rest) {
      if (word.size() < 3 || longer.size() < word.size() + 3 || !longer.starts_with(word)) continue;
      if (!role_in({longer.substr(word.size())}).part.empty()) longer.erase(0, word.size());
    }
  }
  return rest;
}

FrameRole role_in(const Names& words) {
  // ESRF has ref, PETRA III ref and dar, neutron sources ob, dc and di, FleX-ray io and di, the
  // ALS bak and drk, and the Australian Synchrotron bg and df.
  constexpr std::string_view flat_words =
      "flat white bright openbeam reference ref ff ob io bak bg";
  constexpr std::string_view dark_words = "dark drk dar df dc di";
  FrameRole role{.alone = true};
  for (const std::string& whole : words) {
    Names parts = split_role_word(whole, flat_words);
    if (!is_listed(parts[0], flat_words)) parts = split_role_word(whole, dark_words);
    for (const std::string& word : parts) {
      if (is_listed(word, flat_words) || is_listed(word, dark_words)) {
        // A dark_ref, or the dark of a flat, is a dark.
        if (role.part != "darks") role.part = is_listed(word, dark_words) ? "darks" : "flats";
        role.plain = role.plain || word == "flat" || word == "dark";
      } else if (is_listed(word, before_words)) {
        role.time = FrameRole::Time::before;
      } else if (is_listed(word, after_words)) {
        role.time = FrameRole::Time::after;
      } else if (!is_listed(word, filler_words)) {
        role.alone = false;
      }
    }
  }
  return role;
}

bool names_views(const Names& words) {
  return any_listed(
      words,
      "tomo grtomo radio radios proj projs projection projections view views sample scan ct");
}

bool names_results(const Names& words) {
  return any_listed(words,
                    "slice slices rec reco recon reconstruction reconstructions reconstructed sino "
                    "sinos sinogram sinograms vol volume out output result results");
}

bool names_angles(const Names& words) {
  return any_listed(words, "angle angles theta thetas omega tlt rawtlt");
}

}  // namespace lockstep::io
