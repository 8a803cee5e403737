#include "planning/plan/layouts.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "model/workload/memory.hpp"
#include "model/workload/stages.hpp"
#include "planning/plan/abilities.hpp"

namespace joulepod {
namespace {

/// Unless they are pinned, the search stays where the published runs give the model support.
constexpr int largest_tp = 16;
constexpr int largest_micro_batch = 64;
constexpr int shortest_context_piece = 2048;
constexpr std::size_t usual_divisors = 16;
/// Longer pipelines of uneven stages are tried only in steps, which bounds a wide range's search.
constexpr int longest_odd_pipeline = 16;
constexpr int long_pipeline_step = 8;

/// The embedding, the loss and each prediction head can have a chunk of their own.
int most_chunks(const Training& t) {
  return t.model.layers + 2 + (t.trains_prediction_heads() ? t.model.prediction_heads : 0);
}

bool tp_holds(const Training& t, int tp) { return t.model.splits_into(tp); }
bool cp_holds(const Training& t, int cp) { return cp == 1 || t.seq_len % (2 * cp) == 0; }
bool pp_holds(const Training& t, int pp) { return pp <= t.model.layers; }
bool vp_holds(const Training& t, int vp) { return vp == 1 || 2 * vp <= most_chunks(t); }
bool ep_holds(const Training& t, int ep) { return t.model.experts() % ep == 0; }
bool divides_batch(const Training& t, int n) { return t.global_batch % n == 0; }

std::string tp_rule(const Training& /*t*/) {
  return "divide the heads, the key-value heads and the MLP's width";
}
std::string cp_rule(const Training& t) {
  return fmt::format("divide half of seq_len = {}", t.seq_len);
}
std::string pp_rule(const Training& t) {
  return fmt::format("be at most the {} layers", t.model.layers);
}
std::string vp_rule(const Training& t) {
  return fmt::format("leave pp × vp chunks that the {} layers can fill", t.model.layers);
}
std::string ep_rule(const Training& t) {
  return t.model.is_mixture() ? fmt::format("divide the {} experts", t.model.experts())
                              : "be 1, as the model has no experts";
}
std::string batch_rule(const Training& t) {
  return fmt::format("divide global_batch = {}", t.global_batch);
}

/// The divisors of `n` to try: the pinned one if it is one, and otherwise all up to `most`.
std::vector<int> choices(int n, std::optional<int> pin, int most) {
  if (pin) return n % *pin == 0 ? std::vector{*pin} : std::vector<int>{};
  std::vector<int> divisors;
  divisors.reserve(usual_divisors);
  for (int d = 1; d * d <= n && d <= most; ++d) {
    if (n % d == 0) divisors.push_back(d);
  }
  // Each divisor above the square root is the partner of one below it.
  for (std::size_t i = divisors.size(); i-- > 0;) {
    const int partner = n / divisors[i];
    if (partner != divisors[i] && partner <= most) divisors.push_back(partner);
  }
  return divisors;
}

/// The time to a given loss is a product of two lines in 1 / interval, one rising and one falling,
/// so it is least at an end.
std::vector<int> sync_intervals(const LayoutPins& pins, int dp) {
  // One replica has nothing to sync, so it would dodge the local steps that were asked for.
  if (pins.sync_interval > 1 && dp == 1 && !pins.dp) return {};
  if (pins.sync_interval) return {*pins.sync_interval};
  if (dp == 1 || pins.most_sync_interval == 1) return {1};
  return {1, pins.most_sync_interval};
}

class LayoutEnumerator {
 public:
  using Visit = std::function<void(const Layout&)>;

  LayoutEnumerator(const Training& training, const LayoutPins& pins,
                   const FrameworkAbilities& abilities)
      : training_(training),
        pins_(pins),
        abilities_(abilities),
        // A pattern of layers must be cut by hand for anything but a short last stage.
        cut_by_hand_(abilities.launcher == Launcher::megatron_core &&
                     has_layer_pattern(training.model)),
        recomputes_(recomputes()) {}

  void visit_layouts(int gpus, const Fabric& fabric, const Visit& visit) const {
    visit_splits(gpus, fabric, [&](const Layout& split) { visit_schedules(split, visit); });
  }

  /// Multiplies the choices that do not depend on one another, so it is far quicker than a visit.
  [[nodiscard]] std::size_t count_layouts(int gpus, const Fabric& fabric) const {
    std::size_t count = 0;
    visit_splits(gpus, fabric, [&](const Layout& split) {
      count += pipelines(split).size() * expert_groups(split).size() * shardings(split).size() *
               recomputes_.size();
    });
    return count;
  }

