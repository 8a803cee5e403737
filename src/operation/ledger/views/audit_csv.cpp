#include "operation/ledger/views/audit_csv.hpp"

#include "base/formats/csv.hpp"

namespace joulepod {
namespace {

/// Calls `column(heading, value)` for each column, in order.
void for_each_audit_column(const AuditLine& line, const auto& column) {
  const UsageKind& kind = line.label.kind;
  const JobOwner& owner = line.label.owner;
  const Tally& tally = line.tally;
  const auto carbon = tally.mass(Tally::carbon_kg);
  const auto facility = tally.energy(Tally::facility_mj);
  const bool has_intensity = carbon && facility > Energy{};
  column("start", format_precise(line.period.begin));
  column("end", format_precise(line.period.end));
  column("node", line.node);
  column("use", to_record(kind.use));
  column("job_id", line.job_id);
  column("user", owner.user);
  column("account", owner.account);
  column("partition", owner.partition);
  column("profile", kind.profile);
  column("gpu_model", kind.gpu_model);
  column("gpu_method", to_record(kind.gpu_method));
  column("host_method", to_record(kind.host_method));
  column("gpu_s", tally[Tally::gpu_s]);
  column("gpu_energy_j", or_null(tally.gpu_energy(), units::J));
  column("host_energy_j", or_null(tally.host_energy(), units::J));
  column("pue", or_null(tally.share_of_it(Tally::facility_mj)));
  column("carbon_g_per_kwh", has_intensity ? Json(*carbon / *facility / units::g_per_kWh) : Json());
  column("carbon_kg", or_null(carbon, units::kg));
  column("basis", to_record(line.sources.basis));
  column("activity", to_record(kind.activity));
}

}  // namespace

std::string audit_csv_header() {
  Json headings = Json::array();
  for_each_audit_column(
      {.label = {}, .node = "", .job_id = "", .sources = {}},
      [&](const char* heading, const Json& /*value*/) { headings.push_back(heading); });
  return csv_line(headings);
}

std::string audit_csv_line(const AuditLine& line) {
  Json cells = Json::array();
  for_each_audit_column(
      line, [&](const char* /*heading*/, Json value) { cells.push_back(std::move(value)); });
  return csv_line(cells);
}

}  // namespace joulepod
