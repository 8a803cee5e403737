#include "operation/ledger/import/pod_stays.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "operation/ledger/import/sampled_power.hpp"

namespace joulepod {
namespace {

/// By job id.
using BoardShares = std::map<std::string, double>;

/// Pods that have one slice, or one whole board, at the same time have equal parts of it.
std::map<Instant, BoardShares> shares_by_time(const std::vector<GpuSeries::Pod>& pods) {
  std::map<std::pair<Instant, std::string>, BoardShares> by_slice;
  for (const GpuSeries::Pod& pod : pods) {
    for (const Instant time : pod.times) by_slice[{time, pod.slice}][pod.job_id] = pod.slice_size;
  }
  std::map<Instant, BoardShares> by_time;
  for (const auto& [when, holders] : by_slice) {
    for (const auto& [job_id, size] : holders)
      by_time[when.first][job_id] += size / static_cast<double>(holders.size());
  }
  return by_time;
}

std::vector<GpuSeries::Point> distinct_sample_times(const GpuSeries& series) {
  std::set<Instant> times;
  for (const GpuSeries::Point& point : series.power) times.insert(point.time);
  for (const GpuSeries::Point& point : series.counter) times.insert(point.time);
  std::vector<GpuSeries::Point> points;
  points.reserve(times.size());
  for (const Instant time : times) points.push_back({.time = time});
  return points;
}

void unname_samples(GpuSeries& series, const std::set<std::string>& job_ids) {
  for (auto* points : {&series.power, &series.counter}) {
    for (GpuSeries::Point& point : *points) {
      if (job_ids.contains(point.job_id)) point.job_id.clear();
    }
  }
}

/// A StatefulSet's pod comes back under its name on another node, and may seem to overlap itself by
/// a scrape. A longer overlap is one pod, whose node has two names.
bool is_same_pod(const PodStay& stay, const Attempt& stored) {
  const Period period = stored.period.value_or(Period{});
  return stored.node_list == stay.host.place.node ||
         2 * period.clipped_to(stay.period).length() >
             std::min(period.length(), stay.period.length());
}

}  // namespace

std::vector<PodStay> take_pod_stays(GpuSeries& series, const GpuHost& host, Period window) {
  if (series.pods.empty()) return {};
  std::map<Instant, BoardShares> shares = shares_by_time(series.pods);
  const std::vector<GpuSeries::Point> times = distinct_sample_times(series);
  const Duration longest_gap = longest_sample_gap(times);
  std::vector<PodStay> stays;
  std::map<std::string, std::size_t> latest;
  std::set<std::string> sharing;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Period step{times[i - 1].time, times[i].time};
    const Period kept = step.clipped_to(window);
    if (kept.empty()) continue;
    for (const auto& [job_id, share] : shares[step.begin]) {
      if (step.length() > longest_gap && !shares[step.end].contains(job_id)) continue;
      if (share < 1) sharing.insert(job_id);
      const auto known = latest.find(job_id);
      if (known != latest.end() && stays[known->second].period.end == kept.begin) {
        PodStay& stay = stays[known->second];
        stay.period.end = kept.end;
        stay.gpus = std::min(stay.gpus, share);
        continue;
      }
      latest[job_id] = stays.size();
      stays.push_back({.job_id = job_id,
                       .host = host,
                       .gpu_model = series.model,
                       .period = kept,
                       .gpus = std::min(share, 1.0)});
    }
  }
  unname_samples(series, sharing);
  return stays;
}

std::vector<PodStay> join_pod_stays(std::vector<PodStay> stays) {
  const auto pod_of = [](const PodStay& stay) {
    return std::tie(stay.job_id, stay.host.place.node);
  };
  std::ranges::sort(stays, [&](const PodStay& a, const PodStay& b) {
    return pod_of(a) != pod_of(b) ? pod_of(a) < pod_of(b) : a.period.begin < b.period.begin;
  });
  std::vector<PodStay> joined;
  for (std::size_t next = 0; next < stays.size();) {
    PodStay whole = stays[next];
    struct OnBoard {
      Duration time;
      double share = 1;
    };
    std::map<std::string, OnBoard> boards;
    for (; next < stays.size() && pod_of(stays[next]) == pod_of(whole) &&
           stays[next].period.begin <= whole.period.end;
         ++next) {
      const PodStay& part = stays[next];
      whole.period = whole.period.extended_to(part.period);
      OnBoard& board = boards[part.host.place.gpu];
      board.time += part.period.length();
      board.share = std::min(board.share, part.gpus);
    }
    whole.gpus = 0;
    for (const auto& [gpu, board] : boards)
      whole.gpus += board.share * std::min(1.0, board.time / whole.period.length());
    joined.push_back(std::move(whole));
  }
  return joined;
}

std::vector<PodStay> with_stored_stays(PodStay stay, LedgerSnapshot& ledger) {
  // The ledger keeps milliseconds, and a period must touch its own stored neighbour.
  stay.period = {instant_at_ms(to_ms(stay.period.begin)), instant_at_ms(to_ms(stay.period.end))};
  const JobQuery query{.filter = {.from = stay.period.begin, .to = stay.period.end + from_ms(1)},
                       .ids = {stay.job_id},
                       .limit = INT32_MAX};
  // The latest first.
  std::vector<PodStay> parts;
  for (const ListedAttempt& listed : ledger.find_attempts(query)) {
    const Attempt stored = ledger.attempt(listed.id);
    if (stored.job_id != stay.job_id || !stored.imported_gpus) continue;
    if (is_same_pod(stay, stored)) {
      PodStay part = stay;
      part.period = listed.period;
      if (listed.period.clipped_to(stay.period) != listed.period)
        part.gpus = std::min(stay.gpus, *stored.imported_gpus);
      if (!parts.empty()) part.period.end = parts.back().period.begin;
      parts.push_back(std::move(part));
    } else if (listed.period.begin < stay.period.begin) {
      stay.period.begin = listed.period.end;
    } else {
      stay.period.end = listed.period.begin;
    }
  }
  if (parts.empty()) return stay.period.empty() ? std::vector<PodStay>{} : std::vector{stay};
  parts.front().period.end = std::max(parts.front().period.end, stay.period.end);
  parts.back().period.begin = std::min(parts.back().period.begin, stay.period.begin);
  return parts;
}

}  // namespace joulepod
