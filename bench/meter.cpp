// Importing a year of one-minute readings of a meter, and reporting on it.

#include <cmath>
#include <fstream>

#include "base/core/time.hpp"
#include "measure.hpp"

namespace joulepod::test {
namespace {

/// The load swings with the day. A register counts kilowatt-hours; otherwise the values are power.
void write_meter_year(const std::string& path, double mean_kw, bool is_register) {
  constexpr Instant first{1735689600 * units::s};
  std::ofstream file(path);
  file << (is_register ? "time,register_kwh\n" : "time,power_kw\n");
  double kwh = 1e6;
  for (int minute = 0; minute <= 365 * 1440; ++minute) {
    const double kw = mean_kw * (1 + 0.1 * std::sin(minute / 229.2));
    file << fmt::format("{},{:.2f}\n", format_rfc3339(first + minute * units::min),
                        is_register ? kwh : kw);
    kwh += kw / 60;
  }
}

void meter() {
  const TempDir folder;
  const Words place{"--config", folder.write("config.toml", ""), "--state-dir", folder / "state"};
  write_meter_year(folder / "it.csv", 1000, false);
  write_meter_year(folder / "facility.csv", 1250, true);
  const Words import_it = Words{"import", folder / "it.csv", "--meter", "it"} + place;
  const Cost first = cost_of(import_it);
  print_figure("meter: a year of one-minute power, imported", first.seconds, "s", "5");
  print_figure("meter: that import's peak memory", first.peak_mb, "MB");
  print_figure("meter: the same import again", cost_of(import_it).seconds, "s", "5");
  print_figure(
      "meter: a year of a register, imported",
      cost_of(Words{"import", folder / "facility.csv", "--meter", "facility"} + place).seconds, "s",
      "5");
  print_figure("meter: the year's report, with both meters",
               cost_of(Words{"report", "--period", "2025", "--site", "germany"} + place).seconds,
               "s", "2");
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::meter); }
