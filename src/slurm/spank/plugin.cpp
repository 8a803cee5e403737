// Adds --power-profile to sbatch, srun and salloc, and tells the job what became of its request.
// It touches no GPU: the value travels to the prolog as SPANK_POWER_PROFILE.

extern "C" {
#include <slurm/slurm_version.h>
#include <slurm/spank.h>
}

#include <cstdio>
#include <string>

#include "core/limits.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "hardware/profile_book.hpp"
#include "slurm/job_folder.hpp"

namespace joulepod {
namespace {

std::string config_path = paths::config;
std::string jobs_directory = job_folder::usual_parent;
std::string asked_profile;

/// A host with no readable config knows the built-in names only.
ProfileBook profile_book() {
  const auto config = TomlTable::read(config_path);
  return config ? ProfileBook::read(*config) : ProfileBook{};
}

int take_profile(int /*option*/, const char* text, int remote) noexcept {
  const std::string given = text == nullptr ? "" : text;
  const auto name = profile_book().canonical(given);
  asked_profile = name.value_or(given);
  // On a compute node the job is already running, and must not fail for its profile.
  if (name || remote != 0) return 0;
  slurm_error("--power-profile: %s", name.error().message.c_str());
  return -1;
}

void add_option(spank_t spank, const char* name, const char* value, const char* help,
                spank_opt_cb_f take) {
  spank_option option{
      const_cast<char*>(name), const_cast<char*>(value), const_cast<char*>(help), 1, 0, take};
  spank_option_register(spank, &option);
}

void tell_task(spank_t spank) {
  std::uint32_t job = 0;
  int task = 0;
  spank_get_item(spank, S_JOB_ID, &job);
  spank_get_item(spank, S_TASK_GLOBAL_ID, &task);
  std::array<char, limits::name_bytes> node{};
  spank_getenv(spank, "SLURMD_NODENAME", node.data(), node.size());
  const auto status =
      read_text_file(fmt::format("{}/{}/{}", replace_all(jobs_directory, "%n", node.data()), job,
                                 job_folder::status),
                     limits::settings_file_bytes);
  if (!status) return;
  for (const std::string_view line : split(status->text, '\n')) {
    const std::string value(line.substr(line.find('=') + 1));
    std::string message;
    if (line.starts_with("applied=")) spank_setenv(spank, "JOULEPOD_PROFILE", value.c_str(), 1);
    if (line.starts_with("note=")) message = value;
    if (line.starts_with("asked=") && !asked_profile.empty() && value != asked_profile) {
      message =
          "--power-profile acts when a job starts; to change it now, run joulepod profile set";
    }
    if (task == 0 && !message.empty()) {
      static_cast<void>(std::fprintf(stderr, "joulepod: %s\n", message.c_str()));
    }
  }
}

}  // namespace
}  // namespace joulepod

extern "C" {

// In C++, SPANK_PLUGIN() would not export these.
extern const char plugin_name[] = "joulepod";
extern const char plugin_type[] = "spank";
extern const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int count, char** arguments) {
  using namespace joulepod;
  for (const std::string_view argument : std::span(arguments, count)) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("config=")) config_path = value;
    if (argument.starts_with("jobs_directory=")) jobs_directory = value;
  }
  add_option(spank, "power-profile", "NAME",
             "GPU power profile: max-q-training, max-q-inference, max-p-training, "
             "max-p-inference, default, or one of this site's",
             take_profile);
  return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
  if (spank_remote(spank) == 0 && !joulepod::asked_profile.empty()) {
    spank_job_control_setenv(spank, "POWER_PROFILE", joulepod::asked_profile.c_str(), 1);
  }
  return 0;
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  joulepod::tell_task(spank);
  return 0;
}
}
