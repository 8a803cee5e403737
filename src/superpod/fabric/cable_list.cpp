#include "superpod/fabric/cable_list.hpp"

#include <unordered_map>

#include "base/core/limits.hpp"
#include "base/formats/csv.hpp"
#include "base/formats/table.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

/// What people and UFM's topology files call a cable's two ends.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> cable_end_names{
    {{"from", "to"}, {"source", "destination"}, {"src", "dst"}, {"start", "end"}, {"a", "b"}}};

struct CableEndColumns {
  std::size_t device = 0;
  std::size_t port = 0;
  std::optional<std::size_t> adapter;
};

struct CableColumns {
  CableEndColumns from, to;
  std::optional<std::size_t> rate, version;
};

std::optional<CableEndColumns> cable_end_columns(const Table& table, std::string_view name) {
  const std::string end(name);
  const auto device = table.column({end + "device", end, end + "name"});
  const auto port = table.column({end + "port"});
  if (!device || !port) return std::nullopt;
  return CableEndColumns{*device, *port, table.column({end + "adapter", end + "hca"})};
}

Result<CableColumns> find_cable_columns(Table& table) {
  for (const auto& [from_name, to_name] : cable_end_names) {
    for (std::size_t row = 0; row < std::min(table.rows(), limits::title_rows); ++row) {
      bool is_header = false;
      for (std::size_t i = 0; i < table.width(row); ++i)
        is_header |= fold(table.cell(row, i)) == std::string(to_name) + "port";
      if (!is_header) continue;
      TRY(table.use_header(row));
      const auto from = cable_end_columns(table, from_name);
      const auto to = cable_end_columns(table, to_name);
      if (!from || !to) break;
      return CableColumns{*from, *to, table.column({"rate", "speed"}), table.column({"version"})};
    }
  }
  return bad_input(
      "{}: a cable list needs the columns from_device, from_port, to_device and "
      "to_port; `joulepod pod design --output` writes an example",
      table.file());
}

bool names_an_adapter(std::string_view word) {
  const std::string name = lower(word);
  return name.starts_with("mlx") || name.starts_with("hca") || name.starts_with("ibp");
}

/// The adapter may be in a column of its own, in the port's column, or after the host's name.
Result<std::pair<Device, int>> read_cable_end(const Table& table, std::size_t row,
                                              const CableEndColumns& columns) {
  std::string_view name = table.cell(row, columns.device);
  std::string_view port = table.cell(row, columns.port);
  std::string_view adapter = columns.adapter ? table.cell(row, *columns.adapter) : "";
  if (name.empty()) return bad_input("one end has no device; name both ends of the cable");
  if (adapter.empty() && names_an_adapter(port)) std::swap(adapter, port);
  const std::size_t space = name.rfind(' ');
  if (adapter.empty() && space != std::string_view::npos &&
      names_an_adapter(name.substr(space + 1))) {
    adapter = name.substr(space + 1);
    name = trim(name.substr(0, space));
  }
  if (port.empty() && !adapter.empty()) port = "1";
  const int number = TRY(located("port", integer_in(1, limits::device_ports)(port)));
  if (adapter.empty()) return std::pair(Device{.name = printable(name)}, number);
  return std::pair(Device{.kind = DeviceKind::adapter,
                          .name = printable(fmt::format("{} {}", name, adapter)),
                          .host = printable(name),
                          .adapter = printable(adapter)},
                   number);
}

Result<LinkRate> read_cable_rate(std::string_view text) {
  LinkRate rate = link_rate_named(text);
  if (text.empty()) return rate;
  if (rate.speed == LaneSpeed::unknown) {
    const auto bandwidth = parse_bandwidth(std::string(text) + (text.ends_with('G') ? "b/s" : ""));
    if (bandwidth) return four_lanes_for(*bandwidth);
    return bad_input("{} is no link rate; write one such as 4xNDR, or leave it blank", quote(text));
  }
  if (rate.lanes == 0) rate.lanes = 4;
  return rate;
}

