#pragma once

#include <map>
#include <set>

#include "base/os/clock.hpp"
#include "operation/gpu/gpu_setting.hpp"
#include "operation/node/host_estimate.hpp"
#include "operation/node/lease.hpp"
#include "operation/node/node_job.hpp"
#include "operation/wire/waste_action.hpp"

// Everything that a node remembers. docs/node.md describes the file that holds it.

namespace joulepod {

struct GpuRecord {
  std::string boot_id;
  /// What to go back to. It follows the GPU for as long as joulepod holds nothing else there.
  GpuSetting baseline;
  /// As last read back.
  GpuSetting applied;
  /// Recorded before a write, and cleared once that is read back.
  std::optional<GpuSetting> intent;
  /// A clock lock or its reset may have been interrupted, and NVML cannot report whether a lock is
  /// set.
  bool clock_in_doubt = false;
  /// The profile in force.
  ProfileName profile;
  /// The request that gave way to somebody else's change, under on_drift = "adopt".
  std::optional<ProfileRequest> yielded;
  /// The governor changes its setting, and only the runtime folder's journal has each change.
  bool is_steered = false;

  [[nodiscard]] bool held() const {
    return applied != baseline || intent || clock_in_doubt || is_steered;
  }
};

void fields(auto& field, Like<GpuRecord> auto& record) {
  field("boot_id", record.boot_id);
  field("baseline", record.baseline);
  field("applied", record.applied);
  field("intent", record.intent);
  field("clock_in_doubt", record.clock_in_doubt);
  field("profile", record.profile);
  field("yielded", record.yielded);
  field("is_steered", record.is_steered);
}

/// A GPU's counters when they were last read.
struct GpuMark {
  std::string model;
  std::optional<std::int64_t> energy_mj;
  std::optional<Power> power;
  std::optional<Duration> throttled;
  /// How long `energy_mj` had been the same.
  Duration counter_age;
  /// Another source stood in for the counter in that time.
  bool counter_stuck = false;
};

void fields(auto& field, Like<GpuMark> auto& mark) {
  field("model", mark.model);
  field("energy_mj", mark.energy_mj);
  field("power_w", mark.power);
  field("throttled_s", mark.throttled);
  field("counter_age_s", mark.counter_age);
  field("counter_stuck", mark.counter_stuck);
}

struct RaplCounter {
  Energy value;
  /// Where it wraps to zero.
  Energy range;
};

void fields(auto& field, Like<RaplCounter> auto& counter) {
  field("value_j", counter.value);
  field("range_j", counter.range);
}

struct HostReading {
  /// Of the whole node, GPUs included.
  std::optional<Power> node_power;
  Method method = Method::unknown;
  std::vector<RaplCounter> rapl;
};

void fields(auto& field, Like<HostReading> auto& reading) {
  field("node_power_w", reading.node_power);
  field("method", reading.method);
  field("rapl", reading.rapl);
}

void fields(auto& field, Like<Moment> auto& moment) {
  field("wall", moment.wall);
  field("uptime_s", moment.uptime);
  field("boot_id", moment.boot_id);
}

/// Names a pause by its GPU, and by the uptime at which it began.
struct PauseId {
  std::string gpu;
  Duration begin;

