#include "operation/ledger/import/telemetry.hpp"

namespace joulepod {
namespace {

/// Headings carry their unit unless the log was made with nounits.
std::optional<std::size_t> smi_power_column(const Table& table) {
  return table.column({"power.draw [W]", "power.draw", "power.draw.average [W]",
                       "power.draw.average", "power.draw.instant [W]", "power.draw.instant"});
}

/// nvidia-smi writes its errors into the log, as lines or in place of a value, and a logger that is
/// killed leaves half a line.
void drop_broken_rows(Table& table, std::size_t power, Warnings& warnings) {
  const auto is_sound = [&](std::size_t row) {
    const std::string_view cell = table.cell(row, power);
    return table.width(row) > power && (is_missing(cell) || std::ranges::any_of(cell, is_digit));
  };
  const std::size_t last = table.rows() - 1;
  table.keep_rows(
      [&](std::size_t row) { return row != last || table.width(row) >= table.header().size(); });
  std::vector<std::size_t> broken;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!is_sound(row)) broken.push_back(row);
  }
  if (broken.empty()) return;
  warnings.push_back(fmt::format("{}: a line with no power in it is left out ({} in all)",
                                 table.where(broken.front()), broken.size()));
  table.keep_rows([&](std::size_t row) { return !std::ranges::binary_search(broken, row); });
}

/// The last two are dmon's.
constexpr std::array<CounterName, 7> smi_activity_columns{{
    {"utilization.gpu", LoggedCounter::utilisation, 0.01},
    {"utilization.memory", LoggedCounter::memory_utilisation, 0.01},
    {"memory.used", LoggedCounter::memory_used, units::MiB.base()},
    {"clocks.current.sm", LoggedCounter::sm_clock, units::MHz.base()},
    {"clocks.sm", LoggedCounter::sm_clock, units::MHz.base()},
    {"txpci", LoggedCounter::pcie_sent, 1e6},
    {"rxpci", LoggedCounter::pcie_received, 1e6},
}};

std::string_view smi_unit_of(LoggedCounter counter) {
  if (counter == LoggedCounter::memory_used) return "MiB";
  return counter == LoggedCounter::sm_clock ? "MHz" : "%";
}

struct ActivityColumn {
  CounterName name;
  Numbers values;
};

/// One that cannot be read costs the log its activity, and not its energy.
std::vector<ActivityColumn> activity_columns(Table& table, Warnings& warnings) {
  const auto has_no_digit = [](std::string_view cell) {
    return std::ranges::none_of(cell, is_digit);
  };
  std::vector<ActivityColumn> columns;
  for (const CounterName& each : smi_activity_columns) {
    const std::string name(each.name);
    const auto column = table.column({name, name + " [MiB]", name + " [MHz]"});
    if (!column) continue;
    // So that the cells are read however the heading spells its unit.
    table.add_unit_to_heading(*column, smi_unit_of(each.counter));
    auto values = table.numbers(*column, has_no_digit);
    if (!values) {
      warnings.push_back(values.error().message + "; until then, the log's activity is unknown");
      return {};
    }
    columns.push_back({.name = each, .values = std::move(*values)});
  }
  return columns;
}

}  // namespace

Result<std::vector<GpuSeries>> read_smi_log(const TextFile& file, const TimeHints& hints,
                                            Warnings& warnings) {
  Table table = TRY(Table::parse(file));
  const auto headed = table.use_header_with("timestamp");
  if (!headed && !table.header().empty()) return Failure(headed.error());
  const auto power = headed ? smi_power_column(table) : std::nullopt;
  if (!power) {
    return bad_input(
        "{}: it needs a header with timestamp and power.draw; log with nvidia-smi "
        "--query-gpu=timestamp,index,name,power.draw --format=csv -l 10",
        file.name);
  }
  const auto id = table.column({"index"})
                      ? table.column({"index"})
                      : table.column({"uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id"});
  const auto name = table.column({"name", "gpu_name"});
  const auto host = table.column({"hostname", "host", "node"});
  const auto uuid = table.column({"uuid", "gpu_uuid"});
  drop_broken_rows(table, *power, warnings);

  const auto cell = [&](std::size_t row, std::optional<std::size_t> column) {
    return column ? std::string(table.cell(row, *column)) : "";
  };
  const Times times =
      TRY(read_times(table, {hints.zone.value_or(TimeZone::local()), hints.order}, warnings));
  const Numbers watts = TRY(table.numbers(*power));
  const std::vector<ActivityColumn> activity = activity_columns(table, warnings);
  if (!hints.zone)
    warnings.push_back(
        file.name +
        ": its times name no zone, so this machine's is taken; --timezone says otherwise");

  std::map<std::pair<std::string, std::string>, GpuSeries> gpus;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!times[row]) continue;
    GpuSeries& series = gpus[{cell(row, host), cell(row, id)}];
    if (series.power.empty()) {
      series = {.node = cell(row, host),
                .gpu = id ? cell(row, id) : "0",
                .model = cell(row, name),
                .uuid = is_missing(cell(row, uuid)) ? "" : cell(row, uuid)};
    }
    if (!id && !series.power.empty() && series.power.back().time + 0.02 * units::s > *times[row] &&
        series.power.back().time <= *times[row]) {
      return bad_input(
          "{}: it seems to hold several GPUs, but does not say which is which; add index to "
          "--query-gpu",
          table.where(row));
    }
    series.power.push_back(
        {.time = *times[row], .value = watts[row].value_or(NAN), .line = table.line(row)});
    for (const ActivityColumn& column : activity)
      series.activity.add(column.name, *times[row], column.values[row].value_or(NAN));
  }
  std::vector<GpuSeries> all;
  all.reserve(gpus.size());
  for (auto& [key, series] : gpus) all.push_back(std::move(series));
  return all;
}

}  // namespace joulepod
