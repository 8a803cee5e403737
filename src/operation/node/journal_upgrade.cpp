#include "operation/node/journal_upgrade.hpp"

#include "operation/node/state.hpp"
#include "operation/wire/version_1.hpp"

namespace joulepod {
namespace {

/// "max-q-training from group rack-3", or nothing.
JsonInput request_in(const std::string& sentence) {
  constexpr std::string_view from = " from ";
  const std::size_t at = sentence.find(from);
  if (at == std::string::npos) return nullptr;
  JsonInput request{{"profile", sentence.substr(0, at)},
                    {"origin", sentence.substr(at + from.size())}};
  upgrade_version_1_origin(request);
  return request;
}

}  // namespace

void upgrade_version_1_journal(JsonInput& journal) {
  journal["version"] = journal_version;
  for (const char* map : {"gpus", "profiles"}) journal.emplace(map, JsonInput::object());
  journal.emplace("jobs", JsonInput::array());

  for (JsonInput& gpu : journal["gpus"]) gpu["yielded"] = request_in(gpu.value("yielded", ""));
  for (JsonInput& request : journal["profiles"]) upgrade_version_1_origin(request);
  upgrade_version_1_policy(journal["policy"]);
  for (JsonInput& job : journal["jobs"]) {
    upgrade_version_1_job(job);
    upgrade_version_1_origin(job["request"]);
    job["config_file"] = job.value("slurm_conf", "");
    job["cgroup"] = job.value("sluid", "");
    job["ends_with_agent"] = job.value("through_agent", false);
  }
}

}  // namespace joulepod
