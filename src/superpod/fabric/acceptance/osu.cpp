#include "superpod/fabric/acceptance/rules.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

constexpr Bandwidth osu_rate_unit = 1e6 * units::byte / units::s;
/// Up to this size, a message's time is all latency.
constexpr Bytes osu_small_message = 64 * units::byte;

void leave_osu_unjudged(Verdict& verdict, std::string action) {
  verdict.record(Grade::not_judged, FindingKind::benchmark_not_judged,
                 verdict.test + " cannot be judged", std::move(action));
}

void judge_osu_latency(const OsuResult& result, const AcceptanceRules& rules, Verdict& verdict) {
  const OsuRow row = std::ranges::min(result.rows, {}, &OsuRow::size);
  const Duration measured = row.value * latency_unit;
  verdict.latency = {measured, std::nullopt};
  if (row.size > osu_small_message)
    return leave_osu_unjudged(verdict, "Run it from a size of 1 byte (-m).");
  const Duration expected = result.gpu_buffers ? rules.device_latency : rules.host_latency;
  verdict.latency->expected = expected;
  verdict.record(
      rules.grade(expected / measured), FindingKind::osu_latency_high,
      fmt::format("{} takes {} us, where InfiniBand should take {} us at most", verdict.test,
                  format_number(row.value), format_number(expected / latency_unit)),
      "Check that UCX uses InfiniBand and not TCP (UCX_LOG_LEVEL=info), and bind "
      "each rank to a core next to its adapter.");
}

void judge_osu_bandwidth(const OsuResult& result, const TestedHardware& hardware,
                         const AcceptanceRules& rules, Verdict& verdict) {
  const Bandwidth measured =
      std::ranges::max(result.rows, {}, &OsuRow::value).value * osu_rate_unit;
  verdict.bandwidth = {measured, std::nullopt};
  const Bandwidth link =
      hardware.cluster ? hardware.cluster->system.nic : hardware.link.bandwidth();
  if (link == Bandwidth{}) {
    return leave_osu_unjudged(verdict,
                              "Add a dump of the fabric, or name the hardware with --cluster.");
  }
  if (std::ranges::max(result.rows, {}, &OsuRow::size).size < rules.osu_least_size)
    return leave_osu_unjudged(verdict, "Run it up to a size of 4 MiB (-m).");
  const Bandwidth line = (result.test == OsuTest::both_ways_bandwidth ? 2 : 1) * link;
  if (measured > 1.02 * line) {
    return leave_osu_unjudged(
        verdict,
        "It is faster than one link. Run it between two hosts, on one adapter "
        "(UCX_NET_DEVICES=mlx5_0:1).");
  }
  const Bandwidth expected = rules.osu_link_share * line;
  verdict.bandwidth->expected = expected;
  verdict.record(rules.grade(measured / expected), FindingKind::osu_bandwidth_low,
                 fmt::format("{} reaches {}, {:.0f}% of the {} expected of a {:.0f} Gb/s link",
                             verdict.test, format(measured), 100 * (measured / expected),
                             format(expected), link / units::Gbit_per_s),
                 "Check the rate of both hosts' links (ibstat) and their adapters' PCIe width "
                 "(lspci -vv), and use the adapter next to the GPU or core.");
}

std::string osu_program(const OsuResult& result) {
  if (result.test == OsuTest::other) return result.title;
  std::string_view program = result.test == OsuTest::latency ? "osu_latency" : "osu_bw";
  if (result.test == OsuTest::both_ways_bandwidth) program = "osu_bibw";
  return fmt::format("{}{}", program, result.gpu_buffers ? " between GPUs" : "");
}

}  // namespace

Verdict judge_osu(const OsuResult& result, const TestedHardware& hardware,
                  const AcceptanceRules& rules) {
  Verdict verdict{result.where, BenchmarkTool::osu, osu_program(result)};
  if (result.test == OsuTest::other) {
    leave_osu_unjudged(verdict, "Run osu_bw, osu_bibw or osu_latency.");
  } else if (result.rows.empty() || result.failed_validation) {
    verdict.record(Grade::fail, FindingKind::osu_failed,
                   verdict.test + (result.rows.empty() ? " stopped before its first result"
                                                       : " received wrong data"),
                   "Check both hosts' adapters (ibstat), and run it again.");
  } else if (result.test == OsuTest::latency) {
    judge_osu_latency(result, rules, verdict);
  } else {
    judge_osu_bandwidth(result, hardware, rules, verdict);
  }
  return verdict;
}

}  // namespace joulepod
