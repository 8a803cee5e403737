#include "apps/server/meter_poller.hpp"

#include <atomic>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod {
namespace {

/// Prometheus keeps 15 days by default. `import` fetches older readings.
constexpr Duration longest_poll = 7 * units::day;
/// Asking again for the last stored readings shows whether a series is a register.
constexpr Duration poll_overlap = units::h;
/// The latest scrapes may not be in Prometheus yet.
constexpr Duration poll_lag = units::min;

Result<Period> period_to_poll(LedgerStore& ledger, const SiteMeter& meter, Instant now) {
  Period period{now - longest_poll, now - poll_lag};
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    for (const StoredMeter& each : snapshot.meters()) {
      if (!each.extent || each.meter.level != meter.level ||
          each.meter.scope.group != meter.scope.group)
        continue;
      period.begin = std::max(period.begin, std::min(each.extent->end, period.end) - poll_overlap);
    }
    return {};
  }));
  return period;
}

}  // namespace

MeterPoller::MeterPoller(std::vector<PolledMeter> meters, std::string ledger_file,
                         NodesOfGroup nodes_of_group)
    : meters_(std::move(meters)),
      ledger_file_(std::move(ledger_file)),
      nodes_of_group_(std::move(nodes_of_group)) {}

Result<void> MeterPoller::poll_one(const PolledMeter& polled, Instant now,
                                   const std::stop_token& stop) const {
  SiteMeter meter = polled.meter;
  if (!meter.scope.is_site() && meter.scope.nodes.empty())
    meter.scope.nodes = TRY(nodes_of_group_(meter.scope.group));
  std::atomic<bool> cancelled = false;
  const std::stop_callback cancel(stop, [&] { cancelled = true; });
  MeterQuery query = polled.query;
  query.cancelled = &cancelled;
  if (polled.token_file) {
    const TextFile file = TRY(read_text_file(*polled.token_file, limits::settings_file_bytes));
    query.token = std::string(trim(file.text));
  }

  const Ledger ledger = TRY(open_ledger_file(ledger_file_, LedgerStore::Access::write));
  const Period period = TRY(period_to_poll(*ledger, meter, now));
  Warnings warnings;
  const MeterReadings readings = TRY(fetch_meter(query, period, polled.options, warnings));
  TRY(Importer(*ledger, {}, warnings).import_meter(polled.name, meter, readings.intervals));
  const Instant read_to =
      readings.intervals.empty() ? period.begin : readings.intervals.back().period.end;
  if (period.end - read_to <= 15 * units::min + 2 * query.step) return {};
  return failure("the query has given no reading for {}; check it in Prometheus",
                 format(period.end - read_to));
}

void MeterPoller::poll(Instant now, const std::stop_token& stop) {
  for (const PolledMeter& polled : meters_) {
    Instant& last = polled_at_[polled.name];
    // A clock that was set back makes it due too.
    if (stop.stop_requested() || (last <= now && now < last + polled.every)) continue;
    last = now;
    const Result<void> outcome = poll_one(polled, now, stop);
    const std::lock_guard lock(mutex_);
    problems_.erase(polled.name);
    if (!outcome)
      problems_[polled.name] =
          fmt::format("meter {}: {}", quote(polled.name), outcome.error().message);
  }
}

std::vector<std::string> MeterPoller::problems() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> all;
  all.reserve(problems_.size());
  for (const auto& [name, problem] : problems_) all.push_back(problem);
  return all;
}

}  // namespace joulepod
