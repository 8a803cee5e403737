#include "operation/ledger/import/gpu_estimate.hpp"

namespace joulepod {
namespace {

/// Assumed: an idle host of a named system draws at least this share of the catalogue's figure.
constexpr double least_host_share = 1 / 3.0;

/// Where the "3g.20gb" of "a100_3g.20gb" starts.
std::size_t mig_profile_at(std::string_view type) {
  const std::size_t g = type.find("g.");
  const bool found = g != std::string::npos && g > 0 && type[g - 1] >= '1' && type[g - 1] <= '7';
  return found ? g - 1 : std::string::npos;
}

GpuEstimate estimate_of(const GpuSpec& gpu, GpuEstimate::Source source, std::optional<Power> host) {
  return {.source = source,
          .model = gpu.name,
          .rating = {.limit = gpu.curve.limit,
                     .idle = gpu.idle_power,
                     .busy = usual_job_power(gpu.curve)},
          .host = host};
}

GpuEstimate whole_board(const Catalog& catalog, const std::string& type, MeteredEntry entry,
                        const SystemSpec* named_system) {
  using Source = GpuEstimate::Source;
  if (entry.card != nullptr) {
    return {.source = Source::gpu_type,
            .model = entry.card->name,
            .rating = model_of(catalog, entry.card->name, {}).rating,
            .host = entry.card->host_power};
  }
  if (entry.gpu == nullptr && !type.empty()) return {.model = type};
  const SystemSpec system = named_system != nullptr
                                ? *named_system
                                : find_named(catalog.systems, assumed_system, "").value();
  const Power host = system.host_power / system.gpus_per_node;
  // A type such as "a100" does not say which of its generation it is, and the system does.
  const bool fits_system = named_system != nullptr &&
                           (entry.gpu == nullptr || entry.gpu->generation == system.gpu.generation);
  if (fits_system) return estimate_of(system.gpu, Source::system, host);
  if (entry.gpu == nullptr) return estimate_of(system.gpu, Source::assumed, host);
  return estimate_of(*entry.gpu, Source::gpu_type,
                     model_of(catalog, entry.gpu->name, {}).host_power.value_or(host));
}

}  // namespace

GpuEstimate estimate_gpu(const Catalog& catalog, const std::string& type,
                         const SystemSpec* system) {
  const std::size_t profile = mig_profile_at(type);
  const std::string board = type.substr(0, profile);
  const MeteredEntry entry = metered_entry(catalog, board);
  // A cluster file's own GPU is not in the catalogue.
  const bool is_systems_own = system != nullptr && fold(board) == fold(system->gpu.name);
  GpuEstimate estimate = is_systems_own ? whole_board(catalog, "", {}, system)
                                        : whole_board(catalog, board, entry, system);
  if (profile != std::string::npos) {
    const double slices = entry.card != nullptr ? entry.card->mig_slices : CardSpec{}.mig_slices;
    estimate.share = std::min((type[profile] - '0') / slices, 1.0);
  }
  return estimate;
}

GpuEstimate mean_estimate(std::span<const GpuEstimate* const> nodes) {
  GpuEstimate mean = *nodes.front();
  if (std::ranges::all_of(nodes, [&](const GpuEstimate* node) { return node == nodes.front(); }))
    return mean;
  Power busy;
  Power host;
  for (const GpuEstimate* node : nodes) {
    if (!node->rating.busy || !node->host) return *node;
    busy += *node->rating.busy;
    host += *node->host;
    mean.rating.limit = std::max(mean.rating.limit, node->rating.limit);
    mean.rating.idle = std::min(mean.rating.idle, node->rating.idle);
  }
  mean.rating.busy = busy / static_cast<double>(nodes.size());
  mean.host = host / static_cast<double>(nodes.size());
  return mean;
}

NodePowerRange node_power_range(const GpuEstimate& estimate, double gpus, int nodes) {
  if (gpus == 0) return {.most = nodes * most_node_power(most_for_unseen_gpus())};
  Power least_for_each = estimate.rating.idle;
  if (estimate.source == GpuEstimate::Source::system)
    least_for_each += least_host_share * estimate.host.value_or(Power{});
  return {.least = gpus * least_for_each,
          .most = nodes * most_node_power(gpus / nodes * most_power(estimate.rating))};
}

}  // namespace joulepod
