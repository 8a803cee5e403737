#include "operation/node/meter.hpp"

#include "base/formats/human.hpp"
#include "operation/node/cpu_shares.hpp"
#include "operation/node/interval_energy.hpp"
#include "operation/node/logged_activity.hpp"
#include "operation/node/modelled_saving.hpp"
#include "operation/node/open_rows.hpp"
#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

constexpr Duration millisecond = 0.001 * units::s;
/// A node that seems to have been down for longer was off, or has a wrong clock.
constexpr Duration longest_bridge = 30 * units::day;
/// Over a shorter interval the counters are too coarse.
constexpr Duration shortest_mean_power_span = 5 * units::s;

double share_of(const NodeJob& job, const std::string& gpu) {
  double share = 0;
  for (const Claim& claim : job.claims) share += claim.gpu == gpu ? claim.share : 0;
  return job.is_new ? 0 : std::min(share, 1.0);
}

/// What one board and its share of the host used.
struct BoardUsage {
  std::string uuid;
  UsageKind kind;
  Amounts amounts;
  Power idle_power;
  Power job_power;
  /// For its jobs' receipts, on readings that were left out.
  std::vector<std::string> notes;
};

class Meter {
 public:
  Meter(NodeState& state, const Sample& sample, const ActivityLog& activity,
        const MeterConfig& config)
      : state_(state), meter_(state.meter), sample_(sample), activity_(activity), config_(config) {}

  void read() {
    const Moment& now = sample_.now;
    const std::optional<Moment> before = meter_.read_at;
    if (before && (before->boot_id != now.boot_id || is_another_machine())) {
      bridge_reboot(*before);
    } else if (before) {
      count_since(*before);
    }
    note_gpu_use(state_.jobs, activity_);
    settle_pauses(state_, activity_, now.uptime);
    const auto changes = [](const NodeJob& job) { return job.is_new || job.stay.finished; };
    const auto changes_gpus = [&](const NodeJob& job) { return changes(job) && job.has_gpus(); };
    if (std::ranges::any_of(state_.jobs, changes_gpus) || !before ||
        bucket_of(before->wall) != bucket_of(now.wall)) {
      close_rows(state_);
    } else if (std::ranges::any_of(state_.jobs, changes)) {
      close_rows_of_finished(state_);
    }
    estimate_host();
    remember_sample();
  }

 private:
  [[nodiscard]] Instant bucket_of(Instant t) const { return floor_to(t, config_.bucket); }

  /// True if the journal was copied here with a node image, so that its jobs never ran here.
  [[nodiscard]] bool is_another_machine() const {
    const auto is_known = [&](const GpuSample& gpu) { return meter_.gpus.contains(gpu.uuid); };
    return meter_.gpus.size() > 1 && sample_.gpus.size() == meter_.gpus.size() &&
           !sample_.partial && std::ranges::none_of(sample_.gpus, is_known);
  }

  /// How long the jobs ran on before the node went down, and what they used, cannot be known.
  void bridge_reboot(const Moment& before) {
    const Instant booted = sample_.now.wall - sample_.now.uptime;
    period_ = {before.wall,
               std::clamp(booted, before.wall + millisecond, before.wall + longest_bridge)};
    settle_pauses(state_, {}, sample_.now.uptime);
    close_rows(state_);
    for (NodeJob& job : state_.jobs) {
      if (job.is_new) continue;
      finish_job(state_, job, Ending::estimated);
      if (is_another_machine()) continue;
      const UsageKind kind{.use = job.is_nested() ? Use::nested : Use::job,
                           .profile = job.applied,
                           .gpu_method = Method::unknown,
                           .host_method = Method::unknown,
                           .simulated = sample_.simulated};
      add(kind, job.stay.key(), period_, {.gpu_ms = to_ms(job.stay.gpus * period_.length())});
      job.stay.end = period_.end;
    }
    close_rows(state_);
    meter_.stream = 0;
    meter_.gpus.clear();
    meter_.host = {};
    meter_.host_estimate = {};
    meter_.idle_host_power.clear();
  }

