#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/named.hpp"

namespace joulepod {

/// An error slows jobs or loses hosts, and fails the check. A warning does neither.
enum class Severity { error, warning, info };

inline constexpr std::array<Named<Severity>, 3> severity_names{
    {{"error", Severity::error}, {"warning", Severity::warning}, {"info", Severity::info}}};

/// In alphabetical order, which is the order in a report. docs/fabric-check.md and
/// docs/pod-design.md explain each.
enum class FindingKind {
  benchmark_not_judged,
  dcgm_failed,
  dcgm_warning,
  dead_adapter,
  design_mismatch,
  inactive_link,
  incomplete_dump,
  loopback_cable,
  missing_host,
  missing_spine_link,
  missing_switch,
  missing_uplink,
  narrow_link,
  nccl_failed,
  nccl_slow,
  nccl_wrong_values,
  no_pattern,
  osu_bandwidth_low,
  osu_failed,
  osu_latency_high,
  oversubscription,
  port_swap,
  rail_swap,
  routing_failed,
  routing_fallback,
  slow_link,
  unexpected_link,
  unnamed_host,
  uplink_swap,
  wrong_leaf,
  wrong_port
};

inline constexpr std::array<Named<FindingKind>, 31> finding_kind_names{{
    {"benchmark_not_judged", FindingKind::benchmark_not_judged},
    {"dcgm_failed", FindingKind::dcgm_failed},
    {"dcgm_warning", FindingKind::dcgm_warning},
    {"dead_adapter", FindingKind::dead_adapter},
    {"design_mismatch", FindingKind::design_mismatch},
    {"inactive_link", FindingKind::inactive_link},
    {"incomplete_dump", FindingKind::incomplete_dump},
    {"loopback_cable", FindingKind::loopback_cable},
    {"missing_host", FindingKind::missing_host},
    {"missing_spine_link", FindingKind::missing_spine_link},
    {"missing_switch", FindingKind::missing_switch},
    {"missing_uplink", FindingKind::missing_uplink},
    {"narrow_link", FindingKind::narrow_link},
    {"nccl_failed", FindingKind::nccl_failed},
    {"nccl_slow", FindingKind::nccl_slow},
    {"nccl_wrong_values", FindingKind::nccl_wrong_values},
    {"no_pattern", FindingKind::no_pattern},
    {"osu_bandwidth_low", FindingKind::osu_bandwidth_low},
    {"osu_failed", FindingKind::osu_failed},
    {"osu_latency_high", FindingKind::osu_latency_high},
    {"oversubscription", FindingKind::oversubscription},
    {"port_swap", FindingKind::port_swap},
    {"rail_swap", FindingKind::rail_swap},
    {"routing_failed", FindingKind::routing_failed},
    {"routing_fallback", FindingKind::routing_fallback},
    {"slow_link", FindingKind::slow_link},
    {"unexpected_link", FindingKind::unexpected_link},
    {"unnamed_host", FindingKind::unnamed_host},
    {"uplink_swap", FindingKind::uplink_swap},
    {"wrong_leaf", FindingKind::wrong_leaf},
    {"wrong_port", FindingKind::wrong_port},
}};

/// Where a fault is. A part that does not apply is empty, or 0.
struct FaultPlace {
  std::string host{};
  std::string adapter{};
  std::string switch_name{};
  int port = 0;
};

/// One cause, however many links or hosts it touches.
struct Finding {
  FindingKind kind{};
  Severity severity = Severity::error;
  /// What is wrong, as a sentence that names the host, switch and port.
  std::string message;
  /// What to do, as a sentence.
  std::string action;
  /// The first is the main one.
  std::vector<FaultPlace> places{};
  /// The devices of the checked graph that a drawing should mark.
  std::vector<int> devices{};
  /// How many links, or adapters, the cause affects.
  int count = 1;
};

using Findings = std::vector<Finding>;

}  // namespace joulepod
