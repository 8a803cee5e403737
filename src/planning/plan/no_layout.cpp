#include "planning/plan/no_layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "model/workload/memory.hpp"
#include "planning/plan/abilities.hpp"
#include "planning/plan/layouts.hpp"

namespace joulepod {
namespace {

/// The searches for a remedy only check memory, which is far quicker than costing a layout.
constexpr std::size_t most_remedy_layouts = 4 * limits::layouts;

class Explainer {
 public:
  Explainer(const Job& job, const Cluster& cluster, const Platform& platform)
      : job_(job),
        training_(std::get<ModelledStep>(job.step).training),
        pins_(std::get<ModelledStep>(job.step).pins),
        cluster_(cluster),
        platform_(platform),
        counts_(gpu_counts(job.gpus, cluster)) {}

  [[nodiscard]] Failure explain() const {
    for (const LayoutRule& rule : layout_rules()) {
      const auto& pin = pins_.*rule.pin;
      if (!pin || rule.holds(training_, *pin)) continue;
      return bad_input("{}: {} = {} is impossible: it must {}; the nearest that does is {}",
                       job_.place_of(rule.key), rule.key, *pin, rule.describe(training_),
                       nearest_value(rule).value_or(nearest_by_rule(rule)));
    }
    const FrameworkAbilities& abilities = abilities_of(platform_.framework.name);
    if (const auto lacking = first_unsupported(training_, pins_, abilities)) {
      return bad_input(
          "{0}: {1} = {2} is impossible: {3} has no {4}; change {1}, or set framework = \"{5}\"",
          job_.place_of(lacking->key), lacking->key, lacking->value, abilities.name, lacking->what,
          default_framework);
    }
    if (pins_.sync_interval > 1 && pins_.sharding > Sharding::none) {
      return bad_input(
          "{}: with local steps each replica keeps its own optimiser state, so sharding = \"{}\" "
          "is impossible; remove it, or set sync_interval = 1",
          job_.place_of("sharding"), name_of(*pins_.sharding));
    }
    const auto [key, change] = remedy();
    return bad_input("{}: {}; {}{}{}", job_.place_of(key), cause(), change, lora_remedy(),
                     framework_remedy());
  }

 private:
  struct Remedy {
    std::string_view key;
    std::string text;
  };

  [[nodiscard]] bool is_past_limit() const { return layouts_tried_ > most_remedy_layouts; }

  /// Visits the layouts that fit. All the searches for a remedy share one limit, and past it none
  /// visits any.
  template <class Visit>
  void fitting(const Training& training, const LayoutPins& pins, int gpus, const Platform& platform,
               const Visit& visit) const {
    if (is_past_limit()) return;
    layouts_tried_ += count_layouts(training, pins, gpus, platform);
    if (is_past_limit()) return;
    for_each_layout(training, pins, gpus, platform, [&](const Layout& layout) {
      if (memory_use(training, layout, platform).total() <= platform.memory) visit(layout);
    });
  }

  [[nodiscard]] std::optional<Layout> any_fitting(const LayoutPins& pins,
                                                  std::span<const int> counts) const {
    std::optional<Layout> found;
    for (const int gpus : counts) {
      fitting(training_, pins, gpus, platform_,
              [&](const Layout& layout) { found = found.value_or(layout); });
      if (found) break;
    }
    return found;
  }

  /// Whether the job's own GPUs would do for a changed job.
  [[nodiscard]] bool fits(const Training& training, const Platform& platform) const {
    bool found = false;
    for (const int gpus : counts_) {
      fitting(training, pins_, gpus, platform, [&](const Layout&) { found = true; });
      if (found) break;
    }
    return found;
  }

  [[nodiscard]] std::string lora_remedy() const {
    Training adapted = training_;
    adapted.task = Task::lora;
    if (training_.task == Task::lora || !fits(adapted, platform_)) return "";
    return training_.task == Task::sft ? "; or task = \"lora\" fits on these GPUs"
                                       : "; to fine-tune, task = \"lora\" fits on these GPUs";
  }

  /// Only the name changes, so this shows what its layouts allow, not what its allocator does.
  [[nodiscard]] std::string framework_remedy() const {
    Platform changed = platform_;
    changed.framework.name = default_framework;
    if (platform_.framework.name == default_framework || !fits(training_, changed)) return "";
    return fmt::format("; {} has more ways to split a model", default_framework);
  }

  [[nodiscard]] int nearest_by_rule(const LayoutRule& rule) const {
    int value = *(pins_.*rule.pin);
    while (!rule.holds(training_, value)) --value;
    return value;
  }

  /// The value closest to the pinned one that gives a fitting layout with the other pins kept.
  [[nodiscard]] std::optional<int> nearest_value(const LayoutRule& rule) const {
    LayoutPins freed = pins_;
    (freed.*rule.pin).reset();
    const auto distance = [&](int value) {
      return std::abs(std::log(1.0 * value / *(pins_.*rule.pin)));
    };
    std::optional<int> best;
    for (const int gpus : counts_) {
      fitting(training_, freed, gpus, platform_, [&](const Layout& layout) {
        if (!best || distance(layout.*rule.value) < distance(*best)) best = layout.*rule.value;
      });
    }
    return is_past_limit() ? std::nullopt : best;
  }

