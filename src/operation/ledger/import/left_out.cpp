#include "operation/ledger/import/left_out.hpp"

#include "base/formats/human.hpp"

namespace joulepod {

void LeftOut::add_samples(const SeriesReadings& read, const std::string& node,
                          const std::string& gpu) {
  unfilled_ += read.unfilled;
  for (const BadSample& sample : read.left_out) {
    Cases& cases = samples_[sample.fault];
    ++cases.count;
    if (cases.count > 1) continue;
    const std::string line = sample.line > 0 ? fmt::format(":{}", sample.line) : "";
    cases.first =
        fmt::format("{}{}: {} (GPU {} of {} at {})", source_, line, describe(sample.fault),
                    printable(gpu), printable(node), format_rfc3339(sample.time));
  }
}

void LeftOut::add_slurm_energy(NodeEnergyVerdict verdict, const std::string& place,
                               const std::string& job_id, Power mean) {
  Cases& cases = slurm_energies_[verdict];
  ++cases.count;
  if (cases.count > 1) return;
  cases.first = fmt::format("{}: Slurm's energy for job {} is {} a node, which is {}", place,
                            quote(job_id), format(mean),
                            verdict == NodeEnergyVerdict::too_high
                                ? "more than the node can draw"
                                : "less than it draws when idle, so it is not the whole node's");
}

void LeftOut::warn(Warnings& warnings) const {
  for (const auto& [fault, cases] : samples_) {
    warnings.push_back(fmt::format("{}; {} such {} left out", cases.first, cases.count,
                                   cases.count == 1 ? "sample is" : "samples are"));
  }
  if (unfilled_ > Duration{}) {
    warnings.push_back(fmt::format(
        "{}: no sample can stand in for {} of GPU time; imported jobs are estimated there, and the "
        "rest is unknown",
        source_, format(unfilled_)));
  }
  for (const auto& [verdict, cases] : slurm_energies_) {
    warnings.push_back(
        fmt::format("{}; it is left out, and jobs with GPUs are estimated ({} in all)", cases.first,
                    cases.count));
  }
}

}  // namespace joulepod
