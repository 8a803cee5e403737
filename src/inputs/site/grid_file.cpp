#include "inputs/site/grid_file.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "inputs/site/energy_units.hpp"
#include "inputs/site/grid_outages.hpp"
#include "inputs/site/provider_json.hpp"

namespace joulepod {
namespace {

constexpr double lb_per_mwh = (units::lb / units::g) / 1000;

using Columns = std::vector<std::size_t>;

/// The column that holds the series, and what its numbers mean.
struct Series {
  std::size_t column = 0;
  /// NESO's forecast, for the periods that have no actual value.
  std::optional<std::size_t> fallback;
  std::optional<double> unit;
  Basis basis = Basis::unstated;
};

Result<Table> read_timed_csv(const TextFile& file, Warnings& warnings) {
  Table table = TRY(Table::parse(file));
  TRY(use_timed_header(table, warnings));
  return table;
}

template <class Keep>
Columns columns_where(const Table& table, const Keep& keep) {
  Columns columns;
  for (std::size_t i = 0; i < table.header().size(); ++i) {
    if (!table.header()[i].empty() && keep(table.header()[i]) && !is_time_column(table, i)) {
      columns.push_back(i);
    }
  }
  return columns;
}

std::string headings(const Table& table, const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back(quote(table.header()[column]));
  return join(names, ", ");
}

Basis basis_in(std::string_view heading) {
  const std::string name = fold(heading);
  if (contains(name, "moer") || contains(name, "marginal")) return Basis::marginal;
  // "lca" must be a whole word, since "localcarbon" contains it.
  if (contains(name, "lifecycle") || std::ranges::count(heading_words(heading), "lca") > 0)
    return Basis::lifecycle;
  const bool direct = contains(name, "direct") && !contains(name, "indirect");
  return direct || contains(name, "aoer") ? Basis::direct : Basis::unstated;
}

/// The columns that may hold the series: those with a unit, or else any with numbers.
Result<Columns> candidates_in(const Table& table, const GridOptions& options) {
  Columns all = columns_where(table, [](std::string_view) { return true; });
  if (options.column) {
    if (const auto named = table.column({*options.column})) return Columns{*named};
    return bad_input("{}: there is no column {}; the columns are {}", table.where_header(),
                     quote(*options.column), headings(table, all));
  }
  Columns columns = columns_where(table, [](std::string_view h) { return intensity_unit_in(h); });
  if (!columns.empty()) return columns;
  if (const auto value = table.column({"moer", "co2_moer", "value"})) return Columns{*value};
  if (table.column({"actual"}) && table.column({"forecast"})) {
    return Columns{*table.column({"actual"}), *table.column({"forecast"})};
  }
  for (const std::size_t column : all) {
    if (table.numbers(column)) columns.push_back(column);
  }
  if (columns.empty() && all.size() == 1) return all;  // reading it names the bad cell
  if (columns.empty()) {
    return bad_input("{}: no column holds a carbon intensity; head one \"gCO2/kWh\"",
                     table.where_header());
  }
  return columns;
}

Result<Series> choose_series(const Table& table, const GridOptions& options) {
  Columns columns = TRY(candidates_in(table, options));
  const auto heading = [&](std::size_t column) -> const std::string& {
    return table.header()[column];
  };
  const auto with_word = [&](std::string_view word) {
    return std::ranges::find_if(columns,
                                [&](std::size_t c) { return contains(fold(heading(c)), word); });
  };
  if (columns.size() == 2 && with_word("actual") != columns.end() &&
      with_word("forecast") != columns.end()) {
    // NESO's tables have an index column, count generation only, and may leave out the unit.
    const bool neso = table.column({"index"}).has_value();
    const auto unit = intensity_unit_in(heading(*with_word("actual")));
    return Series{.column = *with_word("actual"),
                  .fallback = *with_word("forecast"),
                  .unit = neso ? unit.value_or(1) : unit,
                  .basis = neso ? Basis::direct : Basis::unstated};
  }
  const auto other_basis = [&](std::size_t column) {
    return basis_in(heading(column)) != options.basis.value_or(Basis::direct);
  };
  if (!std::ranges::all_of(columns, other_basis)) std::erase_if(columns, other_basis);
  if (columns.size() > 1) {
    return bad_input("{}: the intensity may be any of {}; choose one with --grid-column",
                     table.where_header(), headings(table, columns));
  }
  return Series{.column = columns[0],
                .unit = intensity_unit_in(heading(columns[0])),
                .basis = basis_in(heading(columns[0]))};
}

/// WattTime publishes whole lb/MWh, so values that are all whole pounds in grams were converted.
bool are_whole_pounds(const Numbers& values) {
  return std::ranges::count_if(values, [](const auto& value) { return value.value_or(0) > 0; }) >=
             3 &&
         std::ranges::all_of(values, [](const auto& value) {
           return std::abs(std::remainder(value.value_or(0) / lb_per_mwh, 1.0)) < 1e-4;
         });
}

Result<std::string_view> same_in_every_row(const Table& table, std::size_t column) {
  const std::string_view first = table.cell(0, column);
  for (std::size_t row = 1; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (cell.empty() || lower(cell) == lower(first)) continue;
    return bad_input("{}: {} changes from {} to {}; keep one in a file", table.where(row),
                     quote(table.header()[column]), quote(first), quote(cell));
  }
  return first;
}

/// For a heading with no unit: what the user, a column of units or the file's origin says.
Result<Series> with_unit(Series series, const Table& table, const Numbers& values,
                         const GridOptions& options, Warnings& warnings) {
  const std::string& heading = table.header()[series.column];
  if (const auto column = table.column({"units", "unit"}); column && !series.unit)
    series.unit = intensity_unit_in(TRY(same_in_every_row(table, *column)));
  if (const auto column = table.column({"signal_type"}))
    series.basis = basis_in(TRY(same_in_every_row(table, *column)));
  if (series.unit && options.unit && series.unit != options.unit) {
    return bad_input("{}: {} has another unit than --grid-unit; correct the one that is wrong",
                     table.where_header(), quote(heading));
  }
  if (!series.unit && are_whole_pounds(values) && options.unit.value_or(1) == 1) {
    if (!options.unit) {
      warnings.push_back(fmt::format(
          "{}: {} names no unit; its values are whole lb/MWh in g/kWh, so it is read as WattTime's "
          "marginal rate in g/kWh (--grid-unit says otherwise)",
          table.where_header(), quote(heading)));
    }
    series.unit = 1;
    series.basis = Basis::marginal;
  }
  if (!series.unit) series.unit = options.unit;
  if (!series.unit && (contains(fold(heading), "moer") || table.column({"point_time"}))) {
    series.unit = lb_per_mwh;
    if (series.basis == Basis::unstated) series.basis = Basis::marginal;
  }
  if (series.unit) return series;
  return bad_input(
      "{}: the unit of {} is ambiguous; put it in the header, as in \"intensity (gCO2/kWh)\", or "
      "add --grid-unit g/kWh, kg/kWh or lb/MWh",
      table.where_header(), quote(heading));
}

Result<void> to_g_per_kwh(Numbers& values, double unit, const Table& table, Warnings& warnings) {
  double highest = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row]) continue;
    const double intensity = *values[row] * unit;
    values[row] = intensity;
    highest = std::max(highest, intensity);
    if (intensity < 0 || intensity > highest_g_per_kwh) {
      return bad_input(
          "{}: {:g} g/kWh is no grid's intensity; check the unit in the header, and "
          "leave a missing value blank",
          table.where(row), intensity);
    }
  }
  if (highest > 0 && highest < 2) {
    warnings.push_back(
        fmt::format("{}: no value reaches 2 g/kWh; is the unit kg/kWh?", table.file()));
  }
  return {};
}

