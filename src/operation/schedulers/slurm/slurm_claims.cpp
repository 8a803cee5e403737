#include "operation/schedulers/slurm/slurm_claims.hpp"

#include "base/formats/host_list.hpp"
#include "inputs/slurm_conf/conf_file.hpp"
#include "operation/schedulers/slurm/gres.hpp"

namespace joulepod {
namespace {

Result<GresDevices> gres_devices(const HookEnvironment& hook, const SlurmConfig& slurm,
                                 const std::string& node) {
  if (slurm.gres_conf) return read_gres(*slurm.gres_conf, node);
  const std::string slurm_conf =
      hook.slurm_conf.empty() ? find_slurm_conf().value_or("") : hook.slurm_conf;
  const std::string path = path_beside(slurm_conf, "gres.conf");
  return !slurm_conf.empty() && file_exists(path) ? read_gres(path, node) : GresDevices{};
}

Result<Claim> one_claim_named(const GpuSet& gpus, std::string_view name) {
  return TRY(claims_named(gpus, name)).front();
}

/// Whether a board's place in the list is its index in NVML.
bool has_no_gaps(const GpuSet& gpus) {
  return gpus.unreachable.empty() &&
         (gpus.gpus.empty() || gpus.gpus.back()->identity().index + 1 == std::ssize(gpus.gpus));
}

/// Each slice, and each board with none.
std::vector<Claim> visible_devices(const GpuSet& gpus) {
  std::vector<Claim> devices;
  for (const auto& gpu : gpus.gpus) {
    const std::vector<MigSlice> slices = gpu->slices();
    if (slices.empty()) devices.push_back({gpu->identity().uuid});
    for (const MigSlice& slice : slices) devices.push_back(claim_of_slice(*gpu, slice));
  }
  return devices;
}

/// What AutoDetect=nvml finds where gres.conf lists no file.
Result<Claim> claim_of_detected(const GpuSet& gpus, bool slices_come_last, int index) {
  std::vector<Claim> devices = visible_devices(gpus);
  if (slices_come_last) {
    std::stable_partition(devices.begin(), devices.end(),
                          [](const Claim& device) { return device.slice.empty(); });
  }
  if (index < std::ssize(devices)) return devices[index];
  return failure("Slurm gave GPU {}, but NVML finds only {}", index, devices.size());
}

Result<Claim> claim_of_listed(const GpuSet& gpus, const GresDevices& gres, int index) {
  if (index >= std::ssize(gres.minors)) {
    return failure("Slurm gave GPU {}, but gres.conf lists only {}", index, gres.minors.size());
  }
  int passed = 0;
  for (const auto& gpu : gpus.gpus) {
    const auto listed = std::ranges::count(gres.minors, gpu->identity().minor.value_or(-1));
    passed += static_cast<int>(listed);
    const bool found = gres.order == GresOrder::nvml && has_no_gaps(gpus)
                           ? passed > index
                           : gpu->identity().minor == gres.minors[index];
    if (!found) continue;
    // A board that is listed several times is cut into slices.
    if (listed == 1) return Claim{gpu->identity().uuid};
    const std::vector<MigSlice> slices = gpu->slices();
    const auto place =
        std::count(gres.minors.begin(), gres.minors.begin() + index, gres.minors[index]);
    if (std::ssize(slices) == listed && place < listed) return claim_of_slice(*gpu, slices[place]);
    return Claim{gpu->identity().uuid, std::to_string(index), 1 / static_cast<double>(listed)};
  }
  return failure("NVML has no /dev/nvidia{}, which gres.conf lists", gres.minors[index]);
}

void sort_by_minor(const GpuSet& gpus, GresDevices& gres) {
  if (gres.minors.empty() && has_no_gaps(gpus)) {
    gres.minors.reserve(gpus.gpus.size());
    for (const auto& gpu : gpus.gpus)
      gres.minors.push_back(gpu->identity().minor.value_or(gpu->identity().index));
  }
  std::ranges::sort(gres.minors);
}

Result<Claim> claim_of_gres_index(const GpuSet& gpus, const GresDevices& gres,
                                  const HookEnvironment& hook, int index) {
  if (!gres.minors.empty()) return claim_of_listed(gpus, gres, index);
  if (gres.order == GresOrder::nvml && has_no_gaps(gpus))
    return claim_of_detected(gpus, hook.slices_come_last, index);
  return one_claim_named(gpus, std::to_string(index));
}

/// Under PrologFlags=RunInJob the hook is in the job's cgroup. Slurm's indices then count boards
/// that NVML hides, but what it shows is the job's own. These are the devices behind `indices`,
/// beside those that were `named` by UUID. Empty where NVML shows more devices than the job has.
std::optional<std::vector<Claim>> devices_in_cgroup(const GpuSet& gpus,
                                                    const std::vector<Claim>& named,
                                                    std::size_t indices) {
  std::vector<Claim> devices = visible_devices(gpus);
  std::erase_if(devices, [&](const Claim& device) {
    return std::ranges::count(named, device.gpu, &Claim::gpu) > 0;
  });
  return devices.size() <= indices ? std::optional(devices) : std::nullopt;
}

}  // namespace

Result<SlurmClaims> slurm_claims(const GpuSet& gpus, const HookEnvironment& hook,
                                 const SlurmConfig& slurm, const std::string& node) {
  SlurmClaims found{.shared = hook.shares_gpus};
  const auto add = [&](const Result<Claim>& claim) {
    if (claim) {
      found.claims.push_back(*claim);
    } else {
      found.failures.push_back(claim.error().message);
    }
  };
  std::vector<int> indices;
  for (const std::string_view item : split(hook.gpus, ',')) {
    if (item.empty()) continue;
    if (is_digit(item.front())) {
      std::ranges::copy(TRY(expand_numbers(item)), std::back_inserter(indices));
    } else {
      add(one_claim_named(gpus, item));
    }
  }
  if (indices.empty()) return found;

  GresDevices gres = TRY(gres_devices(hook, slurm, node));
  if (gres.has_shards) found.shared = true;
  // A minor number is the same in any cgroup.
  const bool minors_decide = !gres.minors.empty() && gres.order != GresOrder::nvml;
  const auto own = gpus.partial && !minors_decide
                       ? devices_in_cgroup(gpus, found.claims, indices.size())
                       : std::nullopt;
  if (own) {
    std::ranges::copy(*own, std::back_inserter(found.claims));
    if (own->size() < indices.size())
      add(failure("Slurm gave {} GPUs, but NVML reaches only {}", indices.size(), own->size()));
    return found;
  }
  if (gres.order == GresOrder::by_minor) sort_by_minor(gpus, gres);
  for (const int index : indices) add(claim_of_gres_index(gpus, gres, hook, index));
  return found;
}

}  // namespace joulepod
