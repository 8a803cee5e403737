#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/hardware/profile.hpp"

// NVIDIA's workload power profiles, by their NVML ids.

namespace joulepod {

using NativeIds = std::set<int>;

/// One that a device offers.
struct NativeProfile {
  int id = 0;
  /// The smaller number wins.
  int priority = 0;
  NativeIds conflicts;
};

/// A name such as max_q or llm_training, or a number.
Result<int> parse_native_id(std::string_view text);
std::optional<int> native_id_named(std::string_view text);
/// "max_q+llm_training"
std::string native_names(const NativeIds& ids);
/// The pair that NVIDIA advertises under the profile's name.
NativeIds native_ids_of(Profile profile);
/// The kind of work that these are meant for. Without a sign of inference, the kind that a cap
/// slows most.
Work work_of(const NativeIds& ids);
/// The built-in profile that stands in for these on a GPU without them.
Profile emulation_of(const NativeIds& ids);

struct Arbitrated {
  NativeIds kept;
  /// Why each of the others is left out.
  std::vector<std::string> reasons;
};

/// Takes the ids by rising priority number, and drops each that conflicts with one already kept.
Arbitrated arbitrate_native(const NativeIds& asked, std::vector<NativeProfile> offered);

}  // namespace joulepod
