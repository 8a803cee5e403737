// nvidia-smi dmon prints columns of fixed width, or with --format csv commas, under two comment
// lines that it repeats:
//
//   #Date       Time        gpu    pwr  gtemp
//   #YYYYMMDD   HH:MM:SS    Idx      W      C
//    20260302   10:00:00      0    600     50

#include "operation/ledger/import/telemetry.hpp"

namespace joulepod {
namespace {

/// Splits at anything but printable ASCII, and at commas, semicolons, quotes and #.
std::vector<std::string_view> dmon_cells(std::string_view line) {
  const auto is_in_cell = [](char c) {
    return c > ' ' && c <= '~' && c != ',' && c != ';' && c != '"' && c != '#';
  };
  std::vector<std::string_view> cells;
  for (auto begin = std::ranges::find_if(line, is_in_cell); begin != line.end();) {
    const auto end = std::find_if_not(begin, line.end(), is_in_cell);
    cells.emplace_back(begin, end);
    begin = std::find_if(end, line.end(), is_in_cell);
  }
  return cells;
}

/// dmon's headings, with those that --query-gpu has for the same.
constexpr std::array<Named<std::string_view>, 6> dmon_activity_headings{
    {{"sm", "utilization.gpu"},
     {"mem", "utilization.memory"},
     {"fb", "memory.used"},
     {"pclk", "clocks.sm"},
     {"txpci", "txpci"},
     {"rxpci", "rxpci"}}};

struct DmonColumns {
  std::size_t count = 0;
  std::size_t gpu = 0;
  std::optional<std::size_t> date, time, power;
  std::array<std::optional<std::size_t>, dmon_activity_headings.size()> activity;
};

std::optional<DmonColumns> dmon_header(const std::vector<std::string_view>& cells) {
  const auto column = [&](std::string_view name) -> std::optional<std::size_t> {
    const auto found = std::ranges::find(cells, name, lower);
    return found == cells.end() ? std::nullopt : std::optional(found - cells.begin());
  };
  const auto gpu = column("gpu");
  if (!gpu || !(column("pwr") || column("sm"))) return std::nullopt;
  DmonColumns columns{.count = cells.size(),
                      .gpu = *gpu,
                      .date = column("date"),
                      .time = column("time"),
                      .power = column("pwr")};
  std::ranges::transform(dmon_activity_headings, columns.activity.begin(), column,
                         &Named<std::string_view>::name);
  return columns;
}

std::string queried_header() {
  std::string header = "timestamp,index,power.draw";
  for (const auto& [own, queried] : dmon_activity_headings) header += fmt::format(",{}", queried);
  return header;
}

std::string dmon_date(std::string_view date) {
  if (date.size() != 8 || !std::ranges::all_of(date, is_digit)) return std::string(date);
  return fmt::format("{}/{}/{}", date.substr(0, 4), date.substr(4, 2), date.substr(6));
}

}  // namespace

bool looks_like_dmon_log(const TextFile& file) {
  const std::string_view opening = std::string_view(file.text).substr(0, 1 << 16);
  return std::ranges::any_of(split(opening, '\n'), [](std::string_view line) {
    return dmon_header(dmon_cells(line)).has_value();
  });
}

Result<std::vector<GpuSeries>> read_dmon_log(const TextFile& file, const TimeHints& hints,
                                             Warnings& warnings) {
  // It is written again as --query-gpu would have, line for line, so that messages name its lines.
  TextFile queried{.name = file.name};
  std::optional<DmonColumns> columns;
  std::vector<std::size_t> misfits;
  bool has_samples = false;
  const std::vector<std::string_view> lines = split(file.text, '\n');
  for (std::size_t number = 1; number <= lines.size(); ++number) {
    const std::vector<std::string_view> cells = dmon_cells(lines[number - 1]);
    // srun --label puts a number before the comments too.
    const bool is_sample = columns && !cells.empty() && is_digit(cells.front().front()) &&
                           !contains(lines[number - 1], "#");
    if (is_sample && cells.size() == columns->count) {
      has_samples = true;
      queried.text +=
          fmt::format("{} {},{},{}", dmon_date(cells[*columns->date]), cells[*columns->time],
                      cells[columns->gpu], cells[*columns->power]);
      for (const std::optional<std::size_t>& column : columns->activity)
        queried.text += fmt::format(",{}", column ? cells[*column] : "-");
    } else if (is_sample) {
      misfits.push_back(number);
    } else if (const auto header = dmon_header(cells)) {
      if (!header->date || !header->time || !header->power) {
        return bad_input(
            "{}:{}: it needs the columns Date, Time and pwr; log with nvidia-smi dmon "
            "-s p -o DT",
            file.name, number);
      }
      if (!columns) queried.text += queried_header();
      columns = header;
    }
    queried.text += '\n';
  }
  if (!misfits.empty() && !has_samples) {
    return bad_input(
        "{}:{}: its lines do not have one value for each heading; save dmon's output as it is",
        file.name, misfits.front());
  }
  if (!misfits.empty()) {
    warnings.push_back(
        fmt::format("{}:{}: a line that does not fit the header is left out ({} in all)", file.name,
                    misfits.front(), misfits.size()));
  }
  return read_smi_log(queried, hints, warnings);
}

}  // namespace joulepod
