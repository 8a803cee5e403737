#pragma once

#include "operation/gpu/simulated_gpu.hpp"
#include "operation/ledger/receipt.hpp"
#include "operation/ledger/report.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/requests.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

inline const Catalog& the_catalog() {
  static const Catalog catalog = must(load_catalog());
  return catalog;
}

inline Ledger ledger_in_memory() {
  return must(open_ledger_file(":memory:", LedgerStore::Access::write));
}

/// A node of simulated H100s inside the test's process, with a clock that the test moves and
/// storage that fails when it is told to. The boards draw nothing unless the test says so.
class ClockworkNode final : public Hardware, public Storage {
 public:
  enum class Mishap { none, refused, crash_before, crash_after };
  struct Crash {};

  explicit ClockworkNode(int gpus)
      : boards(gpus, SimulatedBoard::of(*catalogued_gpu(the_catalog(), "h100"))) {
    config.node_name = "node1";
    config.meter.sysfs = sysfs.path();
    // Tests stop and move the counters at will.
    config.meter.counter_lag = 365 * units::day;
    for (int i = 0; i < gpus; ++i) {
      set_.gpus.push_back(simulated_gpu(boards[i], {i, i, uuid(i), "NVIDIA H100 80GB HBM3"},
                                        [] { return Duration{}; }));
    }
    site.grid = Grid{{.typical = Pattern({100})}, Basis::direct};
  }

  static std::string uuid(int gpu) { return "GPU-" + std::to_string(gpu); }

  /// Every board draws `each` meanwhile.
  void wait(Duration span, Power each = {}) {
    moment.wall = moment.wall + span;
    moment.uptime += span;
    for (SimulatedBoard& board : boards) board.energy_mj += static_cast<double>(to_mj(each * span));
  }

  void update(const Pass& pass, const std::function<void(NodeView&)>& edit) {
    try {
      must(Node(config, *this, *this).update(pass, [&](NodeView& view) {
        edit(view);
        return Result<void>{};
      }));
    } catch (const Crash&) {
      ++crashes;
    }
  }
  void sample() {
    update({.meter = true}, [](NodeView& /*view*/) {});
  }
  void start(const std::string& id, const std::vector<Claim>& claims) {
    update({.defer_usage = true}, [&](NodeView& view) {
      start_job(view,
                {.stay = {"pod", id, "0", "", {"user" + id, "lab", "gpu"}}, .claims = claims});
    });
  }
  void finish(const std::string& id, Ending ending = Ending::reported) {
    update({}, [&](NodeView& view) {
      if (NodeJob* job = view.state.live_job(id)) finish_job(view.state, *job, ending);
    });
  }
  void ask(const std::string& id, const std::string& profile) {
    update({}, [&](NodeView& view) {
      if (NodeJob* job = view.state.live_job(id))
        request_for_job(view, *job, profile, OriginKind::job_option, false);
    });
  }

  [[nodiscard]] FactorSource factors() const {
    return [this](Period period, const std::set<std::string>& models) -> Result<Factors> {
      return factors_of(site, period, {}, the_catalog(), models);
    };
  }
  Receipt receipt(const std::string& id) {
    return must(find_jobs(*ledger, {.ids = {id}}, factors())).at(0);
  }
  Report report(const UsageFilter& filter = {}) {
    return must(make_report(*ledger, {.filter = filter, .now = moment.wall}, factors()));
  }

  Moment now() override { return moment; }
  Result<GpuSet*> gpus() override {
    if (!driver_loaded) return failure("no driver");
    return &set_;
  }
  bool has_gpus_installed() override { return !boards.empty(); }
  HostReading host() override { return read_host_sensors(config.meter); }
  GpuModel model_of(Gpu& gpu) override {
    return joulepod::model_of(the_catalog(), gpu.identity().name, gpu.abilities());
  }

  Result<std::vector<Descriptor>> lock() override { return {}; }
  Result<NodeState> load() override { return journal; }
  Result<void> save(const NodeState& state, Warnings& /*problems*/) override {
    return risk([&] {
      before_saving();
      journal = state;
    });
  }
  Result<void> store_usage(const UsageBatch& batch) override {
    return risk([&] {
      must(ledger->add_usage({&batch, 1}));
      delivered.push_back(batch);
    });
  }
  ActivityLog activity() override { return activity_log; }
  Result<void> publish(const NodeJob& /*job*/) override { return {}; }
  void log(const std::string& /*line*/) override {}

  TempDir sysfs;
  NodeConfig config;
  Site site{.cooling = FixedPue{1.2}};
  Moment moment{at("2024-07-01T00:00Z"), units::h, "first boot"};
  std::vector<SimulatedBoard> boards;
  bool driver_loaded = true;
  NodeState journal;
  ActivityLog activity_log{.boot_id = moment.boot_id};
  Ledger ledger = ledger_in_memory();
  std::vector<UsageBatch> delivered;
  std::function<Mishap()> next_mishap = [] { return Mishap::none; };
  std::function<void()> before_saving = [] {};
  int crashes = 0;

 private:
  Result<void> risk(const std::function<void()>& write) const {
    const Mishap mishap = next_mishap();
    if (mishap == Mishap::refused) return failure("the disk is full");
    if (mishap != Mishap::crash_before) write();
    if (mishap != Mishap::none) throw Crash{};
    return {};
  }

  GpuSet set_;
};

}  // namespace joulepod::test
