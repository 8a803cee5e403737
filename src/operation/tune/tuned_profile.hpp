#pragma once

#include "operation/tune/tune.hpp"

namespace joulepod {

/// The name that was asked for, or else one from the command: "tuned-train" for "python train.py".
Result<std::string> tuned_profile_name(const OptionalSetting& asked, const RunCommand& command,
                                       const ProfileBook& book);

/// Saves it in a shared folder if one can be written, else in the user's own. What a profile of
/// that name has for other models of GPU is kept.
Result<SavedProfile> save_tuned_profile(const NodeConfig& config, const std::string& name,
                                        const TuneReport& report, const TunedSetting& setting);

}  // namespace joulepod
