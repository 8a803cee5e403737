#include "operation/ledger/site_meter.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace joulepod {
namespace {

/// What some readings have within the time of a stored one.
struct MeterOverlap {
  std::int64_t covered_ms = 0;
  std::int64_t mj = 0;
  std::int64_t longest_ms = 0;
};

MeterOverlap overlap_with(const MeterRow& stored, const MeterRows& given) {
  MeterOverlap overlap;
  for (auto each = std::ranges::upper_bound(given, stored.start_ms, {}, &MeterRow::end_ms);
       each != given.end() && each->start_ms < stored.end_ms; ++each) {
    const MeterRow part = each->part(stored.start_ms, stored.end_ms);
    overlap.covered_ms += part.length_ms();
    overlap.mj += part.mj;
    overlap.longest_ms = std::max(overlap.longest_ms, each->length_ms());
  }
  return overlap;
}

/// A long reading stays whole, so that its length says how coarse it is.
void add_to_buckets(const MeterRow& reading, bool is_long, MeterRows& buckets) {
  if (is_long) return buckets.push_back(reading);
  for (std::int64_t from_ms = reading.start_ms; from_ms < reading.end_ms;) {
    const std::int64_t bucket_ms = from_ms / meter_bucket_ms * meter_bucket_ms;
    const MeterRow part = reading.part(from_ms, bucket_ms + meter_bucket_ms);
    const bool continues = !buckets.empty() && buckets.back().end_ms == from_ms &&
                           buckets.back().start_ms >= bucket_ms;
    if (continues) {
      buckets.back().end_ms = part.end_ms;
      buckets.back().mj += part.mj;
    } else {
      buckets.push_back(part);
    }
    from_ms = part.end_ms;
  }
}

/// The parts of `given` that no reading of `kept` covers, in buckets.
MeterRows buckets_around(const MeterRows& kept, const MeterRows& given) {
  MeterRows buckets;
  auto next = kept.begin();
  for (const MeterRow& reading : given) {
    for (std::int64_t from_ms = reading.start_ms; from_ms < reading.end_ms;) {
      while (next != kept.end() && next->end_ms <= from_ms) ++next;
      if (next != kept.end() && next->start_ms <= from_ms) {
        from_ms = next->end_ms;
        continue;
      }
      const MeterRow free = reading.part(from_ms, next == kept.end() ? INT64_MAX : next->start_ms);
      add_to_buckets(free, reading.length_ms() > meter_bucket_ms, buckets);
      from_ms = free.end_ms;
    }
  }
  return buckets;
}

}  // namespace

MeterRow MeterRow::part(std::int64_t from_ms, std::int64_t to_ms) const {
  const auto energy_before = [this](std::int64_t t_ms) -> std::int64_t {
    if (t_ms == end_ms) return mj;
    return std::llround(static_cast<double>(mj) * static_cast<double>(t_ms - start_ms) /
                        static_cast<double>(length_ms()));
  };
  const std::int64_t first_ms = std::clamp(from_ms, start_ms, end_ms);
  const std::int64_t last_ms = std::clamp(to_ms, first_ms, end_ms);
  return {.start_ms = first_ms,
          .end_ms = last_ms,
          .mj = energy_before(last_ms) - energy_before(first_ms)};
}

MeterChange& MeterChange::operator+=(const MeterChange& other) {
  energy += other.energy;
  added += other.added;
  known += other.known;
  replaced += other.replaced;
  old_energy += other.old_energy;
  new_energy += other.new_energy;
  removed += other.removed;
  return *this;
}

MeterMerge merge_meter_readings(const MeterRows& stored, const std::vector<bool>& moved,
                                const MeterRows& given) {
  // Two exports of the same readings can differ by rounding.
  constexpr std::int64_t rounding_mj = 1000;
  MeterMerge merge;
  MeterChange& change = merge.change;
  MeterRows kept;
  std::int64_t known_ms = 0;
  std::int64_t replaced_ms = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const MeterRow& old = stored[i];
    const MeterOverlap overlap = overlap_with(old, given);
    const bool can_replace = overlap.covered_ms == old.length_ms() &&
                             overlap.longest_ms <= std::max(old.length_ms(), meter_bucket_ms);
    const bool is_finer = old.length_ms() > std::max(overlap.longest_ms, meter_bucket_ms);
    const bool differs = moved[i] || is_finer || std::abs(overlap.mj - old.mj) > rounding_mj;
    if (can_replace && differs) {
      merge.removed.push_back(i);
      replaced_ms += old.length_ms();
      change.old_energy += from_mj(old.mj);
      change.new_energy += from_mj(overlap.mj);
    } else {
      kept.push_back(old);
      known_ms += overlap.covered_ms;
    }
  }
  merge.added = buckets_around(kept, given);

  std::int64_t given_ms = 0;
  for (const MeterRow& reading : given) {
    given_ms += reading.length_ms();
    change.energy += from_mj(reading.mj);
  }
  change.added = from_ms(given_ms - known_ms - replaced_ms);
  change.known = from_ms(known_ms);
  change.replaced = from_ms(replaced_ms);
  return merge;
}

}  // namespace joulepod
