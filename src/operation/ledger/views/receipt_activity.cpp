#include "operation/ledger/views/receipt_activity.hpp"

#include "base/formats/human.hpp"
#include "operation/activity/views/activity_views.hpp"

namespace joulepod {
namespace {

/// A smaller share of GPU time is not worth a line of advice.
constexpr double least_advised_share = 0.1;
/// Starting up may take this long, so no advice is given on that.
constexpr Duration usual_start_up = 5 * units::min;

Duration gpu_time_of(const Receipt& receipt, Activity activity) {
  return receipt.by_activity[activity][Tally::gpu_s] * units::s;
}

double time_share_of(const Receipt& receipt, Activity activity) {
  return gpu_time_of(receipt, activity) / units::s / receipt.tally[Tally::gpu_s];
}

bool has_activity(const Receipt& receipt) { return receipt.tally[Tally::classified_gpu_s] > 0; }

std::optional<std::string> advice_on_unused_gpus(const Receipt& receipt) {
  const int unused = receipt.findings.never_had_a_process;
  const int all = std::max(unused, static_cast<int>(std::ceil(receipt.gpus)));
  const bool may_be_starting = receipt.running && receipt.period.value().length() < usual_start_up;
  if (unused == 0 || may_be_starting) return std::nullopt;
  const std::string which = all == 1 ? "Its GPU" : fmt::format("{} of {} GPUs", unused, all);
  return fmt::format(
      "{} never had a process; {}.", which,
      unused == all
          ? "if it needs none, ask for none"
          : fmt::format("ask for {}, or check that the launcher uses them all", all - unused));
}

}  // namespace

Json activity_shares_json(const ByActivity<Duration>& gpu_time) {
  Duration all;
  for (const Duration time : gpu_time.values) all += time;
  const bool is_known = all > gpu_time[Activity::unknown];
  Json json = Json::object();
  for (const auto& [name, activity] : activity_names)
    json[fmt::format("{}_share", name)] = is_known ? Json(gpu_time[activity] / all) : Json();
  if (!is_known) json["unknown_share"] = 1;
  return json;
}

Json activity_json(const Receipt& receipt) {
  ByActivity<Duration> gpu_time;
  for (const auto& [name, activity] : activity_names)
    gpu_time[activity] = gpu_time_of(receipt, activity);
  Json json = activity_shares_json(gpu_time);
  for (const auto& [name, activity] : activity_names) {
    const Tally& part = receipt.by_activity[activity];
    const bool is_none = part[Tally::rows] == 0 && has_activity(receipt);
    json[fmt::format("{}_energy_kwh", name)] =
        is_none ? Json(0) : or_null(part.it_energy(), units::kWh);
  }
  json["clock_share"] = or_null(receipt.findings.clock_share);
  return json;
}

std::string activity_words(const Receipt& receipt) {
  if (!has_activity(receipt)) return "unknown";
  std::vector<std::string> parts;
  for (const auto& [name, activity] : activity_names) {
    const double share = time_share_of(receipt, activity);
    if (share >= 0.0005) parts.push_back(fmt::format("{} {}", format_share(share), name));
  }
  return join(parts, ", ");
}

std::string wasted_words(const Receipt& receipt) {
  const Tally& tally = receipt.tally;
  if (tally[Tally::wasted_gpu_s] == 0) return "";
  return fmt::format("{} GPU-hours, and {} of IT energy",
                     format_number(tally[Tally::wasted_gpu_s] / 3600),
                     format(tally.energy(Tally::wasted_mj)));
}

std::optional<std::string> advice_for(const Receipt& receipt) {
  if (!has_activity(receipt)) return std::nullopt;
  const auto each_gpu = [&](Activity activity) {
    return gpu_time_of(receipt, activity) / std::max(receipt.gpus, 1.0);
  };
  const auto share = [&](Activity activity) { return time_share_of(receipt, activity); };
  // A hang matters however small a part of a long job it is.
  if (share(Activity::hung) >= least_advised_share || each_gpu(Activity::hung) >= usual_start_up) {
    return fmt::format(
        "Its GPUs were hung for {} of their time, busy but moving no data; look for a rank that "
        "stopped, and set a timeout on collectives.",
        format_share(share(Activity::hung)));
  }
  if (auto advice = advice_on_unused_gpus(receipt)) return advice;
  if (receipt.findings.straggler)
    return describe(*receipt.findings.straggler) +
           "; if they wait for it, tell your administrator.";
  if (share(Activity::idle) >= least_advised_share) {
    return fmt::format(
        "Its GPUs had a process but no work for {} of their time; release them when you are not "
        "using them.",
        format_share(share(Activity::idle)));
  }
  if (share(Activity::empty) >= least_advised_share &&
      each_gpu(Activity::empty) >= usual_start_up) {
    return fmt::format(
        "Its GPUs had no process for {} of their time; ask for fewer, or do that part in a job "
        "without GPUs.",
        format_share(share(Activity::empty)));
  }
  return std::nullopt;
}

}  // namespace joulepod