  [[nodiscard]] std::optional<int> nearest_count(const LayoutPins& pins) const {
    std::vector<int> counts = gpu_counts({1, cluster_.gpus()}, cluster_);
    std::ranges::stable_sort(counts, {}, [&](int gpus) {
      return std::max(job_.gpus.least - gpus, gpus - job_.gpus.most);
    });
    const auto found = std::ranges::find_if(counts, [&](const int& gpus) {
      return any_fitting(pins, {&gpus, 1}).has_value();
    });
    return found == counts.end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] std::string cause() const {
    const std::string gpus = job_.gpus.least == job_.gpus.most
                                 ? counted(job_.gpus.least, "GPU")
                                 : fmt::format("{} to {} GPUs", job_.gpus.least,
                                               std::min(job_.gpus.most, cluster_.gpus()));
    if (counts_.empty()) {
      return fmt::format("{} do not fill nodes of {} evenly", gpus, cluster_.system.gpus_per_node);
    }
    if (const auto leanest = leanest_layout(training_, pins_, counts_, platform_)) {
      return fmt::format(
          "no layout on {} fits in memory: the smallest needs {} a GPU, and {} has {} free", gpus,
          format(memory_use(training_, *leanest, platform_).total()), cluster_.system.gpu.name,
          format(platform_.memory));
    }
    return fmt::format(
        "no layout divides {}: tp × cp × pp × dp must equal the count, dp × micro_batch must "
        "divide global_batch = {}{}{}",
        gpus, training_.global_batch,
        pins_.vp > 1 ? ", the layers must fill pp × vp chunks, and pp must be above 1 and divide "
                       "the number of micro-batches"
                     : "",
        pins_.ep > 1 ? ", and ep must divide dp × cp, or for whole experts dp × cp × tp" : "");
  }

  /// Some frameworks split a sequence only if they are asked to.
  [[nodiscard]] std::optional<int> unsearched_cp() const {
    if (pins_.cp) return std::nullopt;
    LayoutPins pins = pins_;
    for (int cp = 2; cp <= std::min(job_.gpus.most, cluster_.gpus()); cp *= 2) {
      pins.cp = cp;
      if (first_unsupported(training_, pins, abilities_of(platform_.framework.name))) break;
      if (any_fitting(pins, counts_)) return cp;
    }
    return std::nullopt;
  }

  [[nodiscard]] Remedy remedy() const {
    for (const LayoutRule& rule : layout_rules()) {
      if (const auto value = pins_.*rule.pin ? nearest_value(rule) : std::nullopt) {
        return {rule.key, fmt::format("the nearest that works is {} = {}", rule.key, *value)};
      }
    }
    LayoutPins freed = pins_;
    freed.recompute.reset();
    if (const auto layout = any_fitting(freed, counts_)) {
      return {"recompute", fmt::format("recompute = \"{}\" works", name_of(layout->recompute))};
    }
    freed = pins_;
    freed.sharding.reset();
    if (const auto layout = any_fitting(freed, counts_)) {
      return {"sharding", fmt::format("sharding = \"{}\" works", name_of(layout->sharding))};
    }
    freed = pins_;
    freed.sync_interval.reset();
    if (any_fitting(freed, counts_)) {
      return {"sync_interval",
              "local steps need two or more unsharded replicas; sync_interval = 1 works"};
    }
    if (const auto cp = unsearched_cp())
      return {"layout", fmt::format("cp = {} in [layout] works", *cp)};
    if (const auto gpus = nearest_count(pins_)) {
      return {"gpus", fmt::format("the nearest that works is gpus = {}", *gpus)};
    }
    if (const auto layout = any_fitting({}, counts_)) {
      return {"layout",
              "without the pins of [layout] (--search-layout), this works: " + describe(*layout)};
    }
    if (const auto gpus = nearest_count({})) {
      return {
          "layout",
          fmt::format("without the pins of [layout] (--search-layout), gpus = {} works", *gpus)};
    }
    for (int gpus = cluster_.system.gpus_per_node; gpus <= limits::gpus; gpus *= 2) {
      if (gpus > cluster_.gpus() && any_fitting({}, {&gpus, 1})) {
        return {"gpus",
                fmt::format("{} is too small, but {} GPUs would work", cluster_.name, gpus)};
      }
    }
    if (is_past_limit()) {
      return {"gpus", fmt::format("the search for one that works ended at the limit of {} million "
                                  "layouts; shorten seq_len, shrink the model or remove pins",
                                  most_remedy_layouts / 1'000'000)};
    }
    return {"gpus", "no number of GPUs works; shorten seq_len or shrink the model"};
  }

  const Job& job_;
  const Training& training_;
  const LayoutPins& pins_;
  const Cluster& cluster_;
  const Platform& platform_;
  std::vector<int> counts_;
  mutable std::size_t layouts_tried_ = 0;
};

}  // namespace

Failure explain_no_layout(const Job& job, const Cluster& cluster, const Platform& platform) {
  return Explainer(job, cluster, platform).explain();
}

}  // namespace joulepod