  void count_since(const Moment& before) {
    const Duration length = std::max(sample_.now.uptime - before.uptime, Duration{});
    const Duration step = sample_.now.wall - before.wall - length;
    // After a large step of the wall clock, either time may be the right one. Use the later: if
    // wrong it does no harm, while the earlier would displace imported history.
    const Instant end = step < -1 * units::h ? before.wall + length : sample_.now.wall;
    period_ = {instant_at_ms(to_ms(end - std::max(length, millisecond))), end};
    const bool stepped = std::abs(step / units::s) > 2 + length / units::s * 1e-3;
    if (stepped || length > config_.bucket + config_.interval) close_rows(state_);

    std::vector<BoardUsage> boards = board_usage(length);
    share_host(boards, length);
    note_mean_gpu_power(boards, length);
    for (const BoardUsage& board : boards) meter_.readings_left_out += std::ssize(board.notes);
    for (NodeJob& job : state_.jobs) {
      if (job.is_new) continue;
      job.stay.end = job.stay.start + (sample_.now.uptime - job.start_uptime);
      if (stepped) job.note("the node's clock was stepped by " + format(std::max(step, -1 * step)));
      note_faults(job, boards);
      if (job.stay.end_estimated)
        job.stay.end = job.stay.end - (1 - time_alive(job, boards)) * length;
    }
    for (const BoardUsage& board : boards) share_out(board, boards);
    if (length > Duration{})
      add_modelled_savings(state_, measured_intervals(boards, length), length);
  }

  [[nodiscard]] std::vector<BoardInterval> measured_intervals(const std::vector<BoardUsage>& boards,
                                                              Duration length) const {
    std::vector<BoardInterval> intervals;
    for (const BoardUsage& board : boards) {
      const auto gpu = std::ranges::find(sample_.gpus, board.uuid, &GpuSample::uuid);
      if (gpu == sample_.gpus.end() || !is_measured(board.kind.gpu_method)) continue;
      const Amounts& used = board.amounts;
      intervals.push_back({.uuid = board.uuid,
                           .model = &gpu->model,
                           .gpu_power = from_mj(used.gpu_mj) / length,
                           .host_power = from_mj(used.host_mj) / length});
      if (used.throttled_ms)
        intervals.back().throttled = std::min(from_ms(*used.throttled_ms) / length, 1.0);
    }
    return intervals;
  }

  static void note_faults(NodeJob& job, const std::vector<BoardUsage>& boards) {
    for (const BoardUsage& board : boards) {
      if (!job.has(board.uuid)) continue;
      for (const std::string& note : board.notes) job.note(note);
      job.readings_left_out += std::ssize(board.notes);
    }
  }

  /// The mean reveals a burst between two samples.
  void note_mean_gpu_power(const std::vector<BoardUsage>& boards, Duration length) {
    if (sample_.partial || length < shortest_mean_power_span) return;
    Energy used;
    for (const BoardUsage& board : boards) used += from_mj(board.amounts.gpu_mj);
    meter_.host_estimate.add_gpu_power(used / length, sample_.now.uptime);
  }

  void estimate_host() {
    if (sample_.partial) return;
    Power gpus;
    for (const GpuSample& gpu : sample_.gpus) {
      if (!gpu.mark.power) {
        meter_.host_estimate.power.reset();
        return;
      }
      gpus += *gpu.mark.power;
    }
    meter_.host_estimate.add_gpu_power(gpus, sample_.now.uptime);
    if (sample_.host.node_power) meter_.host_estimate.add_node_power(*sample_.host.node_power);
  }

  [[nodiscard]] std::vector<BoardUsage> board_usage(Duration length) const {
    std::vector<BoardUsage> boards;
    std::map<std::string, GpuMark> marks = meter_.gpus;
    // A board that is back has no earlier reading, and is estimated.
    for (const GpuSample& gpu : sample_.gpus) marks.try_emplace(gpu.uuid);
    for (const NodeJob& job : state_.jobs) {
      for (const Claim& claim : job.claims) marks.try_emplace(claim.gpu);
    }
    for (const auto& [uuid, mark] : marks) {
      const std::string& id = uuid;
      const auto found = std::ranges::find(sample_.gpus, id, &GpuSample::uuid);
      const GpuSample* now = found == sample_.gpus.end() ? nullptr : &*found;
      const bool busy = std::ranges::any_of(
          state_.jobs, [&](const NodeJob& job) { return share_of(job, id) > 0; });
      const GpuEnergy used = gpu_energy(mark, now, {length, busy}, config_);
      BoardUsage board{.uuid = id,
                       .kind = {.use = Use::idle,
                                .profile = profile_in_force(state_, id).text(),
                                .gpu_model = now == nullptr ? mark.model : now->mark.model,
                                .gpu_method = used.method},
                       .amounts = {.gpu_ms = to_ms(length), .gpu_mj = used.mj}};
      if (used.fault) board.notes.push_back(fault_note(*used.fault, used.method));
      if (used.throttled) board.amounts.throttled_ms = to_ms(*used.throttled);
      if (now != nullptr) {
        board.idle_power = now->model.idle_power;
        board.job_power = usual_job_power(now->model.curve);
      }
      boards.push_back(std::move(board));
    }
    return boards;
  }

