// sacct --json, from data_parser v0.0.38 (Slurm 22.05) on. Later versions wrap numbers as
// {"set", "infinite", "number"}, and give the state as a list.

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/json.hpp"
#include "inputs/sacct/sacct.hpp"

namespace joulepod {
namespace {

std::optional<double> slurm_number(const JsonInput& value) {
  if (!value.is_object()) return json_number(value);
  const bool usable = member(value, "set") != false && member(value, "infinite") != true;
  return usable ? json_number(member(value, "number")) : std::nullopt;
}

std::optional<Instant> slurm_time(const JsonInput& value) {
  const auto seconds = slurm_number(value);
  return seconds > 0 && seconds < 4e9 ? std::optional(Instant{*seconds * units::s}) : std::nullopt;
}

/// "7_3" for a task of an array, or "7+1" for a component; empty for a job that is neither.
std::string alias_in(const JsonInput& group, std::string_view key, char mark) {
  const auto leader = slurm_number(member(group, "job_id"));
  const auto number = slurm_number(member(group, key));
  return number && leader && *leader > 0 ? fmt::format("{:.0f}{}{:.0f}", *leader, mark, *number)
                                         : "";
}

SacctJob job_in_json(const JsonInput& entry) {
  const auto text = [&](std::string_view key) { return json_text(member(entry, key)); };
  const auto id = slurm_number(member(entry, "job_id"));
  SacctJob job{.id = id ? fmt::format("{:.0f}", *id) : text("job_id"),
               .cluster = text("cluster"),
               .name = std::string(cut_text(text("name"), limits::name_bytes)),
               .user = text("user"),
               .account = text("account"),
               .partition = text("partition"),
               .node_list = text("nodes")};
  const JsonInput& state = member(member(entry, "state"), "current");
  job.state =
      parse_job_state(json_text(state.is_array() && !state.empty() ? state.front() : state));
  job.alias = alias_in(member(entry, "array"), "task_id", '_');
  if (job.alias.empty()) job.alias = alias_in(member(entry, "het"), "job_offset", '+');

  const JsonInput& time = member(entry, "time");
  job.submit = slurm_time(member(time, "submission"));
  job.start = slurm_time(member(time, "start"));
  job.end = slurm_time(member(time, "end"));
  if (job.end < job.start) job.end.reset();
  if (!job.start) job.state = reported_as(JobState::pending);
  if (const auto seconds = slurm_number(member(time, "elapsed")); seconds >= 0 && seconds < 4e9)
    job.elapsed = *seconds * units::s;
  if (const auto minutes = slurm_number(member(time, "limit")); minutes < 4e9 && minutes > 0)
    job.time_limit = *minutes * units::min;

  std::string tres;
  for (const JsonInput& item : member(member(entry, "tres"), "allocated")) {
    const std::string name = json_text(member(item, "name"));
    tres += fmt::format("{}{}={},", json_text(member(item, "type")), name.empty() ? "" : '/' + name,
                        json_text(member(item, "count")));
  }
  read_tres(tres, job);
  return job;
}

}  // namespace

Result<std::size_t> read_sacct_json(const TextFile& file, Warnings& warnings,
                                    const std::function<void(SacctJob&)>& visit) {
  std::size_t refused = 0;
  const JsonInput rest = TRY(parse_json_list(file, "jobs", [&](const JsonInput& entry) {
    SacctJob job = job_in_json(entry);
    if (job.energy) job.place = file.name;
    if (job.id.empty()) {
      ++refused;
    } else {
      visit(job);
    }
  }));
  if (!member(rest, "jobs").is_array())
    return bad_input("{}: there is no list of jobs; save the output of sacct --json", file.name);
  if (refused > 0)
    warnings.push_back(
        fmt::format("{}: {} entries have no job_id, and are left out", file.name, refused));
  return refused;
}

}  // namespace joulepod
