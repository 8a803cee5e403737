#include "operation/wire/version_1.hpp"

#include "base/formats/record.hpp"
#include "model/hardware/profile_book.hpp"

namespace joulepod {
namespace {

constexpr std::string_view version_1_group = "group ";
constexpr std::string_view version_1_job = "job ";
constexpr std::array<Named<OriginKind>, 11> version_1_origins{
    {{"the baseline", OriginKind::baseline},
     {"a change that was adopted", OriginKind::adopted_change},
     {"the node's config", OriginKind::node_config},
     {"profile set", OriginKind::profile_set},
     {"the server", OriginKind::server},
     {"its account's default", OriginKind::account_default},
     {"its partition's default", OriginKind::partition_default},
     {"--power-profile", OriginKind::job_option},
     {"the comment", OriginKind::job_comment},
     {"the profiles file", OriginKind::profiles_file},
     {"run", OriginKind::run}}};

/// "the server", "group rack-3" or "job 4711 (--power-profile)".
Origin origin_in(std::string_view words) {
  Origin origin;
  const std::size_t bracket = words.find(" (");
  if (words.starts_with(version_1_job) && words.ends_with(')') && bracket != std::string::npos) {
    origin.job_id = trim(words.substr(0, bracket + 1).substr(version_1_job.size()));
    words.remove_suffix(1);
    words.remove_prefix(bracket + 2);
  }
  origin.kind = value_named(version_1_origins, words).value_or(OriginKind::baseline);
  if (words.starts_with(version_1_group)) {
    origin.kind = OriginKind::group;
    origin.group = words.substr(version_1_group.size());
  }
  return origin;
}

std::string version_1_words(const Origin& origin) {
  const std::string words = origin.kind == OriginKind::group
                                ? std::string(version_1_group) + origin.group
                                : std::string(name_in(version_1_origins, origin.kind));
  return origin.is_a_jobs() ? fmt::format("{}{} ({})", version_1_job, origin.job_id, words) : words;
}

JobKind version_1_kind_of(const JsonInput& job) {
  if (member(job, "process").is_null()) return JobKind::scheduled;
  const bool is_inside_a_job = !job.value("parent", "").empty();
  if (!job.value("observes", false)) return is_inside_a_job ? JobKind::nested_run : JobKind::run;
  const bool shares_gpus = is_inside_a_job || job.value("onlooker", false);
  return shares_gpus ? JobKind::onlooker : JobKind::observing_run;
}

}  // namespace

void upgrade_version_1_origin(JsonInput& request) {
  if (!request.is_null()) request["origin"] = to_record(origin_in(request.value("origin", "")));
}

void upgrade_version_1_policy(JsonInput& policy) {
  upgrade_version_1_origin(policy["node"]);
  upgrade_version_1_origin(policy["group"]);
}

void upgrade_version_1_job(JsonInput& job) {
  const JobKind kind = version_1_kind_of(job);
  job["kind"] = to_record(kind);
  job["scheduler"] =
      to_record(kind == JobKind::scheduled ? SchedulerKind::slurm : SchedulerKind::local);
}

void upgrade_version_1_report(JsonInput& report) {
  for (const char* list : {"gpus", "jobs", "failures"}) report.emplace(list, JsonInput::array());
  for (JsonInput& gpu : report["gpus"]) {
    upgrade_version_1_origin(gpu);
    gpu["work"] = to_record(work_of(native_ids_in(gpu.value("profile", "")).value_or(NativeIds{})));
  }
  for (JsonInput& job : report["jobs"]) upgrade_version_1_job(job);
  upgrade_version_1_policy(report["policy"]);
  report["keeps_leases"] = false;
  report["has_unreachable_gpus"] = report["gpus"].empty() && !report["failures"].empty();
}

void write_policy_as_version_1(const NodePolicy& policy, Json& json) {
  if (policy.node) json["node"]["origin"] = version_1_words(policy.node->origin);
  if (policy.group) json["group"]["origin"] = version_1_words(policy.group->origin);
}

void write_report_as_version_1(const AgentReport& report, Json& json) {
  for (std::size_t i = 0; i < report.gpus.size(); ++i)
    json["gpus"][i]["origin"] = version_1_words(report.gpus[i].origin);
  for (std::size_t i = 0; i < report.jobs.size(); ++i)
    json["jobs"][i]["onlooker"] = is_nested(report.jobs[i].kind);
  write_policy_as_version_1(report.policy, json["policy"]);
}

}  // namespace joulepod