  /// Jobs with no GPU take their parts first. The rest goes to the boards, or with none is idle.
  void share_host(std::vector<BoardUsage>& boards, Duration length) {
    std::int64_t gpu_mj = 0;
    for (const BoardUsage& board : boards) gpu_mj += board.amounts.gpu_mj;
    const bool busy =
        std::ranges::any_of(state_.jobs, [](const NodeJob& job) { return !job.is_new; });
    const bool is_cpu_only = sample_.is_cpu_only && boards.empty();
    // What GPUs that cannot be read have drawn would be taken for the host's.
    const HostEnergy host = is_cpu_only || !boards.empty()
                                ? host_energy(meter_, sample_, gpu_mj, {length, busy}, config_)
                                : HostEnergy{};
    if (is_cpu_only && !busy) note_idle_power(host, length);

    Amounts rest{.host_mj = host.mj, .host_measured_mj = host.measured_mj};
    rest -= add_cpu_jobs(is_cpu_only ? whole_host(host, length) : cpu_energy_beside_gpus(host));
    rest.host_measured_mj = std::min(rest.host_measured_mj, rest.host_mj);
    note_on_cpu_jobs(host, is_cpu_only);
    if (is_cpu_only && (rest.host_mj > 0 || !busy))
      add(cpu_kind(Use::idle, host.method), "", period_, rest);
    for (std::size_t i = 0; i < boards.size(); ++i) {
      boards[i].amounts += take_share(rest, 1 / static_cast<double>(boards.size() - i));
      boards[i].kind.host_method = host.method;
      if (host.fault) boards[i].notes.push_back(fault_note(*host.fault, host.method));
      boards[i].kind.simulated = sample_.simulated;
    }
  }

  /// It has no GPU time, and its GPU energy is in no sum.
  [[nodiscard]] UsageKind cpu_kind(Use use, Method host_method) const {
    return {.use = use,
            .profile = ProfileName().text(),
            .host_method = host_method,
            .simulated = sample_.simulated};
  }

  [[nodiscard]] CpuEnergy whole_host(const HostEnergy& host, Duration length) const {
    CpuEnergy energy{.amounts = {.host_mj = host.mj, .host_measured_mj = host.measured_mj},
                     .method = host.method};
    const auto idle = meter_.idle_host_power.find(std::string(name_in(method_names, host.method)));
    if (idle != meter_.idle_host_power.end()) energy.if_idle = idle->second * length;
    return energy;
  }

  void note_idle_power(const HostEnergy& host, Duration length) {
    if (!is_measured(host.method) || length < shortest_mean_power_span) return;
    const Power mean = from_mj(host.mj) / length;
    const std::string method(name_in(method_names, host.method));
    Power& lowest = meter_.idle_host_power.try_emplace(method, mean).first->second;
    lowest = std::min(lowest, mean);
  }

  /// Returns what they have taken of the host's energy.
  Amounts add_cpu_jobs(const CpuEnergy& energy) {
    Amounts taken;
    for (auto& [job, amounts] : share_by_cpus(energy, state_.jobs)) {
      const double alive = time_alive(*job, {});
      const Amounts used = take_share(amounts, alive);
      const Period period{
          period_.begin,
          period_.begin + std::max(from_ms(to_ms(alive * period_.length())), millisecond)};
      add(cpu_kind(job->is_nested() ? Use::nested : Use::job, energy.method), job->stay.key(),
          period, used);
      if (!job->is_nested()) taken += used;
    }
    return taken;
  }

