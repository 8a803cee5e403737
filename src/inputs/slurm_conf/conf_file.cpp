#include "inputs/slurm_conf/conf_file.hpp"

#include <glob.h>

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// A backslash keeps a # from starting a comment.
std::string without_comment(std::string_view line) {
  std::size_t end = line.find('#');
  while (end != std::string::npos && end > 0 && line[end - 1] == '\\')
    end = line.find('#', end + 1);
  line = line.substr(0, end);
  return replace_all(line.substr(0, line.find_last_not_of(" \t") + 1), "\\#", "#");
}

class ConfReader {
 public:
  explicit ConfReader(std::string path) : first_path_(std::move(path)) {}

  Result<std::vector<ConfLine>> read() {
    TRY(read_file(first_path_));
    return std::move(lines_);
  }

 private:
  Result<void> read_file(const std::string& path) {
    ++files_;
    if (files_ > limits::included_files) {
      return bad_input("{}: more than {} files are included; look for a loop", printable(path),
                       limits::included_files);
    }
    const TextFile file = TRY(read_utf8_file(path, limits::data_file_bytes));
    std::string text;
    int first = 1;
    int number = 1;
    for (std::size_t begin = 0; begin < file.text.size(); ++number) {
      const std::size_t end = std::min(file.text.find('\n', begin), file.text.size());
      text += without_comment(std::string_view(file.text).substr(begin, end - begin));
      begin = end + 1;
      // Slurm joins the next line on with nothing between, so a value can go on there.
      const bool continues = text.ends_with('\\');
      if (continues) text.pop_back();
      if (continues && begin < file.text.size()) continue;
      if (!text.empty())
        TRY(parse_line(trim(text), {.file = path, .number = first, .continued = number > first}));
      text.clear();
      first = number + 1;
    }
    return {};
  }

  Result<void> parse_line(std::string_view text, ConfLine line) {
    constexpr std::size_t keyword = std::string_view("include ").size();
    if (text.size() > keyword && lower(trim(text.substr(0, keyword))) == "include") {
      const std::string cluster = lower(conf_value(lines_, "clustername").value_or(""));
      // Also in an included file, a relative name starts in the first file's folder.
      return read_file(
          path_beside(first_path_, replace_all(trim(text.substr(keyword)), "%c", cluster)));
    }
    // Slurm allows spaces round the equals sign, and quotes round a value.
    for (std::size_t equals = text.find('='); equals != std::string::npos;
         equals = text.find('=')) {
      ++settings_;
      if (settings_ > limits::slurm_conf_settings) {
        return bad_input("{}: there are more settings than the limit of {}", line.where(),
                         limits::slurm_conf_settings);
      }
      const std::string key = lower(trim(text.substr(0, equals)));
      text = trim(text.substr(equals + 1));
      const bool quoted = text.starts_with('"');
      if (quoted) text.remove_prefix(1);
      const std::size_t end = std::min(text.find_first_of(quoted ? "\"" : " \t"), text.size());
      line.pairs.emplace_back(key, text.substr(0, end));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    if (!line.pairs.empty()) lines_.push_back(std::move(line));
    return {};
  }

  std::string first_path_;
  std::vector<ConfLine> lines_;
  int files_ = 0;
  std::size_t settings_ = 0;
};

}  // namespace

std::optional<std::string> ConfLine::get(std::string_view key) const {
  for (const auto& [name, value] : pairs) {
    if (name == key) return value;
  }
  return std::nullopt;
}

Result<std::vector<ConfLine>> read_conf(const std::string& path) { return ConfReader(path).read(); }

const ConfLine* line_with(const std::vector<ConfLine>& lines, std::string_view key) {
  const auto found = std::find_if(lines.rbegin(), lines.rend(),
                                  [&](const ConfLine& line) { return line.get(key).has_value(); });
  return found == lines.rend() ? nullptr : &*found;
}

std::optional<std::string> conf_value(const std::vector<ConfLine>& lines, std::string_view key) {
  const ConfLine* line = line_with(lines, key);
  return line == nullptr ? std::nullopt : line->get(key);
}

bool conf_lists(const std::vector<ConfLine>& lines, std::string_view key, std::string_view item) {
  const std::string list = lower(conf_value(lines, key).value_or(""));
  return std::ranges::any_of(split(list, ','), [&](std::string_view each) {
    return trim(each.substr(0, each.find_first_of(":="))) == lower(item);
  });
}

std::optional<std::string> find_slurm_conf() {
  if (auto named = environment("SLURM_CONF")) return named;
  for (const char* path :
       {"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/etc/slurm-llnl/slurm.conf"}) {
    if (file_exists(path)) return path;
  }
  return std::nullopt;
}

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  return paths;
}

std::string text_or_nothing(const std::string& path) {
  return read_utf8_file(path, limits::settings_file_bytes).value_or(TextFile{}).text;
}

}  // namespace joulepod
