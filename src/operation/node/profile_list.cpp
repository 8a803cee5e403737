#include "operation/node/profile_list.hpp"

namespace joulepod {
namespace {

std::string purpose_of(Profile profile) {
  if (profile == Profile::standard) return "The GPU's baseline";
  const bool is_for_inference = work_of(native_ids_of(profile)) == Work::memory_bound;
  return fmt::format("{} for {}", is_max_q(profile) ? "Work per joule" : "Speed",
                     is_for_inference ? "inference" : "training");
}

}  // namespace

std::vector<ListedProfile> list_profiles(const NodeConfig& config, Hardware* hardware,
                                         const NodeReport& status) {
  std::vector<ListedProfile> profiles;
  const auto& defined = config.profiles.defined();
  profiles.reserve(profile_names.size() + defined.size() + 1);
  for (const auto& [name, profile] : profile_names)
    profiles.push_back({std::string(name), purpose_of(profile)});
  profiles.push_back(
      {std::string(auto_profile_name), "Found for each job, or else max-q-training"});
  for (const DefinedProfile& own : defined)
    profiles.push_back({own.name, printable(own.description)});
  const GpuSet* set = hardware == nullptr ? nullptr : hardware->gpus().value_or(nullptr);
  std::set<std::string> models;
  for (std::size_t i = 0; set != nullptr && i < status.gpus.size(); ++i) {
    Gpu& gpu = *set->gpus[i];
    if (status.gpus[i].error || !models.insert(gpu.identity().name).second) continue;
    const GpuFacts facts{gpu.identity(), gpu.abilities(), status.gpus[i].baseline,
                         [&] { return hardware->model_of(gpu).curve; }};
    for (ListedProfile& profile : profiles)
      profile.made.emplace_back(
          gpu.identity().name,
          resolve_profile(ProfileName::from_text(profile.name), config.profiles, facts));
  }
  return profiles;
}

}  // namespace joulepod
