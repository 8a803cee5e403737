#pragma once

#include <deque>

#include "operation/agent/server_link.hpp"
#include "operation/governor/node_governor.hpp"
#include "operation/gpu/simulated_gpu.hpp"
#include "operation/node/node.hpp"

namespace joulepod {

/// A node's real logic over simulated boards, with its journal and usage in memory.
class SimulatedNode final : Hardware, Storage {
 public:
  SimulatedNode(NodeConfig config, const SystemSpec& system, const Catalog& catalog,
                Instant booted);

  [[nodiscard]] const std::string& name() const { return config_.node_name; }
  [[nodiscard]] std::deque<SimulatedBoard>& boards() { return boards_; }
  /// One pass at `time`, which must not go back. Everything but the link belongs to one thread.
  NodeReport update(Instant time, const Pass& pass, const Node::Edit& edit = {});
  /// Changes what the boards do from the time of the last pass on.
  void change_boards(const std::function<void(SimulatedBoard&, int index)>& change);
  /// Runs the governor on to `time`, as an agent would have.
  void govern_until(Instant time);
  [[nodiscard]] Power it_power() const { return it_power_; }

  /// Hands over the usage so far, and forgets it.
  std::vector<UsageBatch> take_usage();
  /// From here on it reports to the server, as an agent does.
  void connect(const ServerConfig& server);
  /// What an agent does at each tick: takes any new policy, and shows its state.
  void reconcile(Instant time, bool meter);
  [[nodiscard]] bool has_update() { return link_ && link_->take_wakeup(); }
  /// Asks the link to stop without waiting for it, so that many nodes can stop in parallel.
  void stop_link();

 private:
  Moment now() override { return {time_, time_ - booted_, "simulated"}; }
  Result<GpuSet*> gpus() override { return &gpus_; }
  HostReading host() override { return {}; }
  GpuModel model_of(Gpu& /*gpu*/) override { return model_; }

  Result<std::vector<Descriptor>> lock() override { return {}; }
  Result<NodeState> load() override { return state_; }
  Result<void> save(const NodeState& state, Warnings& problems) override;
  std::optional<Contact> contact() override;
  ActivityLog activity() override { return activity_; }
  Result<void> store_usage(const UsageBatch& batch) override;
  Result<void> publish(const NodeJob& /*job*/) override { return {}; }
  void log(const std::string& /*line*/) override {}

  NodeConfig config_;
  Instant booted_;
  Instant time_;
  std::deque<SimulatedBoard> boards_;
  GpuSet gpus_{.driver = "simulated", .simulated = true};
  GpuModel model_;
  Power it_power_;
  NodeState state_;
  ActivityLog activity_{.boot_id = "simulated", .simulated = true};

  Node node_{config_, *this, *this};
  std::optional<NodeGovernor> governor_;

  /// Guards what the link's thread shares.
  std::mutex mutex_;
  std::optional<Contact> contact_;
  /// A batch counts as one row of the node's ledger. Those that the server has are dropped.
  std::deque<UsageBatch> usage_;
  std::int64_t dropped_ = 0;
  std::unique_ptr<ServerLink> link_;
};

}  // namespace joulepod