  bool operator==(const PauseId&) const = default;
};

void fields(auto& field, Like<PauseId> auto& pause) {
  field("gpu", pause.gpu);
  field("begin_s", pause.begin);
}

struct OpenRow : UsageRow {
  /// Set while it is not known whether this was work or waste. Until then it shows as work.
  std::optional<PauseId> pause;
  /// It grows no more, and only waits for its pause to be settled.
  bool is_closed = false;
};

void fields(auto& field, Like<OpenRow> auto& row) {
  usage_row_fields(field, row);
  field("pause", row.pause);
  field("is_closed", row.is_closed);
}

struct MeterState {
  /// The node's name in its ledger, and its host's name when it was given that.
  std::string node;
  std::string host_name;
  std::optional<Moment> read_at;
  std::map<std::string, GpuMark> gpus;
  HostReading host;
  /// When the node's power was last read. Hooks do not wait for the BMC.
  Duration host_read_at;
  HostEstimate host_estimate;
  /// On a node with no GPU: the lowest mean of this boot while it had no job, by the method's name.
  std::map<std::string, Power> idle_host_power;
  /// Rows that still grow, or that wait for the outcome of a pause.
  std::vector<OpenRow> open;
  /// Closed rows that the node's ledger does not have yet.
  UsageBatch outbox;
  std::int64_t stream = 0;
  std::int64_t sequence = 0;
  /// How many readings were dropped as impossible. A reading of the host counts once for each GPU.
  std::int64_t readings_left_out = 0;
};

void fields(auto& field, Like<MeterState> auto& meter) {
  field("node", meter.node);
  field("host_name", meter.host_name);
  field("read_at", meter.read_at);
  field("gpus", meter.gpus);
  field("host", meter.host);
  field("host_read_at_s", meter.host_read_at);
  field("host_estimate", meter.host_estimate);
  field("idle_host_power_w", meter.idle_host_power);
  field("open", meter.open);
  field("outbox", meter.outbox);
  field("stream", meter.stream);
  field("sequence", meter.sequence);
  field("readings_left_out", meter.readings_left_out);
}

inline constexpr int journal_version = 2;
/// The key in `NodeState::profiles` for a profile that is set on all GPUs.
inline constexpr const char* every_gpu = "*";

struct NodeState {
  int version = journal_version;
  /// Rises with each change, to tell which of two journals is the later.
  std::int64_t revision = 0;
  /// The revision of the state folder's journal, where this one differs from it only by the
  /// governor's steering.
  std::int64_t steered_since = 0;
  std::string boot_id;
  /// The uptime at which this journal first saw this boot.
  Duration tracked_since;
  /// By UUID.
  std::map<std::string, GpuRecord> gpus;
  /// From `profile set`, by UUID.
  std::map<std::string, ProfileRequest> profiles;
  NodePolicy policy;
  /// As of the last pass.
  CapsInForce caps_in_force;
  /// Stands in while the node has no record of a reply from the server in this boot.
  std::optional<Contact> assumed_contact;
  /// Against the node's wall clock, so that windows are still timed right after a reboot.
  Duration server_clock_ahead;
  /// `profile restore` has lifted the budget caps, so the node ignores new ones.
  bool budget_lifted = false;
  /// GPUs on which `profile restore` has put the config's and the server's profiles aside.
  std::set<std::string> restored;
  /// GPUs whose requests have changed since they were last set.
  std::set<std::string> pending;
  std::vector<NodeJob> jobs;
  std::int64_t runs_started = 0;
  MeterState meter;
  std::vector<WasteAction> waste_actions;
  /// While it runs.
  std::optional<ProcessIdentity> agent;
  /// GPUs whose baseline becomes their default in this pass. Not stored.
  std::set<std::string> to_default;
  /// GPUs that the governor steers in this pass. Their profile stays, so the meter need not be
  /// read. Not stored.
  std::set<std::string> to_steer;

  /// The job with this id that has not finished, or null.
  [[nodiscard]] NodeJob* live_job(const std::string& id) {
    const auto found = std::ranges::find_if(
        jobs, [&](const NodeJob& job) { return job.id() == id && !job.stay.finished; });
    return found == jobs.end() ? nullptr : &*found;
  }
};

void fields(auto& field, Like<NodeState> auto& state) {
  field("version", state.version);
  field("revision", state.revision);
  field("steered_since", state.steered_since);
  field("boot_id", state.boot_id);
  field("tracked_since_s", state.tracked_since);
  field("gpus", state.gpus);
  field("profiles", state.profiles);
  field("policy", state.policy);
  field("ceiling_in_force", state.caps_in_force);
  field("assumed_contact", state.assumed_contact);
  field("server_clock_ahead_s", state.server_clock_ahead);
  field("ceiling_lifted", state.budget_lifted);
  field("restored", state.restored);
  field("unsettled", state.pending);
  field("jobs", state.jobs);
  field("runs_started", state.runs_started);
  field("meter", state.meter);
  field("waste_actions", state.waste_actions);
  field("agent", state.agent);
}

}  // namespace joulepod
