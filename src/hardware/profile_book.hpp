#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/toml.hpp"
#include "hardware/native_profile.hpp"

namespace joulepod {

/// How an administrator's profile is made on one model of GPU.
struct Recipe {
  /// A part of the device's name, such as "H100". Empty for any GPU.
  std::string model;
  NativeIds native;
  std::optional<Power> cap;
  /// A cap as a share of the GPU's default limit.
  std::optional<double> cap_share;
  std::optional<Frequency> clock;
  /// Lets the cap or the clock exceed the baseline.
  bool above_baseline = false;
};

struct DefinedProfile {
  std::string name;
  std::string description;
  std::vector<Recipe> recipes;
};

/// Whether `model`'s words stand together in the device's name: "B200" is not in "NVIDIA GB200".
bool names_model(std::string_view device_name, std::string_view model);

/// Of entries with a `model`, the one that names the device most closely. Null if none names it.
template <class Entry>
const Entry* closest_to_device(const std::vector<Entry>& entries, std::string_view device_name) {
  const Entry* closest = nullptr;
  for (const Entry& entry : entries) {
    if (!names_model(device_name, entry.model)) continue;
    if (closest == nullptr || entry.model.size() > closest->model.size()) closest = &entry;
  }
  return closest;
}

/// Every name that a profile can be asked for by: built in, native, or defined in the config.
class ProfileBook {
 public:
  /// Reads the config's [profile.NAME] tables. Mistakes are reported by the file's `finish`.
  static ProfileBook read(const TomlTable& config);

  /// The one spelling of a request: "MAX_Q, 7" is "max-q-training". Parts of a list are set apart
  /// by commas, plus signs or line ends.
  [[nodiscard]] Result<std::string> canonical(std::string_view request) const;
  [[nodiscard]] const std::vector<DefinedProfile>& defined() const { return defined_; }
  [[nodiscard]] const DefinedProfile* find(std::string_view name) const;

 private:
  std::vector<DefinedProfile> defined_;
};

/// The native ids that a request of built-in and native names stands for.
Result<NativeIds> native_ids_in(std::string_view request);

}  // namespace joulepod
