#include "operation/ledger/views/import_text.hpp"

#include "base/formats/human.hpp"

namespace joulepod {

std::string import_text(const ImportCounts& counts) {
  std::vector<std::string> parts;
  const auto say = [&](std::size_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("  {:>9}  {}\n", count, what));
  };
  say(counts.jobs_added, "jobs added");
  say(counts.jobs_joined, "jobs joined to their metered record");
  say(counts.jobs_updated, "jobs updated");
  say(counts.readings_added,
      "buckets of GPU readings added, out of a source with " + format(counts.readings_energy));
  say(counts.metered_rows_added, "rows of metered usage added");
  const MeterChange meter = counts.meter.value_or(MeterChange{});
  const auto say_time = [&](Duration time, std::string_view what) {
    if (time > Duration{}) parts.push_back(fmt::format("  {:>9}  {}\n", format(time), what));
  };
  if (meter.removed > Duration{})
    return fmt::format("Removed {} of the meter's readings.\n", format(meter.removed));
  say_time(meter.added, "of meter readings added, out of a source with " + format(meter.energy));
  say_time(meter.replaced, fmt::format("of meter readings replaced, {} by {}",
                                       format(meter.old_energy), format(meter.new_energy)));
  const std::string headline = parts.empty() ? "Nothing new was imported.\n" : "Imported:\n";
  say_time(meter.known, "of meter readings known already");
  say(counts.jobs_unchanged, "jobs known already");
  say(counts.readings_unchanged, "buckets of GPU readings known already");
  say(counts.jobs_unfinished, "jobs left out, as they have not run or not finished");
  say(counts.jobs_without_gpus,
      "jobs left out, as they had no GPU and no energy reading of their own");
  say(counts.rows_refused, "rows that could not be read");
  say(counts.samples_left_out, "samples left out, as they are blank or cannot be true");
  say(counts.slurm_energies_left_out,
      "of Slurm's energy readings left out, as they cannot be true");
  say(counts.jobs_of_unknown_gpus, "jobs with no estimate, as their GPU type is unknown");
  return headline + join(parts, "");
}

}  // namespace joulepod
