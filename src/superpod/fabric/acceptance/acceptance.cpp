#include "superpod/fabric/acceptance/acceptance.hpp"

#include "base/formats/values.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "superpod/fabric/acceptance/rules.hpp"

namespace joulepod {

Result<AcceptanceRules> load_acceptance_rules() {
  const TomlTable file = TRY(TomlTable::built_in("acceptance.toml"));
  const FabricConstants fabric = TRY(load_fabric_constants());
  const TomlTable nccl = file.table("nccl");
  const TomlTable osu = file.table("osu");
  AcceptanceRules rules{.warning_below = file.need("warning_below", share_in(0, 1)),
                        .error_below = file.need("error_below", share_in(0, 1)),
                        .nccl_least_size = nccl.need("least_size", parse_bytes),
                        .nccl_least_size_per_rank = nccl.need("least_size_per_rank", parse_bytes),
                        .nccl_pair_share = nccl.need("pair_share", share_in(0, 1)),
                        .osu_link_share = osu.need("link_share", share_in(0, 1)),
                        .osu_least_size = osu.need("least_size", parse_bytes),
                        .host_latency = osu.need("host_latency", parse_duration),
                        .device_latency = osu.need("device_latency", parse_duration),
                        .fabric = fabric};
  TRY(file.finish());
  return rules;
}

void Verdict::record(Grade result, FindingKind kind, std::string_view message, std::string action) {
  grade = std::max(grade, result);
  if (result == Grade::pass) return;
  Finding finding{.kind = kind,
                  .message = fmt::format("{} ({}).", message, where),
                  .action = std::move(action)};
  if (result == Grade::warning) finding.severity = Severity::warning;
  if (result == Grade::not_judged) finding.severity = Severity::info;
  for (const std::string& host : hosts) finding.places.push_back({host});
  findings.push_back(std::move(finding));
}

bool is_benchmark_output(std::string_view text) {
  return is_nccl_output(text) || is_osu_output(text) || is_dcgm_diag(text);
}

Result<std::vector<Verdict>> judge_benchmarks(std::span<const TextFile> files,
                                              const TestedHardware& hardware, Warnings& warnings) {
  const AcceptanceRules rules = TRY(load_acceptance_rules());
  std::vector<Verdict> verdicts;
  // A job's log may hold the output of all three tools.
  for (const TextFile& file : files) {
    if (is_nccl_output(file.text)) {
      for (const NcclResult& result : TRY(read_nccl_output(file, warnings)))
        verdicts.push_back(judge_nccl(result, hardware, rules));
    }
    for (const OsuResult& result : read_osu_output(file))
      verdicts.push_back(judge_osu(result, hardware, rules));
    if (is_dcgm_diag(file.text)) {
      for (const DiagReport& result : TRY(read_dcgm_diag(file)))
        verdicts.push_back(judge_diag(result));
    }
  }
  return verdicts;
}

}  // namespace joulepod
