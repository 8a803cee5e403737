#pragma once

#include <string>

#include "model/hardware/profile.hpp"

namespace joulepod {

/// MAX-Q with a setting that the governor finds for each job.
inline constexpr std::string_view auto_profile_name = "max-q-auto";

/// A profile as it can be asked for, in its one spelling: a built-in one, a site's own, a list of
/// NVIDIA's, or a setting such as "350W". `ProfileBook::canonical` makes it from what users write.
class ProfileName {
 public:
  /// The default profile, which leaves a GPU at its baseline.
  ProfileName() : ProfileName(Profile::standard) {}
  explicit ProfileName(Profile built_in) : text_(name_of(built_in)) {}
  /// For text that is in that spelling already.
  static ProfileName from_text(std::string text) { return ProfileName(std::move(text)); }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_default() const { return text_ == name_of(Profile::standard); }
  [[nodiscard]] bool is_auto() const { return text_ == auto_profile_name; }

  auto operator<=>(const ProfileName&) const = default;

 private:
  explicit ProfileName(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

}  // namespace joulepod
