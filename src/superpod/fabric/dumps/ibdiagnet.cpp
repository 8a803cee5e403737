#include <map>

#include "base/core/limits.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/formats.hpp"

// ibdiagnet's ibdiagnet2.net_dump: a table for each switch, with cells between colons.
namespace joulepod {
namespace {

/// "leaf01", Mellanox, 0x1070fd03001adeb4, LID 24328
std::optional<DeviceRecord> net_dump_heading(std::string_view line) {
  Scanner scanner(line);
  const auto description = scanner.take("\"") ? scanner.until_last("\",") : std::nullopt;
  const auto guid = description && scanner.until("0x") ? scanner.hex() : std::nullopt;
  if (!guid || !contains(scanner.rest(), "LID")) return std::nullopt;
  const bool adapter = contains(*description, " mlx5_") || contains(*description, " HCA-") ||
                       contains(*description, "ConnectX") || contains(*description, "Aggregation");
  return DeviceRecord{.kind = adapter ? DeviceKind::adapter : DeviceKind::fabric_switch,
                      .guid = *guid,
                      .description = *description};
}

/// The port number of a front-panel label, by the rule that the file's own comment gives.
int port_of_label(std::string_view label) {
  std::vector<int> parts;
  for (const std::string_view part : split(label, '/')) {
    parts.push_back(std::clamp(Scanner(part).number().value_or(0), 0, limits::device_ports));
  }
  switch (parts.size()) {
    case 1:
      return parts[0];
    case 2:  // port/split
      return 2 * (parts[0] - 1) + parts[1];
    case 3:  // ASIC/cage/port
      return 2 * (parts[1] - 1) + parts[2];
    case 4:  // ASIC/cage/port/split
      return 4 * (parts[1] - 1) + 2 * (parts[2] - 1) + parts[3];
    default:
      return 0;
  }
}

class NetDumpReader {
 public:
  bool read(std::string_view line, int number) {
    if (const auto heading = net_dump_heading(line)) {
      dump_.records.push_back(*heading);
    } else if (is_net_dump_line(line)) {
      columns_ = split(line, ':');
      for (std::string_view& column : columns_) column = trim(column);
    } else if (!line.starts_with('#')) {
      return !dump_.records.empty() && read_row(line, number);
    }
    return true;
  }

  /// A row gives the remote port as a front-panel label. The remote switch's table has its number.
  DumpRecords finish() {
    for (std::size_t i = 0; i < peer_labels_.size(); ++i) {
      LinkRecord& link = dump_.links[i];
      const auto known = ports_.find({link.peer.guid, peer_labels_[i]});
      link.peer_port = known != ports_.end() ? known->second : port_of_label(peer_labels_[i]);
      link.peer.kind = infer_device_kind(link.peer.description, link.peer_port);
    }
    return std::move(dump_);
  }

 private:
  bool read_row(std::string_view line, int number) {
    std::map<std::string_view, std::string_view> cells;
    Scanner scanner(line);
    for (const std::string_view& column : columns_) {
      // The last cell is a description, which may hold colons.
      const auto cell = &column == &columns_.back() ? std::nullopt : scanner.until(":");
      cells[column] = trim(cell ? *cell : scanner.rest());
      if (!cell) break;
    }
    const auto port = Scanner(cells["IB#"]).number();
    if (!port) return false;
    ports_[{dump_.records.back().guid, cells["#"]}] = *port;
    if (cells["Sta"] == "DOWN") return true;
    const auto guid = Scanner(cells["Neighbor Guid"]).hex();
    Scanner quoted(cells["Neighbor Description"]);
    const auto description = quoted.take("\"") ? quoted.until_last("\"") : std::nullopt;
    if (!guid || !description) return false;
    dump_.links.push_back(
        {.record = dump_.records.size() - 1,
         .port = *port,
         .peer = {.guid = *guid, .description = *description},
         .rate = {link_rate_named(cells["LWA"]).lanes, lane_speed_at(cells["LSA"])},
         .active = cells["Sta"] == "ACT",
         .line = number});
    peer_labels_.push_back(cells["N#"]);
    return true;
  }

  DumpRecords dump_;
  std::vector<std::string_view> columns_;
  std::vector<std::string_view> peer_labels_;
  std::map<std::pair<std::uint64_t, std::string_view>, int> ports_;
};

}  // namespace

bool is_net_dump_line(std::string_view line) {
  return contains(line, "IB#") && contains(line, "Neighbor Guid");
}

DumpRecords parse_net_dump(std::string_view text, SkippedLines& skipped) {
  NetDumpReader reader;
  scan_lines(text, [&](std::string_view line, int number) {
    if (!reader.read(line, number)) skipped.skip(number, line);
  });
  return reader.finish();
}

}  // namespace joulepod
