#pragma once

#include <functional>
#include <vector>

#include "model/workload/job.hpp"
#include "model/workload/platform.hpp"

namespace joulepod {

/// Visits every layout of `gpus` GPUs that keeps the pins and that Megatron would accept, whether
/// or not it fits in memory.
void for_each_layout(const Training& training, const LayoutPins& pins, int gpus,
                     const Fabric& fabric, const std::function<void(const Layout&)>& visit);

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

/// The layers of a pipeline stage. Where they do not divide evenly, Megatron can count the
/// embedding and the loss as one layer each. Empty if neither way works.
std::optional<int> stage_layers(const Model& model, int pp);

}  // namespace joulepod
