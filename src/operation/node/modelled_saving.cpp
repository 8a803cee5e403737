#include "operation/node/modelled_saving.hpp"

#include <algorithm>

#include "operation/node/slowdown_limit.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {
namespace {

/// With no count of the time that it was throttled, a cap is taken to bind above this share of it.
constexpr double binding_share_of_cap = 0.9;

bool has_only_a_cap(const GpuRecord& record) {
  return record.applied.clock == record.baseline.clock &&
         record.applied.profiles == record.baseline.profiles && record.applied.limit &&
         record.applied.limit < record.baseline.limit;
}

/// The share of the time in which the setting held the board back.
double binding_share(const GpuRecord& record, const BoardInterval& board, Power busy_power) {
  if (has_only_a_cap(record))
    return board.throttled.value_or(
        board.gpu_power >= binding_share_of_cap * record.applied.limit.value() ? 1 : 0);
  const Power idle = board.model->idle_power;
  return std::clamp((board.gpu_power - idle) / std::max(busy_power - idle, units::W), 0.0, 1.0);
}

/// A job's boards together.
struct ModelledLoad {
  Power drawn;
  Power at_baseline;
  /// Against the baseline. A job goes at the pace of its slowest GPU.
  double speed = 1;
  /// Empty while every board has its baseline.
  std::optional<ProfileName> profile;

  void add(const GpuRecord& record, const BoardInterval& board, double share) {
    drawn += share * (board.gpu_power + board.host_power);
    at_baseline += share * (board.gpu_power + board.host_power);
    if (record.applied == record.baseline) return;
    profile = record.profile;
    const Work work = work_of(native_ids_in(record.profile.text()).value_or(NativeIds{}));
    const OperatingPoint free = point_under(record.baseline, board.model->curve, work);
    const OperatingPoint held = point_under(record.applied, board.model->curve, work);
    const double binding = binding_share(record, board, held.power);
    at_baseline += share * binding * (free.power - held.power);
    speed = std::min(speed, 1 - binding * (1 - held.speed / free.speed));
  }
};

/// The curve is for a kind of work, not for this job, so the interval is assumed: it reaches from
/// no slowdown to twice the curve's, and as far again in power.
SavingPart part_of(const ModelledLoad& load, Lever lever, Duration length) {
  const Duration lost = (1 - load.speed) * length;
  const Energy saved = (load.speed * load.at_baseline - load.drawn) * length;
  const Duration time_error = std::max(lost, -1 * lost);
  const Energy energy_error = std::max({saved, -1 * saved, load.at_baseline * time_error});
  return {.lever = lever,
          .basis = SpeedBasis::model,
          .profile = load.profile.value().text(),
          .time = length,
          .used = load.drawn * length,
          .saved = {.value = saved, .below = energy_error, .above = energy_error},
          .lost = {.value = lost, .below = time_error, .above = time_error}};
}

void note_cap_use(NodeJob& job, const GpuRecord& record, const BoardInterval& board) {
  if (record.profile.is_default() || record.profile.is_auto() || !has_only_a_cap(record)) return;
  job.cap_use.cap = std::min(record.applied.limit.value(),
                             job.cap_use.cap.value_or(record.applied.limit.value()));
  job.cap_use.has_bound = job.cap_use.has_bound || binding_share(record, board, {}) > 0;
}

/// Of jobs that lie inside one another, the innermost gets the saving, so that it counts once.
bool has_run_inside(const NodeState& state, const NodeJob& job, const std::string& gpu) {
  return std::ranges::any_of(state.jobs, [&](const NodeJob& inner) {
    return inner.parent == job.id() && inner.has(gpu) && !inner.is_new &&
           !only_observes(inner.kind);
  });
}

void add_modelled_saving(NodeState& state, NodeJob& job, std::span<const BoardInterval> boards,
                         Duration length) {
  const bool is_capped = !job.capped_periods.empty() && !job.capped_periods.back().to;
  ModelledLoad load;
  bool is_steered = false;
  for (const Claim& claim : job.claims) {
    const auto board = std::ranges::find(boards, claim.gpu, &BoardInterval::uuid);
    const auto record = state.gpus.find(claim.gpu);
    if (board == boards.end() || record == state.gpus.end() ||
        has_run_inside(state, job, claim.gpu))
      continue;
    if (job.waste.lowered_clocks.contains(claim.gpu)) continue;
    if (!is_capped) note_cap_use(job, record->second, *board);
    is_steered = is_steered || record->second.is_steered;
    load.add(record->second, *board, claim.share);
  }
  if (!load.profile || is_steered) return;
  // A job that is too short for the governor claims nothing, not even for its wait for that.
  const bool is_watched =
      job.steering || (load.profile->is_auto() && !why_not_governed(state, job));
  const bool awaits_governor = is_watched && job.stay.end - job.stay.start < 2 * units::min;
  if (!awaits_governor)
    job.stay.saving.add(part_of(load, is_capped ? Lever::power_limit : Lever::profile, length));
}

}  // namespace

void add_modelled_savings(NodeState& state, std::span<const BoardInterval> boards,
                          Duration length) {
  for (NodeJob& job : state.jobs) {
    // Nobody saw when such a job ended, so the interval may not be its own.
    if (job.is_new || only_observes(job.kind) || job.stay.end_estimated) continue;
    add_modelled_saving(state, job, boards, length);
  }
}

}  // namespace joulepod
