#include "model/site/built_in_sites.hpp"

#include "base/formats/embedded.hpp"
#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr std::string_view sites_folder = "sites/";
constexpr std::string_view extension = ".toml";

struct Entry {
  std::string name;
  std::vector<std::string> aliases;
  /// Set for the sites that are one annual factor.
  std::optional<Signal> factor;
};

Result<std::vector<Entry>> entries() {
  const TomlTable index = TRY(TomlTable::built_in("sites.toml"));
  std::vector<Entry> found;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.name.starts_with(sites_folder)) continue;
    const std::string name(file.name.substr(
        sites_folder.size(), file.name.size() - sites_folder.size() - extension.size()));
    found.push_back({name, index.table("aliases").list(name)});
  }
  const TomlTable china = index.table("china");
  const TomlTable factors = china.table("kg_per_kwh");
  const std::string source = china.need("source", parse_text);
  for (const std::string& place : factors.keys()) {
    found.push_back(
        {.name = place == "national" ? "china" : "china-" + place,
         .aliases = {place},
         .factor = Signal{.typical = Pattern({1000 * factors.need(place, number_in(0, 2))}),
                          .source = source}});
  }
  TRY(index.finish());
  return found;
}

Signal typical_in(const TomlTable& table, std::string_view key) {
  std::vector<double> values;
  for (const std::string& item : table.list(key)) {
    if (const auto value = to_number(item)) values.push_back(*value);
  }
  if (values.size() != Pattern::month_hours) table.fail(key, "needs 12 rows of 24 numbers");
  return {.typical = Pattern(std::move(values)), .source = table.need("source", parse_text)};
}

Result<BuiltInSite> read_site(const std::string& name) {
  const TomlTable file =
      TRY(TomlTable::built_in(fmt::format("{}{}{}", sites_folder, name, extension)));
  const TomlTable grid = file.table("grid");
  const TomlTable weather = file.table("weather");
  BuiltInSite site{.name = name,
                   .title = file.need("title", parse_text),
                   .direct = {typical_in(grid, "direct"), Basis::direct},
                   .weather = Weather{typical_in(weather, "temperature_c"),
                                      typical_in(weather, "humidity_percent"),
                                      file.need("altitude", parse_altitude)},
                   .liquid_fraction = file.get("liquid_fraction", share_in(0, 1))};
  if (grid.has("lifecycle")) site.lifecycle = {typical_in(grid, "lifecycle"), Basis::lifecycle};
  if (file.has("price")) {
    const TomlTable price = file.table("price");
    site.tariff = {typical_in(price, "per_mwh"), price.need("currency", parse_text)};
  }
  TRY(file.finish());
  return site;
}

}  // namespace

Result<std::vector<std::string>> built_in_site_names() {
  std::vector<std::string> names;
  for (const Entry& entry : TRY(entries())) names.push_back(entry.name);
  return names;
}

Result<BuiltInSite> load_built_in_site(std::string_view name) {
  const Entry entry = TRY(find_named(TRY(entries()), name, "site"));
  if (!entry.factor) return read_site(entry.name);
  return BuiltInSite{
      .name = entry.name, .title = entry.name, .direct = {*entry.factor, Basis::direct}};
}

}  // namespace joulepod
