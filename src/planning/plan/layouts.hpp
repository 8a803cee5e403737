#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/workload/job.hpp"
#include "model/workload/platform.hpp"

namespace joulepod {

/// Visits the layouts of `gpus` GPUs that keep the pins and that the platform's framework can run,
/// whether or not they fit in memory.
void for_each_layout(const Training& training, const LayoutPins& pins, int gpus,
                     const Platform& platform, const std::function<void(const Layout&)>& visit);

/// How many layouts `for_each_layout` would visit.
std::size_t count_layouts(const Training& training, const LayoutPins& pins, int gpus,
                          const Platform& platform);

/// Of those layouts on any of `counts` GPUs, the one that needs the least memory.
std::optional<Layout> leanest_layout(const Training& training, const LayoutPins& pins,
                                     const std::vector<int>& counts, const Platform& platform);

/// The counts in the range that a job can be given: whole nodes, or a half or quarter of one.
std::vector<int> gpu_counts(GpuRange range, const Cluster& cluster);

/// One number of a layout, and what the model alone asks of it.
struct LayoutRule {
  std::string_view key;
  std::optional<int> LayoutPins::*pin;
  int Layout::*value;
  bool (*holds)(const Training&, int);
  std::string (*describe)(const Training&);
};

std::span<const LayoutRule> layout_rules();

/// Whether Megatron builds the model from a pattern of layers, as it does those with Mamba blocks.
bool has_layer_pattern(const Model& model);

}  // namespace joulepod
