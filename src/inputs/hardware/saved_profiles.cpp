#include "inputs/hardware/saved_profiles.hpp"

#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/formats/values.hpp"
#include "inputs/hardware/toml_text.hpp"

namespace joulepod {
namespace {

std::set<std::string> toml_files_in(const std::string& folder) {
  std::set<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".toml" && entry->is_regular_file(error)) {
      paths.insert(entry->path());
    }
  }
  return paths;
}

std::vector<DefinedProfile> profiles_saved_in(const std::vector<std::string>& folders) {
  std::vector<DefinedProfile> profiles;
  for (const std::string& folder : folders) {
    for (const std::string& path : toml_files_in(folder)) {
      const auto file = TomlTable::read(path);
      if (!file) continue;
      file->need("version", integer_in(1, saved_profile_version));
      const ProfileBook one = ProfileBook::read(*file);
      if (file->finish()) std::ranges::move(one.defined(), std::back_inserter(profiles));
    }
  }
  return profiles;
}

}  // namespace

std::vector<std::string> shared_profile_folders(const std::string& config_path,
                                                const std::string& state_dir) {
  std::vector<std::string> folders;
  if (!config_path.empty()) folders.push_back(path_beside(config_path, "profiles.d"));
  if (!state_dir.empty()) folders.push_back(state_dir + "/profiles.d");
  return folders;
}

std::optional<std::string> personal_profile_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CONFIG_HOME", ""}, {"HOME", "/.config"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != 0)
      return fmt::format("{}{}/joulepod/profiles.d", folder, below);
  }
  return std::nullopt;
}

std::vector<std::string> saved_profile_folders(const std::string& config_path,
                                               const std::string& state_dir) {
  std::vector<std::string> folders = shared_profile_folders(config_path, state_dir);
  if (const auto own = personal_profile_folder()) folders.insert(folders.begin(), *own);
  return folders;
}

void add_saved_profiles(ProfileBook& book, const std::vector<std::string>& folders) {
  book.look_for_saved([folders] { return profiles_saved_in(folders); });
}

std::string saved_profile_text(const DefinedProfile& profile) {
  std::string text =
      "# Written by joulepod tune. The tables can also go into a config file as they are.\n";
  text += toml_text({}, toml::table{{"version", saved_profile_version}});
  text += '\n' + toml_text({"profile", profile.name},
                           toml::table{{"description", printable(profile.description)}});
  for (const Recipe& recipe : profile.recipes) {
    toml::table values;
    if (recipe.cap) values.insert("cap", fmt::format("{:.0f}W", *recipe.cap / units::W));
    if (recipe.clock) values.insert("clock", fmt::format("{:.0f}MHz", *recipe.clock / units::MHz));
    text += '\n' + toml_text({"profile", profile.name, "gpu", printable(recipe.model)}, values);
  }
  return text;
}

}  // namespace joulepod
