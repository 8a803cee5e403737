// Adds --power-profile, --max-slowdown, --finish-by and --lower-idle-clock to sbatch, srun and
// salloc, and tells the job what became of its request. It touches no GPU: each value travels to
// job_submit.lua and to the prolog in a variable such as SPANK_POWER_PROFILE.

extern "C" {
#include <slurm/slurm_version.h>
#include <slurm/spank.h>
}

#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <utility>

#include "base/core/limits.hpp"
#include "base/core/paths.hpp"
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"
#include "inputs/config_file.hpp"
#include "inputs/hardware/saved_profiles.hpp"
#include "model/hardware/profile_book.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/schedulers/slurm/local_time.hpp"
#include "operation/schedulers/slurm/sbatch.hpp"
#include "operation/schedulers/slurm/spank/job_submit_probe.hpp"

namespace joulepod {
namespace {

std::string plugin_config = paths::config;
std::string jobs_directory = job_folder::usual_parent;
std::string asked_profile;
/// By the name of its variable.
std::map<std::string, std::string> exported_values;

/// A host with no readable config knows the built-in names only.
ProfileBook profile_book() {
  ProfileBook book = ProfileBook::read(ConfigFile(plugin_config).top_with(Section::profile));
  add_saved_profiles(book, saved_profile_folders(plugin_config, paths::state));
  return book;
}

/// On a compute node the job is already running, and must not fail for an option.
int export_option(const char* flag, const char* variable, const Result<std::string>& value,
                  int remote) {
  if (value) exported_values[variable] = *value;
  if (value || remote != 0) return 0;
  slurm_error("%s: %s", flag, value.error().message.c_str());
  return -1;
}

int on_profile_option(int /*option*/, const char* text, int remote) noexcept {
  const std::string given = text == nullptr ? "" : text;
  const auto name = profile_book().canonical(given).map(
      [](const ProfileName& profile) { return profile.text(); });
  asked_profile = name.value_or(given);
  return export_option("--power-profile", "POWER_PROFILE", name, remote);
}

int on_slowdown_option(int /*option*/, const char* text, int remote) noexcept {
  const auto share = share_in(0, 1)(text == nullptr ? "" : text);
  return export_option("--max-slowdown", "MAX_SLOWDOWN",
                       share.map([](double value) { return fmt::format("{}", value); }), remote);
}

int on_idle_clock_option(int /*option*/, const char* /*text*/, int remote) noexcept {
  return export_option("--lower-idle-clock", "LOWER_IDLE_CLOCK", "1", remote);
}

Result<std::string> deadline_in_seconds(std::string_view text) {
  const Instant now{static_cast<double>(std::time(nullptr)) * units::s};
  const Instant deadline = TRY(parse_local_time(text, now));
  if (deadline <= now) return bad_input("{} UTC has passed", format_time(deadline));
  return fmt::format("{:.0f}", deadline.since_epoch / units::s);
}

int on_deadline_option(int /*option*/, const char* text, int remote) noexcept {
  return export_option("--finish-by", "FINISH_BY", deadline_in_seconds(text == nullptr ? "" : text),
                       remote);
}

/// Where joulepod's job_submit.lua is loaded, that script tells the user what becomes of it.
void warn_of_unread_deadline() {
  // Each part of a heterogeneous job comes here.
  static bool checked = false;
  const bool is_step = spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr;
  if (is_step || checked) return;
  checked = true;
  if (!controller_lacks_job_submit_script()) return;
  static_cast<void>(std::fputs(
      "joulepod: --finish-by does nothing here, since the controller has not loaded joulepod's "
      "job_submit.lua; the job starts as soon as it can\n",
      stderr));
}

/// A job that this one submits must not inherit its deadline or estimate, and its steps need
/// neither.
void unset_inherited_variables(spank_t spank) {
  for (const char* variable :
       {"_SLURM_SPANK_OPTION_joulepod_finish_by",
        "SLURM_SPANK__SLURM_SPANK_OPTION_joulepod_finish_by", "SLURM_SPANK_FINISH_BY",
        "SLURM_SPANK_SPANK_FINISH_BY", "SLURM_SPANK_JOULEPOD_ESTIMATE",
        "SLURM_SPANK_SPANK_JOULEPOD_ESTIMATE", estimate_variable}) {
    spank_unsetenv(spank, variable);
  }
}

void add_option(spank_t spank, const char* name, const char* value, const char* help,
                spank_opt_cb_f callback) {
  spank_option option{.name = const_cast<char*>(name),
                      .arginfo = const_cast<char*>(value),
                      .usage = const_cast<char*>(help),
                      .has_arg = value == nullptr ? 0 : 1,
                      .val = 0,
                      .cb = callback};
  spank_option_register(spank, &option);
}

void notify_task(spank_t spank) {
  std::uint32_t job = 0;
  int task = 0;
  spank_get_item(spank, S_JOB_ID, &job);
  spank_get_item(spank, S_TASK_GLOBAL_ID, &task);
  std::array<char, limits::name_bytes> node{};
  spank_getenv(spank, "SLURMD_NODENAME", node.data(), node.size());
  const std::string folder =
      fmt::format("{}/{}/", replace_all(jobs_directory, "%n", node.data()), job);
  const auto status = read_utf8_file(folder + job_folder::status, limits::settings_file_bytes);
  if (!status) return;
  spank_setenv(spank, job_folder::progress_variable, (folder + job_folder::progress).c_str(), 1);
  for (const std::string_view line : split(status->text, '\n')) {
    const std::string value(line.substr(line.find('=') + 1));
    std::string message;
    if (line.starts_with("applied=")) spank_setenv(spank, "JOULEPOD_PROFILE", value.c_str(), 1);
    if (line.starts_with("note=")) message = value;
    if (line.starts_with("asked=") && !asked_profile.empty() &&
        split(value, ':').front() != split(asked_profile, ':').front()) {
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
    if (argument.starts_with("config=")) plugin_config = value;
    if (argument.starts_with("jobs_directory=")) jobs_directory = value;
  }
  add_option(spank, "power-profile", "NAME",
             "GPU power profile: max-q-auto, max-q-training, max-q-inference, max-p-training, "
             "max-p-inference, default, or one of this site's",
             on_profile_option);
  add_option(
      spank, "max-slowdown", "SHARE",
      "how much max-q-auto, a default profile or a power budget should slow the job at most: 5%",
      on_slowdown_option);
  add_option(spank, "finish-by", "TIME",
             "wait for a cleaner grid, and still finish by then: 2027-07-09T09:00, or 36h from now",
             on_deadline_option);
  add_option(
      spank, "lower-idle-clock", nullptr,
      "let the site lower the clock of a serving job's idle GPUs, which delays the next request",
      on_idle_clock_option);
  return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
  using namespace joulepod;
  if (spank_remote(spank) != 0) return 0;
  if (const char* estimate = std::getenv(estimate_variable))
    exported_values[estimate_variable] = estimate;
  for (const auto& [name, value] : exported_values)
    spank_job_control_setenv(spank, name.c_str(), value.c_str(), 1);
  if (exported_values.contains("FINISH_BY")) warn_of_unread_deadline();
  return 0;
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  joulepod::notify_task(spank);
  joulepod::unset_inherited_variables(spank);
  return 0;
}
}