  void note_on_cpu_jobs(const HostEnergy& host, bool is_cpu_only) {
    for (NodeJob& job : state_.jobs) {
      if (job.has_gpus() || job.is_new) continue;
      if (host.fault) job.note(fault_note(*host.fault, host.method));
      if (!is_cpu_only) {
        job.note("beside GPUs, it is charged only for its share of the CPUs and memory");
      } else if (host.method == Method::unknown) {
        job.note(
            "no sensor covered some or all of its time, which is left out; run the agent there, or "
            "set host_power in the config's [meter]");
      } else if (host.method == Method::rapl && !config_.host_power) {
        job.note(
            "only CPUs and memory are counted; set host_power in the config's [meter] for the rest "
            "of the node");
      }
    }
  }

  static void add_run_energy(NodeJob& job, const BoardUsage& board, const Amounts& part) {
    if (job.is_scheduled()) return;
    ClaimEnergy& used = job.energy_by_gpu[board.uuid];
    used.host += from_mj(part.host_mj);
    if (board.kind.gpu_method != Method::unknown)
      used.gpu = used.gpu.value_or(Energy{}) + from_mj(part.gpu_mj);
  }

  /// For a job whose end nobody saw: the share of the interval that a usual job would have needed
  /// to use what its GPUs used.
  [[nodiscard]] double time_alive(const NodeJob& job, const std::vector<BoardUsage>& boards) const {
    if (!job.stay.end_estimated) return 1;
    if (job.ended_by)
      return std::clamp((*job.ended_by - period_.begin) / period_.length(), 0.0, 1.0);
    Energy above_idle;
    Energy if_always_busy;
    for (const BoardUsage& board : boards) {
      if (!job.has(board.uuid)) continue;
      above_idle += from_mj(board.amounts.gpu_mj) - board.idle_power * period_.length();
      if_always_busy += (board.job_power - board.idle_power) * period_.length();
    }
    return if_always_busy > Energy{} ? std::clamp(above_idle / if_always_busy, 0.0, 1.0) : 1;
  }

  void share_out(const BoardUsage& board, const std::vector<BoardUsage>& boards) {
    double left = 0;
    for (const NodeJob& job : state_.jobs) left += job.is_nested() ? 0 : share_of(job, board.uuid);
    left = std::max(left, 1.0);
    const double whole = left;
    Amounts rest = board.amounts;
    for (NodeJob& job : state_.jobs) {
      const double share = share_of(job, board.uuid);
      if (share == 0) continue;
      UsageKind kind = board.kind;
      kind.use = job.is_nested() ? Use::nested : Use::job;
      if (share < whole && is_measured(kind.gpu_method)) kind.gpu_method = Method::share;
      if (job.is_nested()) {
        Amounts copy = board.amounts;
        const Amounts seen = take_share(copy, share);
        add_run_energy(job, board, seen);
        add_by_activity(board.uuid,
                        {.kind = kind, .stay = job.stay.key(), .period = period_, .amounts = seen});
        continue;
      }
      Amounts part = take_share(rest, share / left);
      left -= share;
      add_run_energy(job, board, part);
      add_job_part(job, time_alive(job, boards), board, kind, part);
    }
    if (left > 1e-9) add_unused(board, rest);
  }

  void add_job_part(const NodeJob& job, double alive, const BoardUsage& board, UsageKind kind,
                    Amounts part) {
    Period period = period_;
    if (alive < 1) {
      period.end =
          period.begin + from_ms(std::max<std::int64_t>(1, to_ms(alive * period_.length())));
      const std::int64_t gpu_mj = part.gpu_mj;
      Amounts after = take_share(part, 1 - alive);
      // After an end that is known, another job may have had the GPU.
      if (!job.ended_by)
        after.gpu_mj = std::min(gpu_mj, to_mj(board.idle_power * from_ms(after.gpu_ms)));
      part.gpu_mj = gpu_mj - after.gpu_mj;
      if (is_measured(kind.gpu_method)) kind.gpu_method = Method::share;
      UsageKind unknown_use = kind;
      unknown_use.use = Use::unattributed;
      add(unknown_use, "", {std::min(period.end, period_.end - millisecond), period_.end}, after);
    }
    add_by_activity(board.uuid,
                    {.kind = kind, .stay = job.stay.key(), .period = period, .amounts = part});
  }

