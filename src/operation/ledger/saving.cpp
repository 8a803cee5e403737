#include "operation/ledger/saving.hpp"

#include <algorithm>

namespace joulepod {

void StaySaving::add(const SavingPart& part) {
  // A job can change its profile without end, and its record must not grow with that.
  constexpr std::size_t most_named_parts = 12;
  const auto same = std::ranges::find_if(parts, [&](const SavingPart& each) {
    return each.lever == part.lever && each.basis == part.basis &&
           (each.profile == part.profile || parts.size() >= most_named_parts);
  });
  if (same == parts.end()) return parts.push_back(part);
  same->time += part.time;
  same->used += part.used;
  same->saved += part.saved;
  same->lost += part.lost;
}

}  // namespace joulepod
