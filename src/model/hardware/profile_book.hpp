#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/formats/toml.hpp"
#include "model/hardware/native_profile.hpp"
#include "model/hardware/profile_name.hpp"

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
  /// By `tune`, and not in the config.
  bool saved = false;
};

/// A request that carries its own settings, so that a node which lacks the profile can follow it:
/// "350W", "1200MHz", or with a name and models, "llama:350W@h100/600W@b200".
std::string spelled_out(const DefinedProfile& profile);
/// Whether a profile may be called this.
bool is_profile_name(const std::string& name);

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
  [[nodiscard]] Result<ProfileName> canonical(std::string_view request) const;
  /// The config's, and then the saved ones.
  [[nodiscard]] std::vector<DefinedProfile> defined() const;
  [[nodiscard]] const DefinedProfile* find(std::string_view name) const;
  /// The profile of that name, or the one that the request spells out.
  [[nodiscard]] std::optional<DefinedProfile> definition_of(std::string_view request) const;
  /// `read_saved` is called at most once, and only when a name is asked for that is not found
  /// otherwise. Of two profiles with one name, the first holds. A request for one is spelled out.
  void look_for_saved(std::function<std::vector<DefinedProfile>()> read_saved);

 private:
  struct Saved;
  [[nodiscard]] std::span<const DefinedProfile> saved() const;

  std::vector<DefinedProfile> configured_;
  /// Copies of the book, and threads, share one reading.
  std::shared_ptr<Saved> saved_;
};

/// The native ids that a request of built-in and native names stands for. Empty for any other.
std::optional<NativeIds> native_ids_in(std::string_view request);

}  // namespace joulepod
