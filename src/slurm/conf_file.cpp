#include "slurm/conf_file.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "os/process.hpp"

namespace joulepod {
namespace {

std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '#' && (i == 0 || line[i - 1] != '\\')) return trim(line.substr(0, i));
  }
  return trim(line);
}

/// Slurm allows spaces round the equals sign, and quotes round a value.
void split_pairs(std::string_view text, ConfLine& line) {
  for (std::size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=')) {
    const std::string key = lower(trim(text.substr(0, equals)));
    text = trim(text.substr(equals + 1));
    const bool quoted = text.starts_with('"');
    if (quoted) text.remove_prefix(1);
    const std::size_t end = std::min(text.find_first_of(quoted ? "\"" : " \t"), text.size());
    line.pairs.emplace_back(key, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

Result<void> add_conf_lines(const std::string& path, int& files, std::vector<ConfLine>& lines) {
  if (++files > limits::included_files) {
    return bad_input("{}: more than {} files are included; look for a loop", printable(path),
                     limits::included_files);
  }
  const TextFile file = TRY(read_text_file(path, limits::data_file_bytes));
  std::string text;
  int number = 0;
  for (const std::string_view raw : split(file.text, '\n')) {
    ++number;
    text += without_comment(raw);
    if (text.ends_with('\\')) {
      text.back() = ' ';
      continue;
    }
    constexpr std::size_t keyword = std::string_view("include ").size();
    if (lower(trim(text.substr(0, keyword))) == "include") {
      const std::string name = replace_all(trim(text.erase(0, keyword)), "%c",
                                           conf_value(lines, "clustername").value_or(""));
      TRY(add_conf_lines(path_beside(path, name), files, lines));
    } else if (contains(text, "=")) {
      split_pairs(text, lines.emplace_back(ConfLine{path, number}));
    }
    text.clear();
  }
  return {};
}

}  // namespace

std::optional<std::string> ConfLine::get(std::string_view key) const {
  for (const auto& [name, value] : pairs) {
    if (name == key) return value;
  }
  return std::nullopt;
}

Result<std::vector<ConfLine>> read_conf(const std::string& path) {
  std::vector<ConfLine> lines;
  int files = 0;
  TRY(add_conf_lines(path, files, lines));
  return lines;
}

const ConfLine* line_with(const std::vector<ConfLine>& lines, std::string_view key) {
  const auto found = std::find_if(lines.rbegin(), lines.rend(),
                                  [&](const ConfLine& line) { return line.get(key).has_value(); });
  return found == lines.rend() ? nullptr : &*found;
}

std::optional<std::string> conf_value(const std::vector<ConfLine>& lines, std::string_view key) {
  const ConfLine* line = line_with(lines, key);
  return line == nullptr ? std::nullopt : line->get(key);
}

std::optional<std::string> find_slurm_conf() {
  if (auto named = environment("SLURM_CONF")) return named;
  for (const char* path :
       {"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/etc/slurm-llnl/slurm.conf"}) {
    if (file_exists(path)) return path;
  }
  return std::nullopt;
}

}  // namespace joulepod
