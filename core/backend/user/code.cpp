#include "core/backend/user/code.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <regex>
#include <sstream>

#include <elf.h>
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/system.hpp"

namespace lockstep::user {
namespace {

namespace fs = std::filesystem;

std::string read_text(const fs::path& file) {
  std::string text = read_file(file);
  if (text.find('\0') != std::string::npos)
    throw InputError(file.string() + " is not text in UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

/// Writes the headers that a source includes in quotes into it, with #line to keep messages right.
class Inliner {
 public:
  Inliner(std::vector<fs::path> folders, bool recorded)
      : folders_(std::move(folders)), recorded_(recorded) {}

  std::string expand(const fs::path& file) {
    static const std::regex include(R"re(\s*#\s*include\s*"([^"]+)")re");
    static const std::regex once(R"(\s*#\s*pragma\s+once\b)");
    const auto starts_with = [](const std::string& line, const std::regex& pattern,
                                std::smatch& match) {
      return line.size() < 1000 &&
             std::regex_search(line, match, pattern, std::regex_constants::match_continuous);
    };
    const auto line_mark = [&](Index number) {
      std::string name = file.filename();
      std::ranges::replace_if(name, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
      return fmt::format("#line {} \"{}\"\n", number, name);
    };
    const fs::path self = open_.emplace_back(fs::canonical(file));
    std::string text = line_mark(1);
    bool only_once = false;
    bool in_comment = false;
    std::istringstream lines(read_text(file));
    Index number = 0;
    for (std::string line; std::getline(lines, line);) {
      ++number;
      std::smatch match;
      if (!in_comment && starts_with(line, once, match)) {
        only_once = true;
        line = match.suffix();
      } else if (!in_comment && starts_with(line, include, match)) {
        if (const auto header = find(match.str(1), file)) {
          if (std::ranges::count(open_, fs::canonical(*header)) == 0)
            text += expand(*header) + line_mark(number);
          line = match.suffix();
        }
      }
      in_comment = ends_in_comment(line, in_comment);
      text += line + "\n";
    }
    open_.pop_back();
    if (!only_once) return text;
    const std::size_t guard = guards_.emplace(self, guards_.size()).first->second;
    return fmt::format("#ifndef INCLUDED_ONCE_{0}\n#define INCLUDED_ONCE_{0}\n{1}#endif\n", guard,
                       text);
  }

 private:
  static bool ends_in_comment(std::string_view line, bool inside) {
    for (std::size_t i = 0; i + 1 < line.size(); ++i) {
      if (!inside && line.substr(i, 2) == "//") break;
      if (line.substr(i, 2) != (inside ? "*/" : "/*")) continue;
      inside = !inside;
      ++i;
    }
    return inside;
  }

  [[nodiscard]] std::optional<fs::path> find(const std::string& name, const fs::path& from) const {
    std::vector folders{from.parent_path()};
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const fs::path& folder : folders) {
      std::error_code absent;
      if (!fs::is_regular_file(folder / name, absent)) continue;
      if (!recorded_) return folder / name;
      throw InputError(fmt::format(
          "its code includes {}, but a baseline holds all its code itself and reads no other file",
          name));
    }
    return std::nullopt;
  }

  std::vector<fs::path> folders_;
  bool recorded_;
  std::vector<fs::path> open_;
  std::map<fs::path, std::size_t> guards_;
};

template <class T>
T read_at(const std::string& bytes, std::size_t offset) {
  T value{};
  if (offset > bytes.size() || bytes.size() - offset < sizeof value)
    throw InputError("it is cut short");
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

/// The driver is given no length, and would read past the end of a file that is cut short.
void check_cubin(const std::string& bytes) {
  if (!bytes.starts_with(ELFMAG)) throw InputError("it is not a cubin");
  const auto header = read_at<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine != EM_CUDA) throw InputError("it is not a cubin");
  read_at<char>(bytes, header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize - 1);
  read_at<char>(bytes, std::max<std::size_t>(
                           1, header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize) -
                           1);
}

}  // namespace

std::optional<Code::Form> kernel_form(const fs::path& file) {
  const std::string ending = lower_case(file.extension());
  if (ending == ".cu" || ending == ".cuh") return Code::Form::source;
  if (ending == ".ptx") return Code::Form::ptx;
  if (ending == ".cubin") return Code::Form::cubin;
  if (ending == ".fatbin") return Code::Form::fatbin;
  return std::nullopt;
}

Code read_kernel(const fs::path& file, const Names& flags, const fs::path& base, bool recorded) {
  const auto form = kernel_form(file);
  if (!form) {
    throw InputError(file.string() +
                     ": a kernel's file must end in .cu, .cuh, .ptx, .cubin or .fatbin");
  }
  Code code{.form = *form, .file = file};
  std::vector<fs::path> folders;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    std::string flag = flags[i];
    if ((flag == "-I" || flag == "-D") && i + 1 < flags.size()) flag += flags[++i];
    if (flag.starts_with("-I"))
      flag = "-I" + folders.emplace_back(fs::absolute(base / flag.substr(2))).string();
    // nvcc's -O is for the host's code, and NVRTC refuses it.
    if (flag.size() != 3 || !flag.starts_with("-O")) code.flags.push_back(flag);
  }
  if (code.form != Code::Form::source && !flags.empty()) {
    throw InputError(file.string() + " is already compiled, so it takes no flags");
  }
  code.content = code.form <= Code::Form::ptx ? read_text(file) : read_file(file);
  if (code.form == Code::Form::source) code.content = Inliner(folders, recorded).expand(file);
  try {
    if (code.form == Code::Form::cubin) check_cubin(code.content);
    if (code.form == Code::Form::fatbin) fatbin_part(code.content, true);
  } catch (const InputError& error) {
    throw InputError(file.string() + ": " + error.what());
  }
  return code;
}

std::string fatbin_part(const std::string& fatbin, bool ptx, int architecture) {
  // The file's header and each entry's: a tag, the header's length, and the length of what follows.
  struct Header {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t length;
    std::uint64_t following;
  };
  struct Entry {
    std::uint16_t kind;  // 1 is PTX, 2 is machine code.
    std::uint16_t version;
    std::uint32_t length;
    std::uint64_t following;
    std::array<std::uint32_t, 3> unused;
    std::uint32_t architecture;
  };
  auto header = read_at<Header>(fatbin, 0);
  if (header.magic != 0xba55ed50 || header.length < sizeof header)
    throw InputError("it is not a fatbin");
  std::string kept;
  for (std::size_t at = header.length; at - header.length < header.following;) {
    const auto entry = read_at<Entry>(fatbin, at);
    const std::size_t size = entry.length + entry.following;
    if (entry.length < sizeof entry || entry.following > fatbin.size() || size > fatbin.size() - at)
      throw InputError("it is cut short");
    const bool fits =
        ptx || architecture == 0 || static_cast<int>(entry.architecture) / 10 == architecture / 10;
    if (entry.kind == (ptx ? 1 : 2) && fits) kept += fatbin.substr(at, size);
    at += size;
  }
  if (kept.empty()) return kept;
  header.following = kept.size();
  kept.insert(0, fatbin, 0, header.length);
  std::memcpy(kept.data(), &header, sizeof header);
  return kept;
}

Names tuned_flags(const Code& code, const Tuning& tuning) {
  const auto key_of = [](const std::string& flag) {
    const std::size_t start = std::min(flag.size(), flag.find_first_not_of('-'));
    return flag.substr(start, flag.find('=') - start);
  };
  Names replaced(tuning.flags.size());
  std::ranges::transform(tuning.flags, replaced.begin(), key_of);
  if (tuning.precise_math)
    replaced.insert(replaced.end(), {"use_fast_math", "ftz", "prec-div", "prec-sqrt"});
  Names flags = code.flags;
  std::erase_if(flags, [&](const std::string& flag) {
    return std::ranges::count(replaced, key_of(flag)) > 0;
  });
  flags.insert(flags.end(), tuning.flags.begin(), tuning.flags.end());
  return flags;
}

fs::path plugin_path(const std::string& file) {
  if (!file.starts_with(example_prefix)) return file;
  return Installation::of_this_program().modules() / "examples" /
         (file.substr(example_prefix.size()) + ".so");
}

}  // namespace lockstep::user
