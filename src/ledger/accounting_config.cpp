#include "ledger/accounting_config.hpp"

#include "site/site_settings.hpp"

namespace joulepod {

AccountingConfig read_accounting_config(const TomlTable& file) {
  AccountingConfig config{.has_site = file.has("site")};
  SiteSettings settings;
  CoolingPlant plant;
  const SiteFile site = read_site_table(file.table("site"), settings, plant);
  if (site.grid_provider) config.grid_step = value_step(site.grid_provider->service);

  const TomlTable table = file.table("accounting");
  config.cluster = table.get("cluster", parse_text);
  config.embodied_per_gpu = table.get("embodied_per_gpu", parse_mass);
  table.update("lifetime", duration_in(units::day, 36525 * units::day), config.lifetime);
  const Contracts contracts{
      table.get("contracted_share", share_in(0, 1)).value_or(0),
      table.get("contracted_intensity", parse_intensity).value_or(Intensity{}),
      table.get("residual_intensity", parse_intensity)};
  if (table.has("contracted_intensity")) table.require("contracted_share");
  if (table.has("contracted_share") || contracts.residual) config.contracts = contracts;
  return config;
}

}  // namespace joulepod
