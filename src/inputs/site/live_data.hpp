#pragma once

#include "inputs/site/provider.hpp"

// A provider's data through a cache. What cannot be had now comes from the cache, labelled as
// stale, and failing that from the typical profile.

namespace joulepod {

/// The period that is needed, and the time now.
struct LiveWindow {
  Period period;
  Instant now;
  /// If given, it is set when a provider fails to give all that is asked of it.
  bool* fell_short = nullptr;
};

/// `fallback` fills the rest, if it is on the same basis.
std::optional<Grid> live_grid(const Provider& provider, const LiveWindow& window,
                              std::optional<Grid> fallback, Warnings& warnings);
std::optional<Weather> live_weather(const Provider& provider, const LiveWindow& window,
                                    std::optional<Weather> fallback, Warnings& warnings);

}  // namespace joulepod
