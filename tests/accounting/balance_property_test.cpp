#include "accounting/clockwork_node.hpp"
#include "operation/ledger/closing.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod::test {
namespace {

constexpr int steps_in_history = 60;
constexpr Duration history_step = 5 * units::min;
const Instant history_start{1719792000 * units::s};

Instant time_of_step(int step) { return history_start + step * history_step; }

/// What a meter truly saw in each step, and which of the steps its exports have.
struct TrueMeter {
  std::vector<double> kwh;
  std::vector<bool> is_read = std::vector<bool>(steps_in_history);

  [[nodiscard]] double read_kwh() const {
    double sum = 0;
    for (int step = 0; step < steps_in_history; ++step) sum += is_read[step] ? kwh[step] : 0;
    return sum;
  }
};

/// Exports some steps as energy per interval with rows missing, or as a register that is reset.
void import_some(TrueMeter& meter, MeterLevel level, LedgerStore& ledger) {
  const int first = any_int(0, steps_in_history - 12);
  const int end = any_int(first + 12, steps_in_history);
  const bool is_register = any_int(0, 1) == 1;
  std::string text = "time,energy_kwh\n";
  double shown = 500'000;
  int since_loss = 3;
  for (int step = first; step < end; ++step) {
    // A second reset soon after the first cannot be told from a glitch, so an export has one.
    const bool can_be_lost =
        step > first + 3 && step < end - 2 && since_loss > 2 && (!is_register || shown > 1000);
    const bool is_lost = can_be_lost && any_int(0, 5) == 0;
    since_loss = is_lost ? 0 : since_loss + 1;
    if (is_register || !is_lost)
      text += fmt::format("{},{:.6f}\n", format_rfc3339(time_of_step(step)),
                          is_register ? shown : meter.kwh[step]);
    shown = is_lost ? 0 : shown + meter.kwh[step];
  }
  Warnings warnings;
  const MeterOptions options{
      .kind = is_register ? MeterKind::rising_register : MeterKind::interval_energy,
      .stamp = is_register ? std::nullopt : std::optional(MeterStamp::start)};
  const MeterReadings readings = must(read_meter({"meter.csv", text}, options, warnings));
  holds(readings.covered() > (end - first) * history_step / 2,
        "most of this is read:\n" + text + join(warnings, "\n"));
  for (const EnergyInterval& each : readings.intervals) {
    const auto step = std::lround((each.period.begin - history_start) / history_step);
    holds(each.period.length() == history_step, "an interval is one step:\n" + text);
    holds(std::abs(each.energy / units::kWh - meter.kwh[step]) < 1e-5,
          "no energy is made up:\n" + text);
    meter.is_read[step] = true;
  }
  must(Importer(ledger, {}, warnings)
           .import_meter("meter.csv", {.level = level}, readings.intervals));
}

/// From the rows that the node sent, and so with no help from a report.
double delivered_kwh(const ClockworkNode& node, Period period) {
  Energy sum;
  for (const UsageBatch& batch : node.delivered) {
    for (const UsageRow& row : batch.rows) {
      const Period part = row.period.clipped_to(period);
      if (!part.empty())
        sum += from_mj(row.amounts.gpu_mj + row.amounts.host_mj) *
               (part.length() / row.period.length());
    }
  }
  return sum / units::kWh;
}

void holds_equal(std::optional<Energy> found, double kwh, const std::string& what) {
  const double found_kwh = found.value_or(Energy{}) / units::kWh;
  holds(std::abs(found_kwh - kwh) < 1e-4,
        fmt::format("{} is {} kWh, not {}", what, kwh, found_kwh));
}

}  // namespace

TEST(Balance, HoldsUnderRandomGapsResetsAndOverlaps) {
  for_all(30, [] {
    ClockworkNode node(2);
    node.config.meter.bucket = history_step;
    node.sample();
    bool has_job = false;
    for (int step = 0; step < steps_in_history; ++step) {
      if (any_int(0, 9) == 0) {
        if (has_job) node.finish("1");
        if (!has_job) node.start("1", {{ClockworkNode::uuid(0)}});
        has_job = !has_job;
      }
      node.wait(history_step, any_int(50, 600) * units::W);
      node.sample();
    }
    if (has_job) node.finish("1");
    // The meter holds back its latest rows.
    for (int i = 0; i < 3; ++i) {
      node.wait(history_step);
      node.sample();
    }

    TrueMeter it;
    TrueMeter facility;
    std::vector<double> nodes_kwh;
    std::vector<double> other_kwh;
    double pue = 1;
    for (int step = 0; step < steps_in_history; ++step) {
      if (step % 12 == 0) pue = any_int(105, 180) / 100.0;
      nodes_kwh.push_back(delivered_kwh(node, {time_of_step(step), time_of_step(step + 1)}));
      other_kwh.push_back(any_int(1, 50) / 100.0);
      it.kwh.push_back(nodes_kwh.back() + other_kwh.back());
      facility.kwh.push_back(pue * it.kwh.back());
    }
    for (int i = any_int(1, 3); i > 0; --i) import_some(it, MeterLevel::it, *node.ledger);
    for (int i = any_int(1, 3); i > 0; --i)
      import_some(facility, MeterLevel::facility, *node.ledger);

    const UsageFilter whole{.from = history_start, .to = time_of_step(steps_in_history)};
    const Report report = node.report(whole);
    const BalanceSums& sums = report.balances.at(0).sums;
    double other_read_kwh = 0;
    for (int step = 0; step < steps_in_history; ++step)
      other_read_kwh += it.is_read[step] ? other_kwh[step] : 0;
    holds_equal(sums.it, it.read_kwh(), "the IT meter");
    holds_equal(sums.facility, facility.read_kwh(), "the facility meter");
    holds_equal(sums.other_it(), other_read_kwh, "other IT");
    holds_equal(sums.nodes.jobs + sums.nodes.idle + sums.nodes.unattributed,
                it.read_kwh() - other_read_kwh, "the nodes");
    holds_equal(*sums.it - sums.it_alone + sums.overhead.value_or(Energy{}) +
                    sums.facility_alone.value_or(Energy{}),
                facility.read_kwh(), "the facility's parts");
    holds(!sums.findings.contains(MeterFault::it_below_nodes), "a sound meter is no finding");

    double charged_kwh = 0;
    for (const BalanceWindow& window : report.balances[0].windows)
      charged_kwh += (window.meters.pue().value_or(1.2) - 1.2) * (window.nodes.sum() / units::kWh);
    const Tally& total = report.total.tally;
    holds_equal(total.energy(Tally::facility_mj),
                1.2 * (*total.it_energy() / units::kWh) + charged_kwh,
                "the nodes' facility energy");

    must(close_period(*node.ledger,
                      {.period = report.period, .now = node.moment.wall, .force = true},
                      node.factors()));
    for (double& kwh : facility.kwh) kwh *= 2;
    import_some(facility, MeterLevel::facility, *node.ledger);
    const Report closed = node.report(whole);
    holds(closed.balances.at(0).sums.facility == sums.facility, "a closed meter stays");
    holds_equal(closed.total.tally.energy(Tally::facility_mj),
                *total.energy(Tally::facility_mj) / units::kWh, "a closed total");
  });
}

}  // namespace joulepod::test
