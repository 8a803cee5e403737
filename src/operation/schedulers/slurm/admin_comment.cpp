#include "operation/schedulers/slurm/admin_comment.hpp"

#include "base/core/text.hpp"
#include "inputs/sacct/job_state.hpp"
#include "operation/schedulers/slurm/controller.hpp"

namespace joulepod {
namespace {

struct AccountedJob {
  JobState state = JobState::unstated;
  std::string admin_comment;
};

Result<AccountedJob> accounted_job(const std::string& job_id) {
  const std::string text =
      TRY(ask_slurm({"sacct", "--allusers", "--allocations", "--noheader", "--parsable2",
                     "--format=JobIDRaw,State,AdminComment", "--jobs=" + job_id}));
  // An array's id also lists its other tasks.
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  const auto has_no_id = [](std::string_view line) { return std::ranges::count(line, '|') < 2; };
  for (std::string_view line : lines) {
    if (!line.starts_with(job_id + '|') || has_no_id(line)) continue;
    if (std::ranges::any_of(lines, has_no_id))
      return failure("its AdminComment has several lines, and is left as it is");
    line.remove_prefix(job_id.size() + 1);
    return AccountedJob{.state = parse_job_state(line.substr(0, line.find_first_of(" |"))).value,
                        .admin_comment = std::string(line.substr(line.find('|') + 1))};
  }
  return failure("sacct does not list it");
}

std::string_view key_of_word(std::string_view word) { return word.substr(0, word.find('=')); }

}  // namespace

Result<void> add_to_admin_comment(const std::string& job_id, const std::string& words) {
  const AccountedJob job = TRY(accounted_job(job_id));
  if (is_unfinished(job.state)) return failure("sacct does not list it as finished");
  const std::string& old = job.admin_comment;
  // sacctmgr turns quotes into backticks, and capitals into small letters.
  if (old != lower(old) || old.find_first_of("\"'") != std::string::npos)
    return failure("its AdminComment has capitals or quotes, which sacctmgr would change");
  const std::vector<std::string_view> added = split(words, ' ');
  std::vector<std::string> kept;
  for (const std::string_view word : split(old, ' ')) {
    if (!old.empty() && std::ranges::count(added, key_of_word(word), key_of_word) == 0)
      kept.emplace_back(word);
  }
  kept.push_back(words);
  TRY(ask_slurm_as_administrator({"sacctmgr", "--immediate", "modify", "job", "where",
                                  "jobid=" + job_id, "set", "admincomment=" + join(kept, " ")}));
  return {};
}

}  // namespace joulepod