 private:
  /// Visits layouts whose tp, cp, pp, dp and sync_interval alone are set.
  void visit_splits(int gpus, const Fabric& fabric, const Visit& visit) const {
    if (first_unsupported(training_, pins_, abilities_)) return;
    const Model& model = training_.model;
    const int most_tp = std::min({largest_tp, fabric.domain_gpus, model.fewest_kv_heads()});
    const int most_cp = std::max(1, training_.seq_len / shortest_context_piece);
    // To pin an interleaved schedule is to ask for a pipeline.
    const int most_pp = pins_.vp > 1 ? model.layers : up_to(Feature::pp, model.layers);
    for (const int tp : choices(gpus, pins_.tp, up_to(Feature::tp, most_tp))) {
      // Any other size would put some tensor-parallel groups across two nodes.
      const bool aligned = pins_.tp || std::has_single_bit(static_cast<unsigned>(tp));
      if (!aligned || !tp_holds(training_, tp)) continue;
      for (const int cp : choices(gpus / tp, pins_.cp, up_to(Feature::cp, most_cp))) {
        if (!cp_holds(training_, cp)) continue;
        for (const int pp : choices(gpus / tp / cp, pins_.pp, most_pp)) {
          const int dp = gpus / tp / cp / pp;
          if (!divides_batch(training_, dp) || pins_.dp.value_or(dp) != dp || !tries_stages(pp))
            continue;
          for (const int interval : sync_intervals(pins_, dp))
            visit({.tp = tp, .cp = cp, .pp = pp, .dp = dp, .sync_interval = interval});
        }
      }
    }
  }

  [[nodiscard]] int up_to(Feature feature, int most) const {
    return abilities_.offers(feature) ? most : 1;
  }
  [[nodiscard]] bool offers_uneven_chunks() const {
    return abilities_.offers(Feature::uneven_chunks) && !cut_by_hand_;
  }

  [[nodiscard]] bool tries_stages(int pp) const {
    if (pp > 1 && pins_.sharding > Sharding::zero1 &&
        !(pins_.pp || abilities_.offers(Feature::sharded_pipeline))) {
      return false;
    }
    if (pins_.pp) return pp_holds(training_, pp);
    if (training_.model.layers % pp == 0) return true;
    if (pp > longest_odd_pipeline && pp % long_pipeline_step != 0) return false;
    return offers_uneven_chunks() || (abilities_.offers(Feature::short_last_stage) &&
                                      deal_layers(training_, pp).last_layers > 0);
  }

  [[nodiscard]] std::vector<int> chunk_counts(int pp) const {
    const int layers = training_.model.layers;
    const auto can_run = [&](int vp) {
      if (vp == 1) return true;
      // Before 2023, Megatron interleaved only pipelines of more than two stages.
      const int shortest = abilities_.launcher == Launcher::megatron_lm ? 3 : 2;
      return pp >= shortest && vp <= most_chunks(training_) / pp &&
             (layers % (pp * vp) == 0 || abilities_.runs(Feature::uneven_chunks));
    };
    if (pins_.vp) return can_run(*pins_.vp) ? std::vector{*pins_.vp} : std::vector<int>{};
    if (pp == 1 || cut_by_hand_ || !abilities_.offers(Feature::vp)) return {1};

    const int stage = deal_layers(training_, pp).most_layers;
    const bool even = layers % pp == 0;
    if (!even && !offers_uneven_chunks()) return {1};
    std::vector<int> counts = choices(stage, std::nullopt, stage);
    // A prime number of layers would leave no choice between one chunk and one for each layer.
    if (counts.size() == 2 && offers_uneven_chunks()) {
      for (int vp = 2; vp < stage; vp *= 2) counts.push_back(vp);
    }
    std::erase_if(counts, [&](int vp) { return !can_run(vp); });
    return counts;
  }

  [[nodiscard]] std::vector<int> expert_groups(Layout layout) const {
    // With local steps, a replica must hold every expert itself.
    const int ranks = layout.tp * layout.cp * (layout.sync_interval > 1 ? 1 : layout.dp);
    const Model& model = training_.model;
    std::vector<int> groups = choices(model.experts(), pins_.ep, up_to(Feature::ep, ranks));
    std::erase_if(groups, [&](int ep) {
      layout.ep = ep;
      return ranks % (1LL * ep * expert_tensor_parallel(model, layout)) != 0;
    });
    return groups;
  }

  [[nodiscard]] std::vector<Sharding> shardings(const Layout& layout) const {
    if (layout.sync_interval > 1) {
      if (pins_.sharding.value_or(Sharding::none) != Sharding::none) return {};
      return {Sharding::none};
    }
    if (pins_.sharding) return {*pins_.sharding};
    if (layout.dp * layout.cp == 1) return {Sharding::none};
    std::vector<Sharding> kinds{Sharding::none, Sharding::zero1, Sharding::zero2, Sharding::fsdp};
    const bool adapts = training_.task == Task::lora;
    std::erase_if(kinds, [&](Sharding kind) {
      if (!abilities_.offers(feature_of(kind))) return true;
      // Adapters have little state to split, so only splitting the frozen weights helps.
      if (adapts) return kind == Sharding::zero1 || kind == Sharding::zero2;
      // ZeRO-1 moves no more bytes than no sharding.
      return kind == Sharding::none && abilities_.offers(Feature::zero1);
    });
    // The deeper kinds gain nothing in a pipeline, unless nothing else splits the optimiser.
    if (layout.pp > 1 && kinds.size() > 1) {
      const bool unsharded_first = kinds.front() == Sharding::none && !adapts;
      return {unsharded_first ? kinds.back() : kinds.front()};
    }
    return kinds;
  }

