#include "apps/cli/calibrate_meters.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "apps/config/accounting.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "operation/ledger/meter_windows.hpp"

namespace joulepod {
namespace {

/// The site's other keys play no part in its cooling.
bool is_key_of_cooling(const SettingKey<SiteSettings>& key) {
  constexpr std::array<std::string_view, 6> keys{"site",     "weather",  "liquid_fraction",
                                                 "altitude", "timezone", "date_order"};
  return std::ranges::count(keys, key.key) > 0;
}

Result<void> check_meter_flags(const CalibrationMeters& meters) {
  if (meters.in_ledger && (meters.facility_file || meters.it_file))
    return bad_input("--meters takes the ledger's readings; give either it or the meters' files");
  if (meters.facility_file.has_value() != meters.it_file.has_value())
    return bad_input("a PUE needs both meters; give --facility-meter and --it-meter");
  std::vector<OptionalSetting> of_files{meters.facility_columns, meters.it_columns};
  for (const auto& key : meter_file_keys) of_files.push_back(meters.format.*key.setting);
  for (const OptionalSetting& flag : of_files) {
    if (flag && !meters.it_file)
      return bad_input("{} goes with --facility-meter and --it-meter", flag->place);
  }
  for (const auto& key : site_keys) {
    const OptionalSetting& flag = meters.site.*key.setting;
    if (flag && !meters.are_asked_for())
      return bad_input("{} goes with --meters, or --facility-meter and --it-meter", flag->place);
  }
  return {};
}

Result<MeteredSite> readings_in_files(const CalibrationMeters& meters, const Config& config,
                                      Period period, Warnings& warnings) {
  TimeHints time;
  TRY(update(TRY(site_timezone(config, meters.site)), TimeZone::parse, time.zone));
  TRY(update(meters.site.date_order, parse_date_order, time.order));
  const auto read = [&](const Setting& file,
                        const OptionalSetting& columns) -> Result<std::vector<EnergyInterval>> {
    MeterFileSettings format = meters.format;
    format.columns = columns;
    auto readings = read_meter_file(file.text, TRY(read_meter_options(format, time)), warnings);
    if (!readings) {
      std::string& message = readings.error().message;
      message = replace_all(message, "--columns", replace_all(file.place, "-meter", "-columns"));
    }
    std::vector<EnergyInterval> intervals = TRY(std::move(readings)).intervals;
    std::erase_if(intervals, [&](const EnergyInterval& each) {
      return each.period.clipped_to(period) != each.period;
    });
    return intervals;
  };
  MeteredSite metered;
  metered.facility = TRY(read(*meters.facility_file, meters.facility_columns));
  metered.it = TRY(read(*meters.it_file, meters.it_columns));
  return metered;
}

Result<MeteredSite> readings_in_ledger(const Config& config, const OptionalSetting& path,
                                       Period period) {
  const Ledger ledger = TRY(open_ledger(config, path, LedgerStore::Access::read));
  MeteredSite metered;
  for (const MeterWindow& window : TRY(hourly_meter_energy(*ledger, period))) {
    metered.facility.push_back({window.period, window.facility.value()});
    metered.it.push_back({window.period, window.it.value()});
  }
  return metered;
}

}  // namespace

void CalibrationMeters::declare(const Command& command) {
  command.flag("--meters", "Fit the cooling to the ledger's readings of the site's meters",
               in_ledger);
  command.option("--facility-meter", "FILE", "Or to the export of the facility's meter",
                 facility_file);
  command.option("--it-meter", "FILE", "With --facility-meter: the IT meter's export", it_file);
  command.option("--facility-columns", "NAMES", "The columns to add up of the facility's export",
                 facility_columns);
  command.option("--it-columns", "NAMES", "The columns to add up of the IT's export", it_columns);
  const auto declare_key = [&](const auto& key, OptionalSetting& setting) {
    command.option("--" + replace_all(key.key, "_", "-"), key.value_name, key.help, setting);
  };
  for (const auto& key : meter_file_keys) {
    if (key.setting != &MeterFileSettings::columns) declare_key(key, format.*key.setting);
  }
  for (const auto& key : site_keys) {
    if (is_key_of_cooling(key)) declare_key(key, site.*key.setting);
  }
}

Result<std::optional<MeteredSite>> CalibrationMeters::read(const NodeSettings& node,
                                                           const QuerySettings& period,
                                                           const OptionalSetting& ledger,
                                                           Context& context) const {
  TRY(check_meter_flags(*this));
  if (!are_asked_for()) return std::nullopt;
  const Config config = TRY(load_config(node, {.gpus = true, .accounting = true}));
  const UsageFilter filter = TRY(read_filter(period, context.now, context.warnings));
  const Period asked{filter.from.value_or(Instant{}), filter.to.value_or(context.now)};
  MeteredSite metered = TRY(in_ledger ? readings_in_ledger(config, ledger, asked)
                                      : readings_in_files(*this, config, asked, context.warnings));
  if (metered.it.empty() || metered.facility.empty()) {
    return bad_input("the facility's and the IT's meter have no readings in common; {}",
                     in_ledger ? "add them with joulepod import --meter" : "check --from and --to");
  }

  SiteSettings settings = site;
  if (!settings.site && config.accounting.has_site)
    settings.site = Setting{config.path, config.path};
  const auto cluster = TRY(cluster_in(config, TRY(load_catalog(config.catalogs)), 1));
  const LiveWindow window{{metered.it.front().period.begin, metered.it.back().period.end},
                          context.now};
  metered.site = TRY(load_site_cooling(settings, cluster ? cluster->system.liquid_fraction : 0,
                                       context.warnings, window));
  return metered;
}

}  // namespace joulepod
