#include "planning/plan/layout_search.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "model/hardware/profile.hpp"
#include "planning/plan/layouts.hpp"
#include "planning/plan/no_layout.hpp"

namespace joulepod {
namespace {

/// The profiles that are distinct points on a curve.
constexpr std::array<Profile, 3> distinct_profiles{Profile::standard, Profile::max_q_training,
                                                   Profile::max_q_inference};

struct Costed {
  Configuration configuration;
  /// Under each distinct profile: the time of a synchronous step's progress, and the job's energy.
  std::array<Duration, distinct_profiles.size()> time;
  std::array<Energy, distinct_profiles.size()> energy;

  [[nodiscard]] bool beats(const Costed& other) const {
    return std::ranges::equal(time, other.time, std::less_equal{}) &&
           std::ranges::equal(energy, other.energy, std::less_equal{});
  }
};

Costed cost_job(const Configuration& configuration, const LoadModel& loads,
                std::span<const Pace> paces) {
  Costed costed{configuration};
  for (std::size_t i = 0; i < paces.size(); ++i) {
    const JobLoad load = loads.load(configuration.step, paces[i]);
    costed.time[i] = load.step.steps_factor * load.step.total();
    costed.energy[i] = load.it_energy();
  }
  return costed;
}

/// Adds `candidate` unless another takes no more time and energy under every profile, and drops
/// those that it beats.
void keep_if_efficient(std::vector<Costed>& kept, const Costed& candidate) {
  if (std::ranges::any_of(kept, [&](const Costed& other) { return other.beats(candidate); }))
    return;
  std::erase_if(kept, [&](const Costed& other) { return candidate.beats(other); });
  kept.insert(std::ranges::upper_bound(kept, candidate.time, {}, &Costed::time), candidate);
}

Result<LayoutSearch> known_step(const Job& job, const KnownStep& known, const Cluster& cluster) {
  const int gpus = job.gpus.least;
  if (gpu_counts(job.gpus, cluster).empty()) {
    return bad_input(
        "{} GPUs do not spread evenly over {} nodes; the nearest count that works is {}", gpus,
        cluster.nodes_for(gpus), cluster.nodes_for(gpus) * cluster.system.gpus_per_node);
  }
  const StepTime step{.matrix = known.duty_cycle * known.time,
                      .data = (1 - known.duty_cycle) * known.time};
  return LayoutSearch{{{.gpus = gpus, .step = step}}, 1 - known.spread, 1 + known.spread};
}

/// Counts the layouts before any is costed, and stops counting at the limit.
Result<void> check_search_size(const Job& job, const Cluster& cluster, const Platform& platform) {
  const auto& modelled = std::get<ModelledStep>(job.step);
  std::size_t layouts = 0;
  int last_within = 0;
  for (const int gpus : gpu_counts(job.gpus, cluster)) {
    layouts += count_layouts(modelled.training, modelled.pins, gpus, platform);
    if (layouts <= limits::layouts) {
      if (layouts > 0) last_within = gpus;
      continue;
    }
    std::string narrower;
    if (last_within > 0)
      narrower = fmt::format("narrow gpus, as to [{}, {}], or ", job.gpus.least, last_within);
    return bad_input(
        "{}: the search has more than the limit of {} million layouts; {}pin tp, cp, pp or "
        "micro_batch in [layout]",
        job.place_of("gpus"), limits::layouts / 1'000'000, narrower);
  }
  return {};
}

}  // namespace

Result<LayoutSearch> search_layouts(const Job& job, const Cluster& cluster,
                                    const TrainingConstants& constants) {
  if (job.gpus.least > cluster.gpus()) {
    return bad_input("{}: the job needs {} GPUs, but {} has {}; lower gpus, or use {} nodes",
                     job.place_of("gpus"), job.gpus.least, cluster.name, cluster.gpus(),
                     cluster.nodes_for(job.gpus.least));
  }
  if (const auto* known = std::get_if<KnownStep>(&job.step)) {
    return located(job.place_of("gpus"), known_step(job, *known, cluster));
  }
  const auto& modelled = std::get<ModelledStep>(job.step);
  const Training& training = modelled.training;
  const Platform platform =
      TRY(located(job.place_of("precision"),
                  platform_for(cluster, training.precision, modelled.framework, constants)));
  TRY(check_search_size(job, cluster, platform));
  const PowerCurve& curve = cluster.system.gpu.curve;
  std::vector<Pace> paces;
  paces.reserve(distinct_profiles.size());
  for (const Profile profile : distinct_profiles)
    paces.emplace_back(curve, throttle_for(profile, curve));

  const StepRange range = step_range(training, platform);
  LayoutSearch search{.low = range.low, .high = range.high};
  for (const int gpus : gpu_counts(job.gpus, cluster)) {
    const LoadModel loads(job, gpus, cluster);
    std::vector<Costed> kept;
    for_each_layout(training, modelled.pins, gpus, platform, [&](const Layout& layout) {
      const MemoryUse memory = memory_use(training, layout, platform);
      if (memory.total() > platform.memory) return;
      const StepTime step = step_time(training, layout, platform);
      keep_if_efficient(kept, cost_job({gpus, layout, memory, step}, loads, paces));
      ++search.layouts_costed;
    });
    for (const Costed& costed : kept) search.configurations.push_back(costed.configuration);
  }
  if (search.configurations.empty()) return explain_no_layout(job, cluster, platform);
  return search;
}

Result<LayoutSearch> search_or_trust_pins(const Job& job, const Cluster& cluster,
                                          const TrainingConstants& constants, Warnings& warnings) {
  Result<LayoutSearch> search = search_layouts(job, cluster, constants);
  const auto* modelled = std::get_if<ModelledStep>(&job.step);
  if (search || modelled == nullptr || !modelled->pins.state_a_layout()) return search;

  const Training& training = modelled->training;
  const auto platform = platform_for(cluster, training.precision, modelled->framework, constants);
  if (!platform || !check_search_size(job, cluster, *platform)) return search;
  const auto layout =
      leanest_layout(training, modelled->pins, gpu_counts(job.gpus, cluster), *platform);
  if (!layout) return search;
  const MemoryUse memory = memory_use(training, *layout, *platform);
  if (memory.total() > (1 + constants.memory_doubt) * platform->memory) return search;

  warnings.push_back(fmt::format(
      "{}: this layout may not fit in memory: it needs an estimated {} a GPU, and {} has {} free; "
      "tuned runs have fitted with such an excess, so try a few steps before you queue it",
      job.place_of("layout"), format(memory.total()), cluster.system.gpu.name,
      format(platform->memory)));
  const StepRange range = step_range(training, *platform);
  const Configuration pinned{.gpus = layout->gpus(),
                             .layout = layout,
                             .memory = memory,
                             .step = step_time(training, *layout, *platform),
                             .exceeded_memory = platform->memory};
  return LayoutSearch{{pinned}, range.low, range.high, 1};
}

}  // namespace joulepod
