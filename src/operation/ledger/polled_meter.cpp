#include "operation/ledger/polled_meter.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

PolledMeter read_polled_meter(const TomlTable& table, const std::string& name) {
  PolledMeter polled{.name = name};
  polled.meter.level = table.need("meter", one_of(meter_level_names));
  table.update("group", parse_meter_group, polled.meter.scope.group);
  table.update("nodes", parse_meter_nodes, polled.meter.scope.nodes);
  if (table.has("nodes")) table.require("group");
  polled.query.url = table.need("url", parse_text);
  polled.query.query = table.need("query", parse_text);
  table.update("step", parse_meter_step, polled.query.step);
  polled.query.ca_file = table.get("ca_file", path_in(table));
  polled.token_file = table.get("token_file", path_in(table));
  table.update("every", duration_in(units::s, units::day), polled.every);
  MeterFileSettings settings;
  fill_from(table, meter_file_keys, settings);
  if (auto options = read_meter_options(settings, {})) {
    polled.options = std::move(*options);
  } else {
    table.fail("query", options.error().message);
  }
  return polled;
}

}  // namespace

std::vector<PolledMeter> read_polled_meters(const TomlTable& meters) {
  std::vector<PolledMeter> all;
  for (const std::string& name : meters.keys()) {
    PolledMeter polled = read_polled_meter(meters.table(name), name);
    for (const PolledMeter& other : all) {
      if (other.meter.level != polled.meter.level ||
          other.meter.scope.group != polled.meter.scope.group)
        continue;
      meters.fail(name, fmt::format("{} is the same meter as {}; give each a group of its own, or "
                                    "add them up in one query",
                                    quote(name), quote(other.name)));
    }
    all.push_back(std::move(polled));
  }
  return all;
}

Result<std::string> parse_meter_group(std::string_view text) {
  if (trim(text).empty() || text.size() > limits::name_bytes)
    return bad_input("give the group a name of up to {} bytes, such as rack1", limits::name_bytes);
  return std::string(trim(text));
}

Result<std::string> parse_meter_nodes(std::string_view text) {
  const std::vector<std::string> names = TRY(expand_hosts(text));
  if (names.empty()) return bad_input("name the group's nodes, such as dgx[001-032]");
  return compress_hosts(names);
}

Result<Duration> parse_meter_step(std::string_view text) {
  return duration_in(units::s, units::h)(text);
}

}  // namespace joulepod
