#include "operation/tune/node_gpus.hpp"

#include <cmath>

#include "base/formats/human.hpp"
#include "operation/governor/knobs.hpp"

namespace joulepod {

Recipe recipe_of(const TunedSetting& setting, const std::string& model) {
  if (setting.knob == Knob::cap) return {.model = model, .cap = setting.value * units::W};
  return {.model = model, .clock = setting.value * units::MHz};
}

Result<NodeReport> NodeGpus::inspect(const std::function<void(Gpu&)>& visit) {
  return run_.local().node.update({.all_gpus = true, .dry_run = true}, [&](NodeView& view) {
    for (const auto& gpu : view.gpus.gpus) {
      if (run_.job().has(gpu->identity().uuid)) visit(*gpu);
    }
    return Result<void>{};
  });
}

Result<NodeGpus::Survey> NodeGpus::survey() {
  Survey survey;
  Abilities abilities;
  const NodeReport report = TRY(inspect([&](Gpu& gpu) {
    abilities = gpu.abilities();
    survey.has_counters = survey.has_counters && gpu.read().energy_mj.has_value();
  }));
  if (report.observing) return failure("this node only observes, so nothing can be tuned on it");
  std::vector<GpuStatus> own = report.gpus;
  std::erase_if(own, [&](const GpuStatus& gpu) { return !run_.job().has(gpu.identity.uuid); });
  if (own.empty()) return failure("NVML cannot reach the GPUs from here");
  survey.model = own.front().identity.name;
  for (const GpuStatus& gpu : own) {
    if (gpu.identity.name != survey.model) {
      return bad_input("GPUs {} and {} are of different models; name those of one with --gpus",
                       own.front().identity.index, gpu.identity.index);
    }
    if (gpu.locked)
      return failure("an administrator has locked GPU {} to {}", gpu.identity.index,
                     gpu.profile.text());
    if (gpu.capped_for) {
      return failure(
          "the power budget holds GPU {} below its baseline; tune with no limit in force, or on a "
          "node with no default profile",
          gpu.identity.index);
    }
    limits_[gpu.identity.uuid] = limit_in_force(gpu);
  }
  survey.simulated = report.simulated;
  survey.knobs = knobs_of(own, abilities);

  const auto count = static_cast<double>(own.size());
  survey.host_assumed = !report.host_power;
  if (report.host_power) {
    host_ = *report.host_power * count / static_cast<double>(report.gpus.size());
  } else {
    host_ = count * TRY(assumed_host_power(own.front()));
  }
  survey.host = host_;
  return survey;
}

Result<void> NodeGpus::check_setting_holds(const NodeReport& report) const {
  const Recipe asked = setting_ ? recipe_of(*setting_) : Recipe{};
  for (const GpuStatus& gpu : report.gpus) {
    if (!limits_.contains(gpu.identity.uuid)) continue;
    const std::optional<Power> limit = asked.cap ? asked.cap : limits_.at(gpu.identity.uuid);
    const bool cap_holds =
        !limit || std::abs((limit_in_force(gpu).value_or(Power{}) - *limit) / units::W) <= 1;
    const bool clock_holds = asked.clock
                                 ? gpu.applied.clock && gpu.applied.clock->high == *asked.clock
                                 : gpu.applied.clock == gpu.baseline.clock;
    if (cap_holds && clock_holds && !gpu.error) continue;
    if (gpu.capped_for) return failure("the power budget has capped GPU {}", gpu.identity.index);
    return failure("GPU {} has {}, not {}: {}", gpu.identity.index, describe(gpu.applied),
                   setting_ ? spelled_out({.recipes = {asked}}) : "what it had at the start",
                   gpu.error.value_or(gpu.reasons.empty() ? "something else set it"
                                                          : join(gpu.reasons, "; ")));
  }
  return {};
}

Result<void> NodeGpus::apply(std::optional<TunedSetting> setting) {
  setting_ = setting;
  ProfileName profile;
  if (setting) profile = ProfileName::from_text(spelled_out({.recipes = {recipe_of(*setting)}}));
  return check_setting_holds(TRY(run_.change_profile(profile)));
}

Result<TunedGpus::Meters> NodeGpus::read() {
  Meters meters{.time = uptime(), .host = host_};
  const Duration span = meters.time - read_at_;
  read_at_ = meters.time;
  const NodeReport report = TRY(inspect([&](Gpu& gpu) {
    const GpuReading now = gpu.read();
    Tally& tally = tallies_[gpu.identity().uuid];
    if (tally.last.energy_mj && now.energy_mj >= tally.last.energy_mj) {
      tally.used += from_mj(*now.energy_mj - *tally.last.energy_mj);
    } else if (now.power && tally.last.power) {
      tally.used += (*now.power + *tally.last.power) / 2 * span;
    }
    tally.last = now;
    meters.used.push_back(tally.used);
  }));
  TRY(check_setting_holds(report));
  if (meters.used.size() != limits_.size()) return failure("a GPU can no longer be reached");
  return meters;
}

}  // namespace joulepod