  void add_unused(const BoardUsage& board, Amounts amounts) {
    const std::int64_t excess = above_idle(amounts.gpu_mj, board.idle_power, amounts.gpu_ms);
    amounts.gpu_mj -= excess;
    add(board.kind, "", period_, amounts);
    if (excess == 0) return;
    UsageKind kind = board.kind;
    kind.use = Use::unattributed;
    add(kind, "", period_, {.gpu_mj = excess});
  }

  void add(const UsageKind& kind, const std::string& stay, Period period, const Amounts& amounts) {
    add_open_row(meter_.open, {{.kind = kind, .stay = stay, .period = period, .amounts = amounts}});
  }

  /// For usage from the start of the interval on.
  void add_by_activity(const std::string& gpu, const UsageRow& whole) {
    const LoggedGpu* logged = logged_gpu(gpu, state_.jobs, activity_);
    for (OpenRow& part : split_by_activity(whole, meter_.read_at.value().uptime, gpu, logged))
      add_open_row(meter_.open, std::move(part));
  }

  void remember_sample() {
    meter_.read_at = sample_.now;
    meter_.gpus.clear();
    for (const GpuSample& gpu : sample_.gpus) meter_.gpus[gpu.uuid] = gpu.mark;
    meter_.host.rapl = sample_.host.rapl;
    if (sample_.host.node_power) {
      meter_.host = sample_.host;
      meter_.host_read_at = sample_.now.uptime;
    }
    for (NodeJob& job : state_.jobs) {
      if (job.is_new) note_usual_power(job);
      job.is_new = false;
      job.stay.saving.simulated = sample_.simulated;
    }
  }

  void note_usual_power(NodeJob& job) const {
    for (const GpuSample& gpu : sample_.gpus) {
      if (!job.has(gpu.uuid)) continue;
      job.stay.usual_gpu_power = gpu.model.rating.busy.value_or(Power{});
      job.stay.usual_host_power =
          config_.host_power ? *config_.host_power / static_cast<double>(sample_.gpus.size())
                             : gpu.model.host_power.value_or(Power{});
    }
  }

  NodeState& state_;
  MeterState& meter_;
  const Sample& sample_;
  const ActivityLog& activity_;
  const MeterConfig& config_;
  Period period_;
};

}  // namespace

Sample take_sample(Hardware& hardware, const GpuSet& gpus, const Moment& now,
                   const MeterState& before) {
  Sample sample{.now = now, .host = hardware.host(), .simulated = gpus.simulated};
  for (const auto& gpu : gpus.gpus) {
    const GpuReading reading = gpu->read();
    sample.gpus.push_back({.uuid = gpu->identity().uuid,
                           .mark = {.model = gpu->identity().name,
                                    .energy_mj = reading.energy_mj,
                                    .power = reading.power,
                                    .throttled = reading.throttled},
                           .model = hardware.model_of(*gpu)});
  }
  const bool same_boot = before.read_at && before.read_at->boot_id == now.boot_id;
  if (!gpus.partial || sample.gpus.empty() || !same_boot) return sample;
  const GpuModel like_the_others = sample.gpus.front().model;
  for (const auto& [uuid, mark] : before.gpus) {
    if (std::ranges::count(sample.gpus, uuid, &GpuSample::uuid) == 0)
      sample.gpus.push_back({.uuid = uuid, .mark = mark, .model = like_the_others, .hidden = true});
  }
  sample.partial = true;
  return sample;
}

std::string ledger_name_of(const NodeConfig& config, const MeterState& meter) {
  const bool has_better_name =
      config.named_by_host && meter.host_name == config.host_name && !meter.node.empty();
  return has_better_name ? meter.node : config.node_name;
}

void follow_node_name(NodeState& state, const NodeConfig& config) {
  MeterState& meter = state.meter;
  const std::string name = ledger_name_of(config, meter);
  meter.host_name = config.host_name;
  if (name == meter.node) return;
  meter.node = name;
  close_rows(state);
  meter.stream = 0;
}

void read_meter(NodeState& state, const Sample& sample, const ActivityLog& activity,
                const MeterConfig& config) {
  const Sample checked = checked_sample(sample, state.meter, config);
  Meter(state, checked, activity, config).read();
}

}  // namespace joulepod