void blank_outages(Numbers& values, const Times& times, Basis basis, const Table& table,
                   Warnings& warnings) {
  std::vector<GridSample> samples;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (times[row] && values[row])
      samples.push_back({.time = *times[row], .g_per_kwh = *values[row], .row = row});
  }
  const std::vector<GridSample> zeros = outage_zeros(std::move(samples), basis);
  for (const GridSample& zero : zeros) values[zero.row].reset();
  if (!zeros.empty())
    warnings.push_back(table.where(zeros.front().row) + ": " + outage_warning(zeros));
}

Result<Signal> to_signal(const Table& table, const Times& times, const Numbers& values,
                         Warnings& warnings) {
  return Signal::recorded(TRY(to_recording(table, times, values, warnings)),
                          file_name(table.file()));
}

}  // namespace

Result<Grid> read_grid_file(const std::string& path, const GridOptions& options,
                            Warnings& warnings) {
  return read_grid(TRY(read_text_file(path, limits::data_file_bytes)), options, warnings);
}

Result<Grid> read_grid(const TextFile& file, const GridOptions& options, Warnings& warnings) {
  const Table table =
      TRY(looks_like_json(file) ? grid_table_from_json(file) : read_timed_csv(file, warnings));
  const Times times = TRY(read_times(table, options.time, warnings));
  Series series = TRY(choose_series(table, options));
  Numbers values = TRY(table.numbers(series.column));
  if (series.fallback) {
    // NESO writes 0 where its measurement failed.
    const Numbers forecast = TRY(table.numbers(*series.fallback));
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row].value_or(0) == 0) values[row] = forecast[row];
    }
  }
  series = TRY(with_unit(series, table, values, options, warnings));
  TRY(to_g_per_kwh(values, *series.unit, table, warnings));

  if (series.basis == Basis::unstated) series.basis = options.basis.value_or(series.basis);
  if (options.basis.value_or(series.basis) != series.basis) {
    return bad_input("{}: it has no {} figures; use --basis {}", table.file(),
                     name_of(*options.basis), name_of(series.basis));
  }
  if (!options.keep_zeros) blank_outages(values, times, series.basis, table, warnings);
  return Grid{TRY(to_signal(table, times, values, warnings)), series.basis};
}

Result<Tariff> read_price_file(const std::string& path, const TimeHints& hints,
                               Warnings& warnings) {
  const Table table =
      TRY(read_timed_csv(TRY(read_text_file(path, limits::data_file_bytes)), warnings));
  const Times times = TRY(read_times(table, hints, warnings));
  const Columns columns = columns_where(table, [](std::string_view h) { return price_unit_in(h); });
  if (columns.empty()) {
    return bad_input("{}: no column names a currency and a unit; head one like \"price (EUR/MWh)\"",
                     table.where_header());
  }
  if (columns.size() > 1) {
    return bad_input("{}: the price may be any of {}; keep one of them", table.where_header(),
                     headings(table, columns));
  }
  const PriceUnit unit = *price_unit_in(table.header()[columns[0]]);
  Numbers values = TRY(table.numbers(columns[0]));
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row]) continue;
    *values[row] *= unit.per_mwh;
    if (std::abs(*values[row]) > 1e9) {
      return bad_input("{}: that is no price; check the unit in the header", table.where(row));
    }
  }
  return Tariff{TRY(to_signal(table, times, values, warnings)), unit.currency};
}

}  // namespace joulepod
