#pragma once

#include "node/node.hpp"
#include "os/folder.hpp"

namespace joulepod {

/// This machine's GPUs, through NVML, and its clocks and sensors.
class LocalHardware final : public Hardware {
 public:
  explicit LocalHardware(const Config& config) : config_(config) {}

  Moment now() override { return this_moment(); }
  Result<GpuSet*> gpus() override;
  HostReading host() override;
  GpuModel model_of(Gpu& gpu) override;

  /// Reads the BMC for the next sample.
  void ask_bmc();
  /// Shuts NVML down, so that it keeps no GPU awake and blocks no reset.
  void release_gpus() { gpus_.reset(); }

 private:
  const Config& config_;
  std::optional<GpuSet> gpus_;
  std::map<std::string, GpuModel> models_;
  std::optional<Power> bmc_power_;
};

/// The state folder and the jobs' folders.
class LocalStorage final : public Storage {
 public:
  static constexpr const char* journal_name = "journal.json";
  static constexpr const char* log_name = "joulepod.log";

  explicit LocalStorage(const Config& config) : config_(config) {}

  Result<Descriptor> lock() override;
  Result<NodeState> load() override;
  Result<void> save(const NodeState& state) override;
  Result<void> store_usage(const UsageBatch& batch) override;
  Result<void> publish(const NodeJob& job) override;
  void log(const std::string& line) override;

  [[nodiscard]] Result<Folder> folder() const {
    return Folder::open(config_.state_dir, Folder::Missing::create);
  }

 private:
  const Config& config_;
  /// What the journal holds, so that the same is not written again.
  std::string journal_text_;
};

/// The node that this process runs on.
struct LocalNode {
  explicit LocalNode(Config settings) : config(std::move(settings)) {}
  LocalNode(const LocalNode&) = delete;
  LocalNode& operator=(const LocalNode&) = delete;

  Config config;
  LocalHardware hardware{config};
  LocalStorage storage{config};
  Node node{config, hardware, storage};
};

std::string ledger_path(const Config& config);

}  // namespace joulepod
