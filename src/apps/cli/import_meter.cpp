#include "apps/cli/import_meter.hpp"

namespace joulepod {
namespace {

/// Empty if the server has no such group.
Result<std::string> nodes_on_server(const Config& config, const ClientSettings& flags,
                                    const std::string& group) {
  ServerClient server = TRY(ServerClient::connect(config.server, flags));
  const Json answer = TRY(server.ask("GET", "/api/v1/groups"));
  for (const Json& each : answer.at("groups")) {
    if (each.at("name") == group) return each.at("nodes").get<std::string>();
  }
  return "";
}

Result<std::string> nodes_last_imported(LedgerStore& ledger, const std::string& group) {
  std::string nodes;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    for (const StoredMeter& each : snapshot.meters()) {
      if (each.extent && each.meter.scope.group == group) nodes = each.meter.scope.nodes;
    }
    return {};
  }));
  return nodes;
}

}  // namespace

void MeterArguments::declare(const Command& command) {
  command.option("--meter", "facility|it",
                 "The sources are readings of the facility's meter, or the IT's", meter);
  command.option("--group", "NAME", "With --meter: it feeds this group, and not the whole site",
                 group);
  command.option("--nodes", "LIST", "With --group: its nodes, if no server has that group", nodes);
  command.option("--query", "PROMQL", "With --meter and a URL: what to ask Prometheus", query);
  command.option("--step", "SPAN", "With --query: the time between its values; 1min by default",
                 step);
  command.options(meter_file_keys, file);
  command.flag("--remove", "With --meter and no source: remove its readings in the period", remove);
  command.options(client_keys, client);
}

Result<void> MeterArguments::check(const std::vector<std::string>& sources) const {
  if (!meter) {
    std::vector<OptionalSetting> others{group, nodes,         query,
                                        step,  client.server, client.token_file};
    for (const auto& key : meter_file_keys) others.push_back(file.*key.setting);
    for (const OptionalSetting& other : others) {
      if (other) return bad_input("{} goes with --meter facility or --meter it", other->place);
    }
    if (remove) return bad_input("--remove goes with --meter facility or --meter it");
    return {};
  }
  TRY(meter->read(one_of(meter_level_names)));
  const bool has_url = std::ranges::any_of(sources, is_prometheus_url);
  if (nodes && !group) return bad_input("--nodes goes with --group, which names them");
  if (remove && !sources.empty()) return bad_input("--remove takes a period, and no source");
  if (!remove && sources.empty())
    return bad_input("name the meter's export, or the URL of a Prometheus server");
  if (has_url && !query)
    return bad_input("say what to ask Prometheus, as with --query 'sum(pdu_power_watts)'");
  if (!has_url && (query || step))
    return bad_input("--query and --step go with the URL of a Prometheus server");
  return {};
}

Result<SiteMeter> MeterArguments::site_meter(const Config& config, LedgerStore& ledger) const {
  SiteMeter found;
  MeterScope& scope = found.scope;
  TRY(update(meter, one_of(meter_level_names), found.level));
  TRY(update(group, parse_meter_group, scope.group));
  TRY(update(nodes, parse_meter_nodes, scope.nodes));
  if (scope.is_site() || remove) return found;
  if (scope.nodes.empty() && (client.server || config.server.url))
    scope.nodes = TRY(nodes_on_server(config, client, scope.group));
  if (scope.nodes.empty()) scope.nodes = TRY(nodes_last_imported(ledger, scope.group));
  if (scope.nodes.empty())
    return bad_input("the nodes of group {} are not known; name them, as with --nodes dgx[001-004]",
                     quote(scope.group));
  return found;
}

Result<MeterReadings> MeterArguments::read(const std::string& path, const TimeHints& time,
                                           Warnings& warnings) const {
  return read_meter_file(path == "-" ? "/dev/stdin" : path, TRY(read_meter_options(file, time)),
                         warnings);
}

Result<MeterReadings> MeterArguments::fetch(const std::string& url, Period period,
                                            Warnings& warnings) const {
  MeterQuery asked{.url = url, .query = query.value().text};
  TRY(update(step, parse_meter_step, asked.step));
  return fetch_meter(asked, period, TRY(read_meter_options(file, {})), warnings);
}

}  // namespace joulepod
