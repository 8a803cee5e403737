#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/formats/text_file.hpp"
#include "base/formats/timed_table.hpp"
#include "inputs/sacct/job_state.hpp"

namespace joulepod {

/// One attempt of a job, as Slurm's accounting has it. What the output lacks is empty.
struct SacctJob {
  /// The number that hooks see, and for an array task or a component also "7_3" or "7+1".
  std::string id;
  std::string alias;
  std::string cluster, name, user, account, partition, node_list;
  ReportedState state;
  std::optional<Instant> submit, start, end;
  std::optional<Duration> elapsed, time_limit;
  int nodes = 1;
  int gpus = 0;
  /// "a100", or "a100_3g.20gb" for a MIG slice.
  std::string gpu_type;
  /// Of its whole nodes, whoever else was on them.
  std::optional<Energy> energy;
  /// For a message about its energy: "sacct.txt:14".
  std::string place;
};

/// What to ask sacct for. The name comes last, as a user can put anything in it.
inline constexpr std::string_view sacct_format =
    "JobID,JobIDRaw,Cluster,User,Account,Partition,State,Submit,Start,End,ElapsedRaw,Timelimit,"
    "NodeList,AllocTRES,ConsumedEnergyRaw,JobName";

bool looks_like_sacct(const TextFile& file);

/// Visits each job of parsable, fixed-width or JSON output, or of that saved as CSV. Steps are left
/// out. A row that cannot be read is named in a warning, and the count of those is returned.
Result<std::size_t> read_sacct(const TextFile& file, const TimeHints& hints, Warnings& warnings,
                               const std::function<void(SacctJob&)>& visit);

/// Runs sacct for all users' jobs in a period.
Result<TextFile> ask_sacct(Period period);

/// Sets the job's GPUs, nodes and energy from "cpu=8,gres/gpu=2,gres/gpu:a100=2,node=1".
void read_tres(std::string_view tres, SacctJob& job);
Result<std::size_t> read_sacct_json(const TextFile& file, Warnings& warnings,
                                    const std::function<void(SacctJob&)>& visit);

}  // namespace joulepod