class CableListReader {
 public:
  CableListReader(const Table& table, const CableColumns& columns)
      : table_(table), columns_(columns) {}

  Result<void> add(std::size_t row) {
    const std::string_view version = columns_.version ? table_.cell(row, *columns_.version) : "";
    if (to_number(version).value_or(0) > cable_list_version)
      return bad_input("this list has version {}; use a newer joulepod", quote(version));
    const Port from = TRY(port_of(row, columns_.from));
    const Port to = TRY(port_of(row, columns_.to));
    const LinkRate rate =
        TRY(read_cable_rate(columns_.rate ? table_.cell(row, *columns_.rate) : ""));
    // Many lists have each cable twice, once from each end.
    const auto plugged = graph_.plug(from);
    if (plugged && plugged->peer == to) return {};
    if (graph_.connect(from, to, rate)) return {};
    const Port taken = plugged ? from : to;
    return bad_input(
        "port {} of {} is used twice; give each port one cable, and name a host's adapters",
        taken.number, quote(graph_.device(taken.device).name));
  }

  FabricGraph finish() { return std::move(graph_); }

 private:
  Result<Port> port_of(std::size_t row, const CableEndColumns& columns) {
    auto [device, number] = TRY(read_cable_end(table_, row, columns));
    const auto [known, is_new] = devices_.try_emplace(device.name, graph_.size());
    if (is_new) graph_.add(std::move(device));
    if (graph_.size() > limits::fabric_devices) {
      return bad_input("more than the limit of {} devices; list one subnet",
                       limits::fabric_devices);
    }
    return Port{known->second, number};
  }

  const Table& table_;
  const CableColumns& columns_;
  FabricGraph graph_;
  std::unordered_map<std::string, int> devices_;
};

void add_cable_end(Json& cells, const Device& device, int port) {
  const bool split_name = !device.host.empty() && !device.adapter.empty();
  cells.push_back(split_name ? device.host : device.name);
  cells.push_back(split_name ? device.adapter : "");
  cells.push_back(port);
}

}  // namespace

std::string cable_list_csv(const FabricGraph& graph, std::span<const CableRoute> routes) {
  std::string text =
      csv_line({"cable", "from_device", "from_adapter", "from_port", "to_device", "to_adapter",
                "to_port", "rate", "from_rack", "to_rack", "length_m", "medium", "version"});
  for (std::size_t i = 0; i < graph.links().size(); ++i) {
    const Link& link = graph.links()[i];
    const CableRoute route = routes.empty() ? CableRoute{} : routes[i];
    Json cells = Json::array({i + 1});
    add_cable_end(cells, graph.device(link.a.device), link.a.number);
    add_cable_end(cells, graph.device(link.b.device), link.b.number);
    cells.push_back(link.rate.known() ? to_text(link.rate) : "");
    cells.push_back(route.from_rack);
    cells.push_back(route.to_rack);
    cells.push_back(routes.empty() ? "" : fmt::format("{:g}", route.length / units::m));
    cells.push_back(route.medium);
    cells.push_back(cable_list_version);
    text += csv_line(cells);
  }
  return text;
}

bool is_cable_list(std::string_view text) {
  const std::vector<std::string_view> lines = split(text.substr(0, 8192), '\n');
  return std::ranges::any_of(lines, [](std::string_view line) {
    const std::string letters = fold(line);
    return line.find_first_of(",;\t") != std::string_view::npos &&
           std::ranges::any_of(cable_end_names, [&](const auto& ends) {
             return contains(letters, std::string(ends.first) + "port") &&
                    contains(letters, std::string(ends.second) + "port");
           });
  });
}

Result<FabricGraph> read_cable_list(const TextFile& file) {
  Table table = TRY(Table::parse(file));
  const CableColumns columns = TRY(find_cable_columns(table));
  if (table.rows() == 0) return bad_input("{}: it lists no cable; add a row for each", file.name);
  CableListReader reader(table, columns);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (auto added = reader.add(row); !added) TRY(located(table.where(row), std::move(added)));
  }
  return reader.finish();
}

}  // namespace joulepod
