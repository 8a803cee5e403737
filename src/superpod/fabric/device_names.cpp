#include "superpod/fabric/device_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "inputs/logs/scanner.hpp"

namespace joulepod {
namespace {

/// A director's chips share the chassis's name, so they keep their slot: "core1/L01/U2".
std::string short_switch_name(std::string_view description) {
  Scanner scanner(description);
  if (!scanner.take("MF0;")) return std::string(description);
  const auto name = scanner.until_last(":");
  if (!name) return std::string(scanner.rest());
  scanner.until("/");
  const std::string_view slot = scanner.rest();
  return contains(slot, "/") ? fmt::format("{}/{}", *name, slot) : std::string(*name);
}

bool is_default_host(std::string_view host) {
  constexpr std::array defaults{"localhost", "localhost.localdomain", "ubuntu", "debian", "(none)"};
  return std::ranges::find(defaults, lower(host)) != defaults.end();
}

bool is_factory_description(std::string_view description) {
  return description.starts_with("HCA-") || description.starts_with("mlx5_") ||
         contains(description, "Mellanox Technologies") || contains(description, "ConnectX") ||
         contains(description, "BlueField");
}

/// Removes and returns the leading digits, or the leading characters that are not digits.
std::string_view take_name_part(std::string_view& name) {
  std::size_t length = 1;
  while (length < name.size() && is_digit(name[length]) == is_digit(name[0])) ++length;
  const std::string_view part = name.substr(0, length);
  name.remove_prefix(length);
  return part;
}

std::vector<std::string_view> name_parts(std::string_view name) {
  std::vector<std::string_view> parts;
  while (!name.empty()) parts.push_back(take_name_part(name));
  return parts;
}

using SeriesEntry = std::pair<int, std::string>;

std::optional<std::string> interpolate_name(const SeriesEntry& a, const SeriesEntry& b,
                                            int position) {
  const auto first = name_parts(a.second);
  const auto second = name_parts(b.second);
  if (first.size() != second.size()) return std::nullopt;
  std::string name;
  int changes = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i] == second[i]) {
      name += first[i];
      continue;
    }
    const auto from = Scanner(first[i]).number();
    const auto to = Scanner(second[i]).number();
    if (!is_digit(first[i][0]) || !from || !to) return std::nullopt;
    const std::int64_t scaled_change = (std::int64_t{*to} - *from) * (position - a.first);
    const int distance = b.first - a.first;
    const std::int64_t number = *from + scaled_change / distance;
    if (scaled_change % distance != 0 || number < 0) return std::nullopt;
    name += fmt::format("{:0{}}", number, std::min(first[i].size(), second[i].size()));
    ++changes;
  }
  return changes == 1 ? std::optional(name) : std::nullopt;
}

}  // namespace

Device described_device(DeviceKind kind, std::string_view description, std::uint64_t guid) {
  const std::string text = printable(Scanner(cut_text(description, limits::name_bytes)).rest());
  Device device{.kind = kind, .name = text, .guid = guid};
  if (device.is_switch()) {
    device.name = short_switch_name(text);
  } else if (contains(text, "Aggregation Node")) {
    device.kind = DeviceKind::aggregation_node;
  } else if (!is_factory_description(text)) {
    Scanner words(text);
    const std::string_view host = words.word();
    device.adapter = words.rest();
    if (!is_default_host(host)) device.host = host;
  }
  if (device.name.empty()) device.name = fmt::format("{:#018x}", guid);
  return device;
}

std::string adapter_label(std::string_view adapter, int port) {
  Scanner scanner(adapter);
  const auto number = scanner.take("HCA-") ? scanner.number() : std::nullopt;
  const bool renamed = number && *number > 0;
  std::string label = renamed ? fmt::format("mlx5_{}", *number - 1) : std::string(adapter);
  if (port > 1) label += fmt::format("/{}", port);
  return label;
}

std::string name_pattern(std::string_view name) {
  std::string pattern;
  while (!name.empty()) {
    const std::string_view part = take_name_part(name);
    pattern += is_digit(part[0]) ? "#" : part;
  }
  return pattern;
}

bool NaturalOrder::operator()(std::string_view a, std::string_view b) const {
  while (!a.empty() && !b.empty()) {
    const std::string_view left = take_name_part(a);
    const std::string_view right = take_name_part(b);
    if (left == right) continue;
    const bool by_length = is_digit(left[0]) && is_digit(right[0]) && left.size() != right.size();
    return by_length ? left.size() < right.size() : left < right;
  }
  return !b.empty();
}

std::optional<std::string> name_in_series(const std::map<int, std::string>& names, int position) {
  if (names.size() < 2) return std::nullopt;
  auto after = names.upper_bound(position);
  if (after == names.begin()) ++after;
  if (after == names.end()) --after;
  return interpolate_name(*std::prev(after), *after, position);
}

bool is_host_name(std::string_view name) {
  const auto is_alphanumeric = [](char c) { return is_letter(c) || is_digit(c); };
  const auto is_allowed = [&](char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && is_alphanumeric(name.front()) && std::ranges::all_of(name, is_allowed);
}

}  // namespace joulepod
