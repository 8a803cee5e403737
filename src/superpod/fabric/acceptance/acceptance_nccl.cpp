#include "model/hardware/catalogued_gpu.hpp"
#include "model/hardware/profile_book.hpp"
#include "superpod/fabric/acceptance/acceptance_rules.hpp"
#include "superpod/fabric/rate_text.hpp"

namespace joulepod {
namespace {

/// The system that the catalogue builds from the GPU that the run names, or from its generation.
std::optional<SystemSpec> system_with_gpu(const Catalog& catalog, std::string_view device_name) {
  // These boards have no NVSwitch, though their names hold those of boards that do.
  if (names_model(device_name, "PCIe") || names_model(device_name, "NVL")) return std::nullopt;
  const GpuSpec* gpu = catalogued_gpu(catalog, device_name);
  if (gpu == nullptr) return std::nullopt;
  SystemSpec system = *std::ranges::max_element(catalog.systems, {}, [&](const SystemSpec& each) {
    return std::tuple(each.gpu.name == gpu->name, each.gpu.nvlink_domain == gpu->nvlink_domain,
                      each.gpu.generation == gpu->generation);
  });
  system.gpu = *gpu;
  return system;
}

/// Healthy links, whatever the cluster file says of them: a benchmark should show their faults.
std::optional<Cluster> cluster_of_run(const NcclRun& run, int ranks,
                                      const TestedHardware& hardware) {
  const std::optional<Cluster>& named = hardware.cluster;
  std::optional<SystemSpec> system = system_with_gpu(hardware.catalog, run.gpu);
  if (named && (!system || system->gpu.nvlink == named->system.gpu.nvlink)) {
    system = named->system;
  } else if (system && hardware.link.known()) {
    system->nic = hardware.link.bandwidth();
  }
  if (!system) return std::nullopt;
  Cluster cluster{.system = *system, .oversubscription = named ? named->oversubscription : 1};
  cluster.nodes = cluster.nodes_for(ranks * run.groups);
  return cluster;
}

/// Bus bandwidth is defined so that it is the rate of the slowest link (nccl-tests,
/// PERFORMANCE.md).
std::optional<Bandwidth> expected_bus(NcclCollective collective, const Fabric& fabric, Group group,
                                      Bytes size) {
  const Bytes moved = size * (1 - 1.0 / group.ranks);
  switch (collective) {
    case NcclCollective::all_reduce:
      return 2 * moved / all_reduce(fabric, group, size);
    case NcclCollective::all_gather:
    case NcclCollective::reduce_scatter:
    case NcclCollective::broadcast:
    case NcclCollective::reduce:
      return moved / all_gather(fabric, group, size);
    case NcclCollective::all_to_all:
      return moved / all_to_all(fabric, group, size);
    case NcclCollective::send_receive:
      return size / send_to_next(fabric, group, size);
    default:
      return std::nullopt;
  }
}

/// Fails with what to do, where the run cannot be judged.
Result<Bandwidth> expected_of_run(const NcclRun& run, Bytes size, const TestedHardware& hardware,
                                  const AcceptanceRules& rules) {
  if (!run.collective || !run.ranks)
    return failure("Save the whole output, from its first line: the list of devices is needed.");
  const int ranks = *run.ranks;
  if (ranks < 2) return failure("Run it on two GPUs or more.");
  const Bytes least = std::max(rules.nccl_least_size, ranks * rules.nccl_least_size_per_rank);
  if (size < least) return failure("Run it with messages of {} or more (-e).", format(least));
  const auto cluster = cluster_of_run(run, ranks, hardware);
  if (!cluster) return failure("Name the hardware with --cluster, such as dgx-h100:32.");
  const int per_node = cluster->system.gpus_per_node;
  const int per_host = run.hosts.empty() ? per_node : ranks / static_cast<int>(run.hosts.size());
  const int stride = run.hosts.size() == 1 ? 1 : per_node / std::clamp(per_host, 1, per_node);
  const auto bus =
      expected_bus(*run.collective, fabric_of(*cluster, rules.fabric), {ranks, stride}, size);
  if (!bus) return failure("Run all_reduce_perf, all_gather_perf or alltoall_perf.");
  return ranks == 2 && stride == 1 ? rules.nccl_pair_share * *bus : *bus;
}

std::string nccl_hosts(const std::vector<std::string>& hosts) {
  if (hosts.empty()) return "";
  if (hosts.size() <= 3) return " of " + join(hosts, ", ");
  return fmt::format(" of {} hosts, {} to {}", hosts.size(), hosts.front(), hosts.back());
}

}  // namespace

Verdict judge_nccl(const NcclRun& run, const TestedHardware& hardware, const AcceptanceRules& rules,
                   Findings& findings) {
  Verdict verdict{run.where, "nccl-tests",
                  std::string(run.collective ? name_in(nccl_collective_names, *run.collective)
                                             : "a collective")};
  if (run.ranks) verdict.test += fmt::format(" on {} GPUs", *run.ranks);
  const std::string subject = "NCCL's " + verdict.test + nccl_hosts(run.hosts);
  const auto record = [&](Grade grade, std::string kind, const std::string& what,
                          std::string action) {
    Finding finding{
        .kind = std::move(kind), .message = subject + ' ' + what, .action = std::move(action)};
    for (const std::string& host : run.hosts) finding.places.push_back({host});
    record_grade(grade, verdict, std::move(finding), findings);
  };
  if (run.wrong_values > 0) {
    record(Grade::fail, "nccl_wrong_values",
           fmt::format("gave {:.0f} wrong values", run.wrong_values),
           "Drain these hosts, and run `dcgmi diag -r 3` on each: a GPU or a link corrupts data.");
  } else if (!run.failure.empty()) {
    record(Grade::fail, "nccl_failed", "failed: " + run.failure,
           "Run it again with NCCL_DEBUG=WARN, which names the host and the adapter that fail.");
  }
  if (run.rows.empty()) return verdict;

  const NcclRow row = std::ranges::max(run.rows, {}, &NcclRow::size);
  const Bandwidth measured = std::max(row.bus, row.in_place_bus);
  const Result<Bandwidth> expected = expected_of_run(run, row.size, hardware, rules);
  verdict.bandwidth = {measured, expected ? std::optional(*expected) : std::nullopt};
  if (!expected) {
    record(Grade::not_judged, "benchmark_not_judged", "cannot be judged", expected.error().message);
    return verdict;
  }
  record(
      rules.grade(measured / *expected), "nccl_slow",
      fmt::format("reaches {} of bus bandwidth, {:.0f}% of the {} expected", format(measured),
                  100 * (measured / *expected), format(*expected)),
      run.hosts.size() == 1
          ? "Check `nvidia-smi nvlink --status` and that the fabric manager runs on this host."
          : "Mend any faulty link first. Then check that NCCL uses every adapter, with GPUDirect "
            "RDMA (NCCL_DEBUG=INFO), and halve the set of hosts to find a slow one.");
  return verdict;
}

}  // namespace joulepod
