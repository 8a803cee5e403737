#include "inputs/config_file.hpp"

#include "base/core/limits.hpp"
#include "base/core/named.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<Section>, 16> section_names{{{"node", Section::node},
                                                        {"baseline", Section::baseline},
                                                        {"profile", Section::profile},
                                                        {"meter", Section::meter},
                                                        {"slurm", Section::slurm},
                                                        {"kubernetes", Section::kubernetes},
                                                        {"agent", Section::agent},
                                                        {"server", Section::server},
                                                        {"budget", Section::budget},
                                                        {"starts", Section::starts},
                                                        {"sleep", Section::sleep},
                                                        {"waste", Section::waste},
                                                        {"governor", Section::governor},
                                                        {"accounting", Section::accounting},
                                                        {"allowances", Section::allowances},
                                                        {"site", Section::site}}};

/// Their lines become blank, so that messages keep their line numbers. A table that is no section
/// stays, since no one can tell whose misspelt section it is.
std::string without_other_sections(std::string_view text, Section wanted) {
  std::string kept;
  std::optional<Section> current;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view content = trim(line);
    if (content.starts_with('[')) {
      const std::string_view name = content.substr(1, content.find_first_of(".]") - 1);
      current = value_named(section_names, name);
    }
    if (!current || current == wanted) kept += line;
    kept += '\n';
  }
  return kept;
}

}  // namespace

Result<TomlTable> read_top_with(const std::string& path, Section section) {
  const TextFile file = TRY(read_utf8_file(path, limits::settings_file_bytes));
  return TomlTable::parse({file.name, without_other_sections(file.text, section)});
}

ConfigFile::ConfigFile(std::string path) : file_{.name = std::move(path)} {
  if (file_.name.empty()) return;
  auto file = read_utf8_file(file_.name, limits::settings_file_bytes);
  if (file) {
    file_.text = std::move(file->text);
  } else {
    first_failure_ = Failure(file.error());
  }
}

TomlTable ConfigFile::top_with(Section section) {
  auto top = TomlTable::parse({file_.name, without_other_sections(file_.text, section)});
  if (!top) {
    if (first_failure_) first_failure_ = Failure(top.error());
    // An empty document always parses.
    return *TomlTable::parse({file_.name, ""});
  }
  // Dotted keys of any section may stand at the top of the file.
  for (const auto& [name, known] : section_names) static_cast<void>(top->has(name));
  opened_.push_back(*top);
  return *top;
}

TomlTable ConfigFile::table(Section section) {
  return top_with(section).table(name_in(section_names, section));
}

Result<void> ConfigFile::finish() const {
  if (!first_failure_) return first_failure_;
  for (const TomlTable& top : opened_) TRY(top.finish());
  return {};
}

}  // namespace joulepod
