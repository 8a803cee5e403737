#pragma once

#include <string>

#include "base/core/result.hpp"

// Each step reads published data, writes files of catalog/, and prints how well they fit.
namespace joulepod {

struct Folders {
  /// The published data.
  std::string data;
  /// The project's root.
  std::string project;
};

Result<void> refit_curves(const Folders& folders);
Result<void> refit_links(const Folders& folders);
Result<void> refit_training(const Folders& folders);
Result<void> refit_serving(const Folders& folders);
Result<void> refit_typical_profiles(const Folders& folders);

inline constexpr std::string_view generated_notice =
    "# Written by scripts/refit. Change tools/ and run it again, rather than edit this file.\n";

}  // namespace joulepod
