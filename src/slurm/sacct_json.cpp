// sacct --json, from data_parser v0.0.38 (Slurm 22.05) on. Later versions wrap numbers as
// {"set", "infinite", "number"}, and give the state as a list.

#include "core/limits.hpp"
#include "formats/json.hpp"
#include "slurm/sacct.hpp"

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

SacctJob job_in_json(const JsonInput& entry) {
  const auto text = [&](std::string_view key) { return json_text(member(entry, key)); };
  SacctJob job{.id = text("job_id"),
               .cluster = text("cluster"),
               .name = text("name").substr(0, limits::name_bytes),
               .user = text("user"),
               .account = text("account"),
               .partition = text("partition"),
               .node_list = text("nodes")};
  const JsonInput& state = member(member(entry, "state"), "current");
  job.state = json_text(state.is_array() && !state.empty() ? state.front() : state);
  const JsonInput& array = member(entry, "array");
  if (const auto task = slurm_number(member(array, "task_id"));
      task && slurm_number(member(array, "job_id")) > 0) {
    job.alias = fmt::format("{}_{:.0f}", json_text(member(array, "job_id")), *task);
  }

  const JsonInput& time = member(entry, "time");
  job.submit = slurm_time(member(time, "submission"));
  job.start = slurm_time(member(time, "start"));
  job.end = slurm_time(member(time, "end"));
  if (job.end < job.start) job.end.reset();
  if (!job.start) job.state = "PENDING";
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

Result<std::size_t> read_sacct_json(const TextFile& file,
                                    const std::function<void(SacctJob&)>& visit) {
  std::size_t refused = 0;
  const JsonInput rest = TRY(parse_json_list(file, "jobs", [&](const JsonInput& entry) {
    SacctJob job = job_in_json(entry);
    if (job.id.empty()) ++refused;
    if (!job.id.empty()) visit(job);
  }));
  if (!member(rest, "jobs").is_array())
    return bad_input("{}: there is no list of jobs; save the output of sacct --json", file.name);
  return refused;
}

}  // namespace joulepod
