#include "superpod/fabric/acceptance/acceptance_rules.hpp"
#include "superpod/fabric/rate_text.hpp"

namespace joulepod {
namespace {

constexpr Duration osu_time_unit = 1e-6 * units::s;
constexpr Bandwidth osu_rate_unit = 1e6 * units::byte / units::s;
/// Up to this size, a message's time is all latency.
constexpr Bytes osu_small_message = 64 * units::byte;

void leave_osu_unjudged(Verdict& verdict, std::string action, Findings& findings) {
  record_grade(Grade::not_judged, verdict,
               {.kind = "benchmark_not_judged",
                .message = verdict.test + " cannot be judged",
                .action = std::move(action)},
               findings);
}

void judge_osu_latency(const OsuRun& run, const AcceptanceRules& rules, Verdict& verdict,
                       Findings& findings) {
  const OsuRow row = std::ranges::min(run.rows, {}, &OsuRow::size);
  const Duration measured = row.value * osu_time_unit;
  verdict.latency = {measured, std::nullopt};
  if (row.size > osu_small_message)
    return leave_osu_unjudged(verdict, "Run it from a size of 1 byte (-m).", findings);
  const Duration expected = run.gpu_buffers ? rules.device_latency : rules.host_latency;
  verdict.latency->expected = expected;
  record_grade(
      rules.grade(expected / measured), verdict,
      {.kind = "osu_latency_high",
       .message =
           fmt::format("{} takes {} us, where InfiniBand should take {} us at most", verdict.test,
                       format_number(row.value), format_number(expected / osu_time_unit)),
       .action = "Check that UCX uses InfiniBand and not TCP (UCX_LOG_LEVEL=info), and bind "
                 "each rank to a core next to its adapter."},
      findings);
}

void judge_osu_bandwidth(const OsuRun& run, const TestedHardware& hardware,
                         const AcceptanceRules& rules, Verdict& verdict, Findings& findings) {
  const Bandwidth measured = std::ranges::max(run.rows, {}, &OsuRow::value).value * osu_rate_unit;
  verdict.bandwidth = {measured, std::nullopt};
  const Bandwidth link =
      hardware.cluster ? hardware.cluster->system.nic : hardware.link.bandwidth();
  if (link == Bandwidth{}) {
    return leave_osu_unjudged(
        verdict, "Add a dump of the fabric, or name the hardware with --cluster.", findings);
  }
  if (std::ranges::max(run.rows, {}, &OsuRow::size).size < rules.osu_least_size)
    return leave_osu_unjudged(verdict, "Run it up to a size of 4 MiB (-m).", findings);
  const Bandwidth line = (run.test == OsuTest::both_ways_bandwidth ? 2 : 1) * link;
  if (measured > 1.02 * line) {
    return leave_osu_unjudged(
        verdict,
        "It is faster than one link. Run it between two hosts, on one adapter "
        "(UCX_NET_DEVICES=mlx5_0:1).",
        findings);
  }
  const Bandwidth expected = rules.osu_link_share * line;
  verdict.bandwidth->expected = expected;
  record_grade(
      rules.grade(measured / expected), verdict,
      {.kind = "osu_bandwidth_low",
       .message = fmt::format("{} reaches {}, {:.0f}% of the {} expected of a {:.0f} Gb/s link",
                              verdict.test, format(measured), 100 * (measured / expected),
                              format(expected), link / units::Gbit_per_s),
       .action = "Check the rate of both hosts' links (ibstat) and their adapters' PCIe width "
                 "(lspci -vv), and use the adapter next to the GPU or core."},
      findings);
}

std::string osu_program(const OsuRun& run) {
  if (run.test == OsuTest::other) return run.title;
  const std::string_view program = run.test == OsuTest::latency     ? "osu_latency"
                                   : run.test == OsuTest::bandwidth ? "osu_bw"
                                                                    : "osu_bibw";
  return fmt::format("{}{}", program, run.gpu_buffers ? " between GPUs" : "");
}

}  // namespace

Verdict judge_osu(const OsuRun& run, const TestedHardware& hardware, const AcceptanceRules& rules,
                  Findings& findings) {
  Verdict verdict{run.where, "osu", osu_program(run)};
  if (run.test == OsuTest::other) {
    leave_osu_unjudged(verdict, "Run osu_bw, osu_bibw or osu_latency.", findings);
  } else if (run.rows.empty() || run.failed_validation) {
    record_grade(Grade::fail, verdict,
                 {.kind = "osu_failed",
                  .message = verdict.test + (run.rows.empty() ? " stopped before its first result"
                                                              : " received wrong data"),
                  .action = "Check both hosts' adapters (ibstat), and run it again."},
                 findings);
  } else if (run.test == OsuTest::latency) {
    judge_osu_latency(run, rules, verdict, findings);
  } else {
    judge_osu_bandwidth(run, hardware, rules, verdict, findings);
  }
  return verdict;
}

}  // namespace joulepod
