// Fits the cost of a collective inside an NVLink domain to published nccl-tests results, and scores
// it there and across the network.

#include <cmath>
#include <map>
#include <set>

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"
#include "inputs/workload/run_row.hpp"
#include "inputs/workload/runs_file.hpp"
#include "least_squares.hpp"
#include "model/workload/error_summary.hpp"
#include "refit.hpp"

namespace joulepod {
namespace {

using CollectiveCost = Duration (*)(const Fabric&, Group, Bytes);

constexpr std::array<Named<CollectiveCost>, 4> collective_costs{{{"all_gather", all_gather},
                                                                 {"reduce_scatter", all_gather},
                                                                 {"all_reduce", all_reduce},
                                                                 {"alltoall", all_to_all}}};

struct Timing {
  Cluster cluster;
  CollectiveCost cost = nullptr;
  int ranks = 0;
  Bytes size;
  Duration time;

  [[nodiscard]] bool in_one_domain() const { return ranks <= cluster.system.gpu.nvlink_domain; }
  /// estimated / measured
  [[nodiscard]] double ratio(const FabricConstants& constants) const {
    return cost(fabric_of(cluster, constants), {.ranks = ranks}, size) / time;
  }
};

constexpr Duration microsecond = units::s / 1e6;

Result<std::vector<Timing>> read_timings(const std::string& path) {
  const Table table = TRY(read_runs_table(path));
  const Catalog catalog = TRY(load_catalog());
  RowReader in(table);
  std::vector<Timing> timings;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    in.move_to(row);
    const int ranks = in.count("ranks");
    const auto cost = in.get("collective", one_of(collective_costs));
    const auto size = in.number("size_bytes", number_in(1, 1e12));
    const auto time = in.number("time_us", number_in(0.1, 1e9));
    if (!cost || !size || !time) continue;
    timings.push_back(
        {read_cluster(in, catalog, ranks), *cost, ranks, *size * units::byte, *time * microsecond});
  }
  TRY(in.finish());
  return timings;
}

/// Fits to the timings inside one domain, but for those of one GPU generation.
FabricConstants fit_nvlink(FabricConstants constants, const std::vector<Timing>& timings,
                           std::string_view left_out = "") {
  double share = 0.8;
  double launch_us = 5;
  double hop_us = 1;
  double ramp_us = 10;
  double reduction = 1.2;
  constexpr double slack = 0.05;
  fit({{&share, slack},
       {&launch_us, slack},
       {&hop_us, slack},
       {&ramp_us, slack},
       {&reduction, slack}},
      [&] {
        constants.nvlink_share = share;
        constants.launch_latency = launch_us * microsecond;
        constants.nvlink_latency = hop_us * microsecond;
        constants.ramp = ramp_us * microsecond;
        constants.switch_reduction = reduction;
        std::vector<double> residuals;
        for (const Timing& timing : timings) {
          if (!timing.in_one_domain() || timing.cluster.system.gpu.generation == left_out) continue;
          residuals.push_back(robust(std::log(timing.ratio(constants)), 0.1));
        }
        return residuals;
      });
  return constants;
}

std::string timing_class(const Timing& timing) {
  const double mebibytes = timing.size / units::GiB * 1024;
  return fmt::format("{}, {}", timing.in_one_domain() ? "NVLink" : "Network",
                     mebibytes >= 64 ? "64 MiB and more" : "under 64 MiB");
}

void print_link_errors(const FabricConstants& constants, const std::vector<Timing>& timings) {
  std::map<std::string, FabricConstants> without;
  std::map<std::string, std::vector<double>> errors;
  for (const Timing& timing : timings) {
    const std::string& generation = timing.cluster.system.gpu.generation;
    if (!without.contains(generation))
      without[generation] = fit_nvlink(constants, timings, generation);
    errors[timing_class(timing)].push_back(timing.ratio(without[generation]) - 1);
  }
  Sheet sheet{{"Collectives, each GPU generation held out", "Timings", "Mean", "Median"}, "lrrr"};
  for (const auto& [name, of_class] : errors) {
    const ErrorSummary summary = summarise_errors(of_class).value();
    sheet.rows.push_back({name, std::to_string(summary.count), format_share(summary.mean),
                          format_share(summary.median)});
  }
  fmt::print("{}\n", to_text(sheet));
}

}  // namespace

Result<void> refit_links(const Folders& folders) {
  const std::vector<Timing> timings = TRY(read_timings(folders.data + "/measured/nccl_busbw.csv"));
  const FabricConstants constants = fit_nvlink(TRY(load_fabric_constants()), timings);
  print_link_errors(constants, timings);
  return write_text_file(
      folders.project + "/catalog/fitted/nvlink.toml",
      fmt::format(
          "{}# Fitted to nccl-tests results on A100, H100, H200, B200 and GB200, most of them "
          "from\n"
          "# NVIDIA's aiconfigurator. src/model/pod/collective.hpp explains each.\n\n"
          "nvlink_share = {:.3g}\nlaunch_latency = \"{:.3g}us\"\nnvlink_latency = \"{:.3g}us\"\n"
          "ramp = \"{:.3g}us\"\nswitch_reduction = {:.3g}\n",
          generated_notice, constants.nvlink_share, constants.launch_latency / microsecond,
          constants.nvlink_latency / microsecond, constants.ramp / microsecond,
          constants.switch_reduction));
}

}  // namespace joulepod
