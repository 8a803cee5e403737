#include "support/slurm_cluster.hpp"

#include <filesystem>

#include "base/core/text.hpp"

namespace joulepod::test {
namespace {

std::string slurm_conf_for(const std::string& folder, const SlurmCluster::Options& options) {
  std::string text = fmt::format(R"(ClusterName=pod
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
StateSaveLocation={0}/controller
SlurmdSpoolDir={0}/%n/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/%n/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/%n/slurmd.log
# Other tests can see these jobs' step daemons, and must not take them for their own.
FirstJobId=5000
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
# A requeued job waits for as long as its credential lasts, hence cred_expire above.
KillWait=1
GresTypes=gpu
NodeName=node[1-{1}] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-{2}] CPUs=16 Gres=gpu:8
PartitionName=gpu Nodes=ALL Default=YES
)",
                                 folder, options.nodes, 7000 + options.nodes);
  if (options.accounting) {
    text += fmt::format(
        "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageHost=127.0.0.1\n"
        "AccountingStoragePass={}/munge.socket\nAccountingStorageTRES=gres/"
        "gpu\nAccountingStoreFlags=job_comment\n",
        folder);
  }
  return text + options.slurm_conf;
}

}  // namespace

SlurmCluster::SlurmCluster(const Options& options) {
  // Jobs of other users write their output here.
  std::filesystem::permissions(folder_.path(), std::filesystem::perms{01777});
  for (int number = 1; number <= options.nodes; ++number) {
    nodes_.emplace_back(folder_, fmt::format("node{}", number), options.model)
        .configure(options.config);
  }
  folder_.write("slurm.conf", slurm_conf_for(folder_.path(), options));
  // Later releases would ask systemd for a control group, and the tests' namespaces have none.
  const Finished version = test::run({"sh", "-c", "PATH=$PATH:/usr/sbin slurmctld -V"});
  if (!contains(version.out, " 22.")) folder_.write("cgroup.conf", "CgroupPlugin=disabled\n");
  // Slurm ignores a File= that is no device.
  for (int minor = 0; minor < 8; ++minor)
    std::filesystem::create_symlink("/dev/null", folder_ / fmt::format("nvidia{}", minor));
  folder_.write("gres.conf", "Name=gpu File=" + folder_ / "nvidia[0-7]\n");
  if (options.prepare) options.prepare(*this);

  // A host that only submits has no node name, so for it %n stays as it is.
  folder_.write("%n/config.toml", contents_of(node(1).path("config.toml")));
  const Finished setup =
      joulepod(Words{"slurm", "setup", "--install", "--slurm-conf", folder_ / "slurm.conf",
                     "--config", folder_ / "%n/config.toml", "--state-dir", folder_ / "%n/state",
                     "--nvml-library", folder_ / "%n/libnvidia-ml.so.1"} +
                   options.setup_flags,
               {"SLURMD_NODENAME=%n"});
  if (setup.status != 0) throw std::runtime_error(setup.err);

  daemons_ = std::make_unique<Process>(Words{
      "unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child",
      in_source("tests/support/start-slurm.sh"), folder_.path(), std::to_string(options.nodes)});
  if (!eventually([&] { return contains(daemons_->out(), "ready"); }, 120)) {
    throw std::runtime_error("Slurm did not start: " + daemons_->err() +
                             contents_of(folder_ / "slurmctld.log"));
  }
}

Words SlurmCluster::inside() const {
  const std::string parent = fmt::format("/proc/{}/ns/", daemons_->pid());
  return {"nsenter",
          "--net=" + parent + "net",
          "--pid=" + parent + "pid_for_children",
          "--mount=" + parent + "mnt",
          "--wd=" + folder_.path(),
          "env",
          "SLURM_CONF=" + folder_ / "slurm.conf"};
}

std::string SlurmCluster::submit(const Words& options, const std::string& script) const {
  const Finished done =
      run(Words{"sbatch", "--parsable", "--output=%j.out"} + options + Words{"--wrap", script});
  if (done.status != 0) throw std::runtime_error("sbatch: " + done.err);
  return std::string(trim(done.out));
}

std::string SlurmCluster::waiting_script() const {
  return "touch $SLURM_JOB_ID.started; until [ -e $SLURM_JOB_ID.released ]; do sleep 0.05; done";
}

bool SlurmCluster::has_started(const std::string& job) const {
  return std::filesystem::exists(folder_ / (job + ".started"));
}

std::string SlurmCluster::start(const Words& options) const {
  std::string job = submit(options, waiting_script());
  if (!eventually([&] { return has_started(job); }, 60))
    throw std::runtime_error("it did not start: " + run({"squeue"}).out);
  return job;
}

void SlurmCluster::release(const std::string& job) const { folder_.write(job + ".released", ""); }

void SlurmCluster::wait_until_idle() const {
  if (!eventually([&] { return run({"squeue", "--noheader"}).out.empty(); }, 60))
    throw std::runtime_error("jobs remain: " + run({"squeue"}).out);
}

}  // namespace joulepod::test
