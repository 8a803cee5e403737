#include "operation/schedulers/slurm/slurm_config.hpp"

#include "base/os/folder.hpp"
#include "operation/node/job_folder_layout.hpp"

namespace joulepod {

SlurmConfig read_slurm_config(ConfigFile& file, NodeConfig& node) {
  const TomlTable table = file.table(Section::slurm);
  SlurmConfig slurm;
  table.update("fail_on_error", parse_bool, slurm.fail_on_error);
  table.update("job_keyword", parse_text, slurm.job_keyword);
  slurm.partition_defaults =
      read_default_profiles(table.table("partition_defaults"), node.profiles);
  slurm.account_defaults = read_default_profiles(table.table("account_defaults"), node.profiles);
  slurm.gres_conf = table.get("gres_conf", path_in(table));
  slurm.jobs_directory = table.get("jobs_directory", path_in(table));

  JobsConfig& jobs = node.jobs;
  table.update("enabled", parse_bool, jobs.get_profiles);
  if (table.has("allowed_users")) jobs.allowed_users = table.list("allowed_users");
  jobs.dcgm_mapping_directory = table.get("dcgm_job_mapping_dir", path_in(table));
  const std::string usual_directory = can_write_folder(job_folder::usual_parent)
                                          ? job_folder::usual_parent
                                          : node.state_dir + "/jobs";
  jobs.directory = node.with_node_name(slurm.jobs_directory.value_or(usual_directory));
  return slurm;
}

}  // namespace joulepod