  [[nodiscard]] std::vector<Recompute> recomputes() const {
    if (pins_.recompute) return {*pins_.recompute};
    // Flash attention already keeps no scores.
    const bool saves =
        !training_.flash_attention ||
        (selects_cheap_parts(training_) && abilities_.launcher == Launcher::megatron_core);
    if (!saves || !abilities_.offers(Feature::selective)) return {Recompute::none, Recompute::full};
    return {Recompute::none, Recompute::selective, Recompute::full};
  }

  /// The split with each micro_batch and vp that go together.
  [[nodiscard]] std::vector<Layout> pipelines(Layout layout) const {
    const auto vps = chunk_counts(layout.pp);
    const int batch = training_.global_batch;
    const auto micro_batches = choices(batch / layout.dp, pins_.micro_batch, largest_micro_batch);
    std::vector<Layout> found;
    found.reserve(micro_batches.size() * vps.size());
    for (const int micro_batch : micro_batches) {
      layout.micro_batch = micro_batch;
      for (const int vp : vps) {
        // The interleaved schedule sends micro-batches through in rounds of pp.
        if (vp > 1 && layout.micro_batches(batch) % layout.pp != 0) continue;
        layout.vp = vp;
        found.push_back(layout);
      }
    }
    return found;
  }

  void visit_schedules(const Layout& split, const Visit& visit) const {
    const auto eps = expert_groups(split);
    const auto sharded = shardings(split);
    for (Layout& layout : pipelines(split)) {
      for (const int ep : eps) {
        layout.ep = ep;
        for (const Sharding sharding : sharded) {
          layout.sharding = sharding;
          for (const Recompute recompute : recomputes_) {
            layout.recompute = recompute;
            visit(layout);
          }
        }
      }
    }
  }

  const Training& training_;
  const LayoutPins& pins_;
  const FrameworkAbilities& abilities_;
  bool cut_by_hand_;
  std::vector<Recompute> recomputes_;
};

}  // namespace

std::span<const LayoutRule> layout_rules() {
  static constexpr std::array<LayoutRule, 7> rules{{
      {"tp", &LayoutPins::tp, &Layout::tp, tp_holds, tp_rule},
      {"cp", &LayoutPins::cp, &Layout::cp, cp_holds, cp_rule},
      {"pp", &LayoutPins::pp, &Layout::pp, pp_holds, pp_rule},
      {"vp", &LayoutPins::vp, &Layout::vp, vp_holds, vp_rule},
      {"dp", &LayoutPins::dp, &Layout::dp, divides_batch, batch_rule},
      {"ep", &LayoutPins::ep, &Layout::ep, ep_holds, ep_rule},
      {"micro_batch", &LayoutPins::micro_batch, &Layout::micro_batch, divides_batch, batch_rule},
  }};
  return rules;
}

bool has_layer_pattern(const Model& model) { return model.decoder.cost().scan_width > 0; }

void for_each_layout(const Training& training, const LayoutPins& pins, int gpus,
                     const Platform& platform, const std::function<void(const Layout&)>& visit) {
  LayoutEnumerator(training, pins, abilities_of(platform.framework.name))
      .visit_layouts(gpus, platform.fabric, visit);
}

std::size_t count_layouts(const Training& training, const LayoutPins& pins, int gpus,
                          const Platform& platform) {
  return LayoutEnumerator(training, pins, abilities_of(platform.framework.name))
      .count_layouts(gpus, platform.fabric);
}

std::optional<Layout> leanest_layout(const Training& training, const LayoutPins& pins,
                                     const std::vector<int>& counts, const Platform& platform) {
  std::optional<Layout> leanest;
  Bytes least;
  for (const int gpus : counts) {
    for_each_layout(training, pins, gpus, platform, [&](const Layout& layout) {
      const Bytes needed = memory_use(training, layout, platform).total();
      if (leanest && needed >= least) return;
      leanest = layout;
      least = needed;
    });
  }
  return leanest;
}

std::vector<int> gpu_counts(GpuRange range, const Cluster& cluster) {
  const int per_node = cluster.system.gpus_per_node;
  std::vector<int> counts;
  for (int gpus = range.least; gpus <= std::min(range.most, cluster.gpus()); ++gpus) {
    const bool asked_exactly = range.least == range.most && gpus % cluster.nodes_for(gpus) == 0;
    if (asked_exactly || gpus % per_node == 0 || per_node % gpus == 0) counts.push_back(gpus);
  }
  return counts;
}

}  // namespace joulepod
