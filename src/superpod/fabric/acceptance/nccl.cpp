#include "model/hardware/catalogued_gpu.hpp"
#include "model/hardware/profile_book.hpp"
#include "superpod/fabric/acceptance/rules.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

/// The catalogue's system with the GPU that nccl-tests names, or else the closest one.
std::optional<SystemSpec> system_with_gpu(const Catalog& catalog, std::string_view device_name) {
  // These boards have no NVSwitch, though their names contain those of boards that do.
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

/// The cluster with healthy links, whatever its file says, so that a benchmark shows their faults.
std::optional<Cluster> tested_cluster(const NcclResult& result, int ranks,
                                      const TestedHardware& hardware) {
  const std::optional<Cluster>& named = hardware.cluster;
  std::optional<SystemSpec> system = system_with_gpu(hardware.catalog, result.gpu);
  if (named && (!system || system->gpu.nvlink == named->system.gpu.nvlink)) {
    system = named->system;
  } else if (system && hardware.link.known()) {
    system->nic = hardware.link.bandwidth();
  }
  if (!system) return std::nullopt;
  Cluster cluster{.system = *system, .oversubscription = named ? named->oversubscription : 1};
  cluster.nodes = cluster.nodes_for(ranks * result.groups);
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

/// If the result cannot be judged, the error's message is the remedy.
Result<Bandwidth> expected_bandwidth(const NcclResult& result, Bytes size,
                                     const TestedHardware& hardware, const AcceptanceRules& rules) {
  if (!result.collective || !result.ranks)
    return failure("Save the whole output, from its first line: the list of devices is needed.");
  const int ranks = *result.ranks;
  if (ranks < 2) return failure("Run it on two GPUs or more.");
  const Bytes least = std::max(rules.nccl_least_size, ranks * rules.nccl_least_size_per_rank);
  if (size < least) return failure("Run it with messages of {} or more (-e).", format(least));
  const auto cluster = tested_cluster(result, ranks, hardware);
  if (!cluster) return failure("Name the hardware with --cluster, such as dgx-h100:32.");
  const int per_node = cluster->system.gpus_per_node;
  const int per_host =
      result.hosts.empty() ? per_node : ranks / static_cast<int>(result.hosts.size());
  const int stride = result.hosts.size() == 1 ? 1 : per_node / std::clamp(per_host, 1, per_node);
  const auto bus =
      expected_bus(*result.collective, fabric_of(*cluster, rules.fabric), {ranks, stride}, size);
  if (!bus) return failure("Run all_reduce_perf, all_gather_perf or alltoall_perf.");
  return ranks == 2 && stride == 1 ? rules.nccl_pair_share * *bus : *bus;
}

std::string nccl_hosts(const std::vector<std::string>& hosts) {
  if (hosts.empty()) return "";
  if (hosts.size() <= 3) return " of " + join(hosts, ", ");
  return fmt::format(" of {} hosts, {} to {}", hosts.size(), hosts.front(), hosts.back());
}

}  // namespace

Verdict judge_nccl(const NcclResult& result, const TestedHardware& hardware,
                   const AcceptanceRules& rules) {
  Verdict verdict{result.where, BenchmarkTool::nccl_tests,
                  std::string(result.collective ? name_in(nccl_collective_names, *result.collective)
                                                : "a collective")};
  if (result.ranks) verdict.test += fmt::format(" on {} GPUs", *result.ranks);
  const std::string subject = "NCCL's " + verdict.test + nccl_hosts(result.hosts);
  verdict.hosts = result.hosts;
  if (result.wrong_values > 0) {
    verdict.record(
        Grade::fail, FindingKind::nccl_wrong_values,
        fmt::format("{} gave {:.0f} wrong values", subject, result.wrong_values),
        "Drain these hosts, and run `dcgmi diag -r 3` on each: a GPU or a link corrupts data.");
  } else if (!result.failure.empty()) {
    verdict.record(
        Grade::fail, FindingKind::nccl_failed, subject + " failed: " + result.failure,
        "Run it again with NCCL_DEBUG=WARN, which names the host and the adapter that fail.");
  }
  if (result.rows.empty()) return verdict;

  const NcclRow row = std::ranges::max(result.rows, {}, &NcclRow::size);
  const Bandwidth measured = std::max(row.bus, row.in_place_bus);
  const Result<Bandwidth> expected = expected_bandwidth(result, row.size, hardware, rules);
  verdict.bandwidth = {measured, expected ? std::optional(*expected) : std::nullopt};
  if (!expected) {
    verdict.record(Grade::not_judged, FindingKind::benchmark_not_judged,
                   subject + " cannot be judged", expected.error().message);
    return verdict;
  }
  verdict.record(
      rules.grade(measured / *expected), FindingKind::nccl_slow,
      fmt::format("{} reaches {} of bus bandwidth, {:.0f}% of the {} expected", subject,
                  format(measured), 100 * (measured / *expected), format(*expected)),
      result.hosts.size() == 1
          ? "Check `nvidia-smi nvlink --status` and that the fabric manager runs on this host."
          : "Mend any faulty link first. Then check that NCCL uses every adapter, with GPUDirect "
            "RDMA (NCCL_DEBUG=INFO), and halve the set of hosts to find a slow one.");
  return verdict;
}

}  // namespace joulepod
