#include "operation/tune/tuned_profile.hpp"

#include "base/formats/human.hpp"
#include "inputs/hardware/saved_profiles.hpp"
#include "operation/tune/node_gpus.hpp"

namespace joulepod {

Result<std::string> tuned_profile_name(const OptionalSetting& asked, const RunCommand& command,
                                       const ProfileBook& book) {
  const auto script = std::ranges::find_if(command.words, [](const std::string& word) {
    return word.ends_with(".py") || word.ends_with(".sh");
  });
  const std::string program =
      file_name(script == command.words.end() ? command.words.front() : *script);
  const std::string name =
      asked ? asked->text
            : join(words_of("tuned " + program.substr(0, program.rfind('.'))), "-").substr(0, 64);
  const DefinedProfile* taken = book.find(name);
  if (!is_profile_name(name) || !is_letter(name.front()) || (taken != nullptr && !taken->saved)) {
    return bad_input(
        "--name: {} is taken or is no name; start with a letter, and use letters, digits and "
        "dashes",
        quote(name));
  }
  return taken != nullptr ? taken->name : name;
}

Result<SavedProfile> save_tuned_profile(const NodeConfig& config, const std::string& name,
                                        const TuneReport& report, const TunedSetting& setting) {
  const DefinedProfile* earlier = config.profiles.find(name);
  DefinedProfile profile = earlier != nullptr ? *earlier : DefinedProfile{name};
  const std::string model = join(words_of(replace_all(report.gpu, "NVIDIA", "")), "-");
  std::erase_if(profile.recipes, [&](const Recipe& old) { return fold(old.model) == fold(model); });
  profile.recipes.push_back(recipe_of(setting, model));
  profile.description = fmt::format("Saved {} {}", format_share(1 - report.best.energy_ratio),
                                    report.simulated ? "in simulation" : "when tuned");

  std::vector<std::string> folders = shared_profile_folders(config.path, config.state_dir);
  if (const auto own = personal_profile_folder()) folders.push_back(*own);
  const auto writable = std::ranges::find_if(folders, can_write_folder);
  if (writable == folders.end()) return failure("none of {} can be written", join(folders, ", "));
  const Folder folder = TRY(Folder::open(*writable, Folder::Missing::create));
  TRY(folder.replace(name + ".toml", saved_profile_text(profile), {.durable = true}));
  return SavedProfile{name, folder.path_of(name + ".toml"), spelled_out(profile)};
}

}  // namespace joulepod
