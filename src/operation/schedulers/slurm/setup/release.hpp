#pragma once

#include <compare>
#include <optional>
#include <string>

namespace joulepod {

/// A major release of Slurm, such as 24.11.
struct SlurmRelease {
  int year = 0;
  int month = 0;

  std::strong_ordering operator<=>(const SlurmRelease&) const = default;
};

/// From here on, configless mode sends nodes a hook that has a plain relative name.
inline constexpr SlurmRelease first_to_send_hooks{.year = 23, .month = 11};
/// From here on, every Prolog and Epilog line runs. Before, only the last does.
inline constexpr SlurmRelease first_with_several_hooks{.year = 24, .month = 5};

/// That of this host's Slurm programs. Empty if none of them answers.
std::optional<SlurmRelease> installed_slurm_release(const std::string& slurm_conf);

}  // namespace joulepod
