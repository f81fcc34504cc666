#include "ui/wording.hpp"

#include <QRegularExpression>
#include <algorithm>

#include <fmt/format.h>

#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

std::string replaced(const std::string& text, const char* pattern,
                     const std::function<QString(const QRegularExpressionMatch&)>& replacement) {
  const QString given = qt(text);
  QString result;
  qsizetype done = 0;
  for (const QRegularExpressionMatch& match : QRegularExpression(pattern).globalMatch(given)) {
    result += given.mid(done, match.capturedStart() - done) + replacement(match);
    done = match.capturedEnd();
  }
  return (result + given.mid(done)).toStdString();
}

QString quotedWords(const QString& name) { return "“" + qt(inWords(name.toStdString())) + "”"; }

/// A value ends at a blank, less any mark that ends its clause.
constexpr const char* settingOption = R"(--set (\w+)\.(\w+)(?:=(\.\.\.|\S*[^\s.,;)]))?)";
constexpr const char* inputOption = R"(--input (\w+)=([A-Z]+)\b)";

/// The parameter whose name comes first in a message.
std::optional<FieldPlace> namedParameter(const QString& message, const StageDefinition& stage) {
  const QRegularExpressionMatch match =
      QRegularExpression(qt("\\b(" + join(names_of(stage.declaration->parameters), "|") + ")\\b"))
          .match(message);
  if (match.captured(1).isEmpty()) return std::nullopt;
  return FieldPlace{stage.name, match.captured(1).toStdString()};
}

}  // namespace

std::string inWords(const std::string& name) {
  constexpr std::array spellings{"CGLS", "CT",    "FBP",  "FDK", "FFT",  "FFT2", "Fourier", "Lucy",
                                 "MLEM", "MRI",   "PSF",  "RHS", "OSEM", "Otsu", "Paganin", "PCA",
                                 "SART", "SENSE", "SIRT", "SVD", "SVT",  "TV",   "Wiener"};
  Names words = split(name, '_');
  std::erase(words, "");
  if (words.empty()) return name;
  for (std::string& word : words) {
    const auto known =
        std::ranges::find(spellings, word, [](const char* spelt) { return lower_case(spelt); });
    if (known != spellings.end()) word = *known;
    if (word == "kspace") word = "k-space";
  }
  std::string text = join(words, " ");
  if (!text.starts_with("k-space"))
    text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string briefTime(double seconds) {
  if (seconds < 1e-5) return "< 0.01 ms";
  const auto in = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value < 0.995 ? 2 : value < 9.95 ? 1 : 0, unit);
  };
  if (seconds < 0.0995) return in(seconds * 1e3, "ms");
  if (seconds < 99.5) return in(seconds, "s");
  return seconds < 99.5 * 60 ? in(seconds / 60, "min") : in(seconds / 3600, "h");
}

std::string shortSite(const std::string& site) {
  const std::string place = site.substr(0, site.ends_with(')') ? site.rfind(" (") : site.npos);
  return place.substr(place.rfind('/') + 1);
}

std::string withFewDigits(const std::string& text) {
  return replaced(text, R"((?<![\w./])\d+\.\d{3,}(e[-+]?\d+)?(?![\w/]|\.\w))",
                  [](const QRegularExpressionMatch& match) {
                    const double value = match.captured().toDouble();
                    return value >= 1e4 ? brief(value) : QString::number(value, 'g', 5);
                  });
}

std::string withoutOptions(const std::string& message) {
  if (message.find("--") == std::string::npos) return message;
  std::string text = replaced(message, settingOption, [](const QRegularExpressionMatch& match) {
    const QString value = match.captured(3);
    const bool example =
        !value.isEmpty() && value != "..." && value != "VALUE" && value != "NUMBER";
    return quotedWords(match.captured(2)) + (example ? " = " + value : "") + " under " +
           quotedWords(match.captured(1));
  });
  text = replaced(text, inputOption, [](const QRegularExpressionMatch& match) {
    return (match.captured(2) == "NUMBER" ? "a number for " : "a file for ") +
           quotedWords(match.captured(1));
  });
  text = replaced(text, R"(--skip (\w+))", [](const QRegularExpressionMatch& match) {
    return "unticking " + quotedWords(match.captured(1));
  });
  return qt(text)
      .replace("--select the ", "select the ")
      .replace("--select", "the input's “Select”")
      .replace(", or start with --trust", "")
      .replace(QRegularExpression("; --overwrite [^.;]*"), "")
      .toStdString();
}

std::optional<FieldPlace> fieldToMend(const std::string& message, const Pipeline& pipeline,
                                      std::string culprit) {
  const QString text = qt(message);
  const auto found = [&](const char* pattern) { return QRegularExpression(pattern).match(text); };
  if (const QRegularExpressionMatch named = found(R"((?:stage|input) '(\w+)')"); culprit.empty())
    culprit = named.captured(1).toStdString();
  const StageDefinition* stage = find_named(pipeline.stages, culprit);
  if (const QRegularExpressionMatch set = found(settingOption); set.hasMatch()) {
    const std::string row = set.captured(1).toStdString();
    const bool known = find_named(pipeline.stages, row) || find_named(pipeline.inputs, row) ||
                       std::ranges::count(scan_parts(), row) > 0;
    return FieldPlace{known ? row : culprit, set.captured(2).toStdString()};
  }
  if (const QRegularExpressionMatch input = found(inputOption); input.hasMatch()) {
    const std::string name = input.captured(1).toStdString();
    const bool port = stage && std::ranges::count(scan_parts(), name) == 0 &&
                      find_named(stage->declaration->inputs, name);
    return port ? FieldPlace{culprit, name} : FieldPlace{name, "path"};
  }
  if (const auto parameter = stage ? namedParameter(text, *stage) : std::nullopt) return parameter;
  if (text.contains("--select") && !pipeline.inputs.empty())
    return FieldPlace{pipeline.inputs.front().name, "select"};
  return std::nullopt;
}

}  // namespace lockstep::ui
