#include "model/hardware/native_profile.hpp"

#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr int max_p = 0;
constexpr int max_q = 1;
constexpr int memory_bound = 3;
constexpr int llm_inference = 6;
constexpr int llm_training = 7;
constexpr int highest_id = 254;

/// nvmlPowerProfileType_t, in order.
constexpr std::array<Named<int>, 15> native_id_names{{{"max_p", max_p},
                                                      {"max_q", max_q},
                                                      {"compute", 2},
                                                      {"memory_bound", memory_bound},
                                                      {"network", 4},
                                                      {"balanced", 5},
                                                      {"llm_inference", llm_inference},
                                                      {"llm_training", llm_training},
                                                      {"rbm", 8},
                                                      {"dcpcie", 9},
                                                      {"hmma_sparse", 10},
                                                      {"hmma_dense", 11},
                                                      {"sync_balanced", 12},
                                                      {"hpc", 13},
                                                      {"mig", 14}}};

}  // namespace

Result<int> parse_native_id(std::string_view text) {
  if (to_number(text)) return integer_in(0, highest_id)(text);
  return parse_named(native_id_names, text, "profile");
}

std::optional<int> native_id_named(std::string_view text) {
  if (!to_number(text)) return value_named(native_id_names, text);
  const auto id = parse_native_id(text);
  return id ? std::optional(*id) : std::nullopt;
}

std::string native_names(const NativeIds& ids) {
  std::vector<std::string> names;
  for (const int id : ids) {
    names.push_back(id >= 0 && id < std::ssize(native_id_names)
                        ? std::string(native_id_names[id].name)
                        : std::to_string(id));
  }
  return join(names, "+");
}

NativeIds native_ids_of(Profile profile) {
  switch (profile) {
    case Profile::max_p_training:
      return {max_p, llm_training};
    case Profile::max_p_inference:
      return {max_p, llm_inference};
    case Profile::max_q_training:
      return {max_q, llm_training};
    case Profile::max_q_inference:
      return {max_q, llm_inference};
    case Profile::standard:
      break;
  }
  return {};
}

Work work_of(const NativeIds& ids) {
  // As on a B200, training beats inference.
  if (ids.contains(llm_training)) return Work::compute_bound;
  const bool inference = ids.contains(llm_inference) || ids.contains(memory_bound);
  return inference ? Work::memory_bound : Work::compute_bound;
}

Profile emulation_of(const NativeIds& ids) {
  const bool inference = work_of(ids) == Work::memory_bound;
  // As on a B200, Max-P beats Max-Q.
  if (ids.contains(max_p)) return inference ? Profile::max_p_inference : Profile::max_p_training;
  if (ids.contains(max_q)) return inference ? Profile::max_q_inference : Profile::max_q_training;
  return Profile::standard;
}

Arbitrated arbitrate_native(const NativeIds& asked, std::vector<NativeProfile> offered) {
  Arbitrated result;
  for (const int id : asked) {
    if (std::ranges::count(offered, id, &NativeProfile::id) == 0) {
      result.reasons.push_back("this GPU does not offer " + native_names({id}));
    }
  }
  std::erase_if(offered, [&](const NativeProfile& each) { return !asked.contains(each.id); });
  std::ranges::stable_sort(offered, {}, &NativeProfile::priority);
  for (const NativeProfile& each : offered) {
    const auto rival = std::ranges::find_if(offered, [&](const NativeProfile& other) {
      return result.kept.contains(other.id) &&
             (other.conflicts.contains(each.id) || each.conflicts.contains(other.id));
    });
    if (rival == offered.end()) {
      result.kept.insert(each.id);
    } else {
      result.reasons.push_back(fmt::format("{} conflicts with {}, which has priority",
                                           native_names({each.id}), native_names({rival->id})));
    }
  }
  return result;
}

}  // namespace joulepod
