#include "apps/server/preview.hpp"

#include "operation/node/arbitration.hpp"

namespace joulepod {
namespace {

struct Effect {
  double power = 1;
  double slowdown = 0;
};

/// The work is taken to be what the present profile is for, or failing that the next.
Effect effect_of(const ReportedGpu& gpu, const ProfileName& next, const ClusterService& service) {
  PowerCurve curve = model_of(service.catalog, gpu.identity.name, {}).curve;
  // As if it were emulated, which is also the estimate for a native profile.
  const Abilities abilities{
      .power =
          PowerRange{.lowest = curve.lowest_limit, .highest = curve.limit, .factory = curve.limit},
      .top_clock = curve.top_clock,
      .locks_clocks = true};
  const GpuFacts facts{gpu.identity, abilities, gpu.baseline, [&] { return curve; }};
  const ResolvedProfile present = resolve_profile(gpu.profile, service.config.profiles, facts);
  const ResolvedProfile wanted = resolve_profile(next, service.config.profiles, facts);
  const auto point_under = [&](const GpuSetting& setting) {
    Throttle throttle{.cap = setting.limit};
    if (setting.clock) throttle.clock = setting.clock->high;
    return curve.operate(gpu.profile.is_default() ? wanted.work : gpu.work, throttle);
  };
  const OperatingPoint before = point_under(present.setting);
  const OperatingPoint after = point_under(wanted.setting);
  return {after.power / before.power, before.speed / after.speed - 1};
}

}  // namespace

Json preview_of(const ClusterService& service, const std::vector<std::string>& nodes,
                const ClusterSettings& next) {
  std::map<std::string, NodePlace> places = places_of(next);
  std::map<std::string, Effect> effects;
  int gpus = 0;
  int busy = 0;
  int affected = 0;
  int overruled = 0;
  int not_reporting = 0;
  double slowdown = 0;
  std::optional<Power> now;
  Power after;
  for (const std::string& name : nodes) {
    const auto node = service.fleet.node(name);
    if (!node || !node->reporting()) {
      ++not_reporting;
      continue;
    }
    const ProfileRequest wanted = places[name].strongest().value_or(ProfileRequest{});
    for (const ReportedGpu& gpu : node->report->gpus) {
      Effect effect;
      if (!gpu.jobs.empty() && gpu.profile != wanted.profile &&
          (gpu.follows_server() || wanted.locked)) {
        const std::string kind = join(std::vector{gpu.identity.name, gpu.profile.text(),
                                                  wanted.profile.text(), describe(gpu.baseline)},
                                      "\n");
        if (!effects.contains(kind)) effects[kind] = effect_of(gpu, wanted.profile, service);
        effect = effects[kind];
        ++affected;
      } else if (!gpu.jobs.empty() && gpu.profile != wanted.profile) {
        ++overruled;
      }
      ++gpus;
      busy += gpu.jobs.empty() ? 0 : 1;
      slowdown += effect.slowdown;
      if (gpu.power) now = now.value_or(Power{}) + *gpu.power;
      after += gpu.power.value_or(Power{}) * effect.power;
    }
  }
  std::vector<std::string> notes{
      "This is estimated from the power-speed curve. Hosts draw the same, for as much longer as "
      "jobs take."};
  if (overruled > 0)
    notes.push_back(
        fmt::format("{} busy GPUs keep a profile that their job or their node asked for; a lock "
                    "would override it.",
                    overruled));
  if (not_reporting > 0)
    notes.push_back(fmt::format(
        "Nodes that are not reporting ({}) get the change when they are back.", not_reporting));
  return {{"nodes", nodes.size()},
          {"gpus", gpus},
          {"busy_gpus", busy},
          {"affected_busy_gpus", affected},
          {"gpu_power_now_w", or_null(now, units::W)},
          {"gpu_power_after_w", now ? Json(after / units::W) : Json()},
          {"slowdown", affected > 0 ? slowdown / affected : 0},
          {"notes", notes}};
}

}  // namespace joulepod
