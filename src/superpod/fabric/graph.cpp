#include "superpod/fabric/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "base/formats/values.hpp"

namespace joulepod {
namespace {

struct LaneGeneration {
  std::string_view name;
  double gbit_per_s;
};

/// In the order of LaneSpeed. The rates are those that ibstat prints.
constexpr std::array<LaneGeneration, 10> lane_generations{{{"unknown", 0},
                                                           {"SDR", 2.5},
                                                           {"DDR", 5},
                                                           {"QDR", 10},
                                                           {"FDR10", 10},
                                                           {"FDR", 14},
                                                           {"EDR", 25},
                                                           {"HDR", 50},
                                                           {"NDR", 100},
                                                           {"XDR", 200}}};

const LaneGeneration& generation_of(LaneSpeed speed) {
  return lane_generations[static_cast<std::size_t>(speed)];
}

}  // namespace

Bandwidth LinkRate::bandwidth() const {
  return lanes * generation_of(speed).gbit_per_s * units::Gbit_per_s;
}

bool LinkRate::operator<(const LinkRate& other) const {
  return std::tuple(bandwidth(), lanes, speed) <
         std::tuple(other.bandwidth(), other.lanes, other.speed);
}

LaneSpeed lane_speed_named(std::string_view name) {
  const auto same_but_for_case = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  for (std::size_t i = lane_generations.size() - 1; i > 0; --i) {
    if (std::ranges::equal(name, lane_generations[i].name, same_but_for_case)) {
      return static_cast<LaneSpeed>(i);
    }
  }
  return LaneSpeed::unknown;
}

LaneSpeed lane_speed_at(std::string_view rate) {
  const auto gbit_per_s = to_number(rate);
  if (!gbit_per_s) return lane_speed_named(rate);
  // Tools may print the data rate, which is 80 % of the nominal one. FDR10's rate is that of QDR.
  for (std::size_t i = lane_generations.size() - 1; i > 0; --i) {
    const auto speed = static_cast<LaneSpeed>(i);
    if (speed != LaneSpeed::fdr10 && *gbit_per_s >= 0.8 * generation_of(speed).gbit_per_s)
      return speed;
  }
  return LaneSpeed::unknown;
}

std::string to_text(LinkRate rate) {
  const std::string_view speed = generation_of(rate.speed).name;
  if (rate.lanes <= 0) return std::string(speed);
  return fmt::format("{}x{}", rate.lanes, rate.known() ? speed : "");
}

LinkRate link_rate_named(std::string_view text) {
  constexpr int widest = 12;
  int lanes = 0;
  const char* const end = text.data() + text.size();
  const char* const x = std::from_chars(text.data(), end, lanes).ptr;
  if (x == text.data() || x == end || (*x != 'x' && *x != 'X')) return {0, lane_speed_named(text)};
  return {lanes > 0 && lanes <= widest ? lanes : 0, lane_speed_named({x + 1, end})};
}

LinkRate four_lanes_for(Bandwidth bandwidth) {
  LinkRate rate{4, LaneSpeed::sdr};
  while (rate.speed != LaneSpeed::xdr && rate.bandwidth() < 0.999 * bandwidth) {
    rate.speed = static_cast<LaneSpeed>(static_cast<int>(rate.speed) + 1);
  }
  return rate;
}

int FabricGraph::add(Device device) {
  devices_.push_back(std::move(device));
  plugs_.emplace_back();
  return size() - 1;
}

bool FabricGraph::connect(Port a, Port b, LinkRate rate) {
  if (a == b || plug(a) || plug(b)) return false;
  const int index = count_of(links_);
  links_.push_back({a, b, rate});
  for (const auto& [own, peer] : {std::pair(a, b), std::pair(b, a)}) {
    std::vector<Plug>& plugs = plugs_[own.device];
    plugs.insert(std::ranges::lower_bound(plugs, own.number, {}, &Plug::port),
                 {own.number, peer, index});
  }
  return true;
}

std::optional<Plug> FabricGraph::plug(Port port) const {
  const std::vector<Plug>& plugs = plugs_[port.device];
  const auto found = std::ranges::lower_bound(plugs, port.number, {}, &Plug::port);
  if (found == plugs.end() || found->port != port.number) return std::nullopt;
  return *found;
}

}  // namespace joulepod
