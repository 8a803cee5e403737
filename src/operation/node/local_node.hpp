#pragma once

#include "base/os/folder.hpp"
#include "operation/node/journal_files.hpp"
#include "operation/node/node.hpp"
#include "operation/node/usage_files.hpp"

namespace joulepod {

/// This machine's GPUs, through NVML, and its clocks and sensors.
class LocalHardware final : public Hardware {
 public:
  explicit LocalHardware(const NodeConfig& config) : config_(config) {}

  Moment now() override { return this_moment(); }
  Result<GpuSet*> gpus() override;
  bool has_gpus_installed() override;
  HostReading host() override;
  GpuModel model_of(Gpu& gpu) override;

  /// Reads the BMC for the next sample.
  void ask_bmc();
  void take_bmc_reading(std::optional<Power> reading) { bmc_power_ = reading; }
  /// For a process that no cgroup confines: a GPU that NVML hides from it is a fault.
  void expect_every_gpu() { expects_every_gpu_ = true; }
  /// Shuts NVML down, so that it keeps no GPU awake and blocks no reset.
  void release_gpus() { gpus_.reset(); }

 private:
  const NodeConfig& config_;
  bool expects_every_gpu_ = false;
  std::optional<GpuSet> gpus_;
  std::map<std::string, GpuModel> models_;
  std::optional<Power> bmc_power_;
};

/// The state folder, the runtime folder and the jobs' folders.
class LocalStorage final : public Storage {
 public:
  static constexpr const char* contact_name = "contact.json";
  static constexpr const char* activity_name = "activity.json";
  static constexpr const char* log_name = "joulepod.log";

  explicit LocalStorage(const NodeConfig& config) : config_(config) {}

  Result<std::vector<Descriptor>> lock() override { return journal_.lock(); }
  /// A user who may see only their own jobs gets it from the agent.
  Result<NodeState> load() override;
  Result<void> save(const NodeState& state, Warnings& problems) override {
    return journal_.save(state, problems);
  }
  Result<void> save_steering(const NodeState& state) override {
    return journal_.save_steering(state);
  }
  void mark_ended(const NodeJob& job) override { journal_.mark_ended(job); }
  std::optional<Contact> contact() override;
  /// It needs no lock, and any one thread may call it.
  [[nodiscard]] Result<void> save_contact(const Contact& contact) const;
  ActivityLog activity() override;
  /// Several processes may sample at once, so each edits the log under its lock.
  Result<void> edit_activity(const std::function<void(ActivityLog&)>& edit);
  std::optional<JobProgress> progress(const NodeJob& job) override;
  Result<void> store_usage(const UsageBatch& batch) override;
  Result<void> publish(const NodeJob& job) override;
  void log(const std::string& line) override;

  [[nodiscard]] Result<Folder> folder() const {
    return Folder::open(config_.state_dir, Folder::Missing::create);
  }
  /// Without root, the state folder stands in.
  [[nodiscard]] Result<Folder> runtime_folder() const;

 private:
  [[nodiscard]] std::optional<std::string> read_runtime_file(const char* name) const;

  const NodeConfig& config_;
  JournalFiles journal_{config_};
  /// What this process wrote last, which saves parsing it again.
  std::string activity_text_;
  ActivityLog activity_;
};

/// Whether the journal has budget caps. Such a node must keep following the server even with a
/// broken config, or it would stay capped. Having them also proves that it is not in observe mode.
bool has_budget_caps(const NodeConfig& config);

/// The node that this process runs on.
struct LocalNode {
  explicit LocalNode(NodeConfig settings) : config(std::move(settings)) {}
  LocalNode(const LocalNode&) = delete;
  LocalNode& operator=(const LocalNode&) = delete;

  NodeConfig config;
  LocalHardware hardware{config};
  LocalStorage storage{config};
  Node node{config, hardware, storage};
};

}  // namespace joulepod
