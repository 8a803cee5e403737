#pragma once

#include <string>
#include <vector>

#include "model/hardware/profile_book.hpp"

// The profiles that `tune` saves: one file each, with the [profile.NAME] tables of a config.
namespace joulepod {

inline constexpr int saved_profile_version = 1;

/// Beside the config, and in the state folder. An empty path names no folder.
std::vector<std::string> shared_profile_folders(const std::string& config_path,
                                                const std::string& state_dir);
/// Empty for a process with no home.
std::optional<std::string> personal_profile_folder();
/// Where they are looked for, in order of precedence: the user's own folder, then the shared ones.
std::vector<std::string> saved_profile_folders(const std::string& config_path,
                                               const std::string& state_dir);

/// The folders are read when the book first needs them. A file that cannot be read is skipped,
/// so that it stops no job that does not ask for it.
void add_saved_profiles(ProfileBook& book, const std::vector<std::string>& folders);

std::string saved_profile_text(const DefinedProfile& profile);

}  // namespace joulepod
