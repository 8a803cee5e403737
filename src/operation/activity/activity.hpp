#pragma once

#include <array>
#include <cstddef>

#include "base/core/named.hpp"

namespace joulepod {

/// What a GPU that a job holds is doing.
enum class Activity {
  /// It includes pauses that were too short to count as idle or hung.
  working,
  /// A process is loaded, and nothing runs.
  idle,
  /// It has no process.
  empty,
  /// It reads as busy, but moves no data and draws near idle power.
  hung,
  unknown,
};

inline constexpr std::array<Named<Activity>, 5> activity_names{{{"working", Activity::working},
                                                                {"idle", Activity::idle},
                                                                {"empty", Activity::empty},
                                                                {"hung", Activity::hung},
                                                                {"unknown", Activity::unknown}}};
constexpr const auto& names_of(Activity /*value*/) { return activity_names; }

inline constexpr std::array wasteful_activities{Activity::idle, Activity::empty, Activity::hung};

constexpr bool is_waste(Activity activity) {
  return activity != Activity::working && activity != Activity::unknown;
}

/// One value for each activity.
template <class T>
struct ByActivity {
  std::array<T, activity_names.size()> values{};

  T& operator[](Activity activity) { return values[static_cast<std::size_t>(activity)]; }
  const T& operator[](Activity activity) const {
    return values[static_cast<std::size_t>(activity)];
  }
  bool operator==(const ByActivity&) const = default;
};

}  // namespace joulepod
