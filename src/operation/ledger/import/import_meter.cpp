#include "base/formats/human.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod {
namespace {

MeterRows rows_of_intervals(std::span<const EnergyInterval> intervals) {
  MeterRows rows;
  rows.reserve(intervals.size());
  for (const EnergyInterval& each : intervals) {
    const MeterRow row{.start_ms = to_ms(each.period.begin),
                       .end_ms = to_ms(each.period.end),
                       .mj = to_mj(each.energy)};
    if (row.length_ms() > 0) {
      rows.push_back(row);
    } else if (!rows.empty()) {
      // It is shorter than a millisecond.
      rows.back().mj += row.mj;
    }
  }
  return rows;
}

}  // namespace

void Importer::add_meter_rows(const std::string& source, const SiteMeter& meter,
                              const MeterRows& rows, ImportWriter& writer) {
  const MeterChange change = writer.add_meter_readings(meter, rows);
  if (!counts_.meter) counts_.meter.emplace();
  *counts_.meter += change;
  const double difference = std::abs((change.new_energy - change.old_energy) / units::J);
  if (difference <= 1e-3 * change.old_energy / units::J) return;
  warnings_.push_back(
      fmt::format("{}: for {} it replaces other readings of this meter, {} by {}; if it is another "
                  "meter, give it a --group, or import the sum of both",
                  printable(source), format(change.replaced), format(change.old_energy),
                  format(change.new_energy)));
}

Result<void> Importer::import_meter(const std::string& source, const SiteMeter& meter,
                                    std::span<const EnergyInterval> intervals) {
  const MeterRows rows = rows_of_intervals(intervals);
  if (!rows.empty() && rows.front().start_ms < 0)
    return bad_input("{}: it has readings from before 1970; check its times", printable(source));
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    add_meter_rows(source, meter, rows, writer);
    return {};
  });
}

Result<void> Importer::remove_meter_readings(const SiteMeter& meter, Period period) {
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    counts_.meter = MeterChange{.removed = writer.remove_meter_readings(meter, period)};
    return {};
  });
}

}  // namespace joulepod
