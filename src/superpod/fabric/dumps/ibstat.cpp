#include "superpod/fabric/dumps/ibstat.hpp"

#include <map>

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/values.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/skipped_lines.hpp"

namespace joulepod {
namespace {

constexpr std::string_view ibstat_opening = "CA '";
constexpr std::string_view ibstatus_opening = "Infiniband device '";

std::string status_text(std::string_view text) {
  return printable(cut_text(text, limits::name_bytes));
}

/// ibstatus puts a code first: "4: ACTIVE".
std::string_view without_state_code(std::string_view value) {
  Scanner scanner(value);
  return scanner.number() && scanner.take(":") ? scanner.rest() : value;
}

PortState port_state_named(std::string_view value) {
  const std::string state = lower(without_state_code(value));
  if (state.starts_with("act")) return PortState::active;
  return state.starts_with("down") ? PortState::down : PortState::waiting_for_manager;
}

/// The last four groups of "fe80:0000:0000:0000:0015:5dff:fd34:11eb".
std::uint64_t guid_in_gid(std::string_view gid) {
  std::uint64_t guid = 0;
  for (const std::string_view group : split(gid, ':')) {
    guid = guid << 16 | Scanner(group).hex().value_or(0);
  }
  return guid;
}

class StatusReader {
 public:
  std::vector<AdapterPort> ports;

  /// Returns false for a line that is not part of the tools' output.
  bool read(std::string_view line) {
    Scanner scanner(line);
    if (scanner.take(ibstat_opening) || scanner.take(ibstatus_opening)) {
      adapter_ = {.adapter = status_text(scanner.until("'").value_or(""))};
      return !scanner.take("port") || open_port(scanner.number());
    }
    if (scanner.take("Port ") && open_port(scanner.number())) return true;
    scanner = Scanner(line);
    const auto key = scanner.until(":");
    return key && !adapter_.adapter.empty() && set(fold(*key), scanner.rest());
  }

 private:
  bool open_port(std::optional<int> number) {
    if (!number) return false;
    ports.push_back(adapter_);
    ports.back().number = *number;
    return true;
  }

  bool set(const std::string& key, std::string_view value) {
    if (key == "catype") adapter_.model = status_text(value);
    if (key == "nodeguid") adapter_.node_guid = Scanner(value).hex().value_or(0);
    if (key.starts_with("ib")) return false;  // ibwarn, ibpanic
    if (ports.empty()) return true;
    AdapterPort& port = ports.back();
    if (key == "state") port.state = port_state_named(value);
    if (key == "physicalstate" || key == "physstate") {
      port.physical_state = status_text(without_state_code(value));
    }
    if (key == "rate") port.rate = to_number(Scanner(value).word()).value_or(0) * units::Gbit_per_s;
    if (key == "portguid") port.port_guid = Scanner(value).hex().value_or(0);
    if (key == "defaultgid") port.port_guid = guid_in_gid(value);
    if (key == "linklayer") port.ethernet = lower(value) == "ethernet";
    return true;
  }

  AdapterPort adapter_;
};

/// The host in "node001: CA 'mlx5_0'".
std::optional<std::string_view> host_before_adapter(std::string_view line) {
  Scanner scanner(line);
  const auto host = scanner.until(":");
  const bool opens = scanner.take(ibstat_opening) || scanner.take(ibstatus_opening);
  return opens ? host : std::nullopt;
}

}  // namespace

bool is_adapter_status(std::string_view text) {
  return (contains(text, ibstat_opening) && contains(text, "State:")) ||
         (contains(text, ibstatus_opening) && contains(text, "state:"));
}

Result<std::vector<HostStatus>> read_adapter_status(const TextFile& file, Warnings& warnings) {
  std::map<std::string_view, StatusReader> readers;
  SkippedLines skipped(file.name, warnings);
  scan_lines(file.text, [&](std::string_view line, int number) {
    if (const auto host = host_before_adapter(line)) readers.try_emplace(*host);
    Scanner scanner(line);
    const std::string_view prefix = scanner.until(":").value_or("");
    const bool prefixed = !prefix.empty() && readers.contains(prefix);
    const std::string_view own = prefixed ? scanner.rest() : line;
    if (own.empty()) return;
    if (!readers[prefixed ? prefix : ""].read(own)) skipped.skip(number, own);
  });
  skipped.finish();
  std::vector<HostStatus> hosts;
  for (auto& [host, reader] : readers) {
    if (reader.ports.size() > limits::host_ports) {
      return bad_input("{}: more than {} ports on one host; put \"HOST: \" before each line",
                       file.name, limits::host_ports);
    }
    if (!reader.ports.empty()) hosts.push_back({status_text(host), file.name, reader.ports});
  }
  if (hosts.empty())
    return bad_input("{}: no port is in it; give all that ibstat prints", file.name);
  return hosts;
}

}  // namespace joulepod
