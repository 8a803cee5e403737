#include "operation/node/cap_history.hpp"

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

/// Later ones are joined to the last.
constexpr std::size_t most_spells = 10;

std::string caps_of(const CapSpell& spell) {
  return spell.lowest == spell.highest ? format(spell.lowest)
                                       : format(spell.lowest) + " to " + format(spell.highest);
}

}  // namespace

void LostTime::change_rate(double new_rate, Duration uptime) {
  // The same rate leaves the journal as it is.
  if (new_rate == rate) return;
  total = by(uptime);
  at = uptime;
  rate = new_rate;
}

void track_cap(std::vector<CapSpell>& spells, std::optional<Power> cap, const std::string& reason,
               Instant now) {
  const auto is_open = [&] { return !spells.empty() && !spells.back().to; };
  if (is_open() && (!cap || spells.back().reason != reason)) {
    spells.back().to = now;
    if (now - spells.back().from < briefest_spell) spells.pop_back();
  }
  if (!cap) return;
  if (!is_open() && spells.size() < most_spells) spells.push_back({.from = now});
  CapSpell& spell = spells.back();
  const bool is_young = now - spell.from < briefest_spell;
  spell.lowest = is_young ? *cap : std::min(spell.lowest, *cap);
  spell.highest = is_young ? *cap : std::max(spell.highest, *cap);
  spell.to.reset();
  spell.reason = reason;
}

std::string describe(const CapSpell& spell) {
  return fmt::format("the power budget capped its GPUs at {} from {} UTC {}, to keep {}",
                     caps_of(spell), format_time(spell.from),
                     spell.to ? "for " + format(*spell.to - spell.from) : "on", spell.reason);
}

const CapSpell* lasting_spell(const std::vector<CapSpell>& spells, Instant now) {
  const bool lasts =
      !spells.empty() && !spells.back().to && now - spells.back().from >= briefest_spell;
  return lasts ? &spells.back() : nullptr;
}

std::optional<std::string> take_cap_notice(std::vector<CapSpell>& spells, const LostTime& lost,
                                           const Moment& now) {
  if (spells.empty()) return std::nullopt;
  CapSpell& spell = spells.back();
  if (lasting_spell(spells, now.wall) != nullptr && !spell.start_told) {
    spell.start_told = true;
    return fmt::format(
        "the power budget has capped this job's GPUs at {} since {} UTC, to keep {}. It takes an "
        "estimated {} longer while that lasts",
        caps_of(spell), format_time(spell.from), spell.reason,
        format_share(lost.rate / (1 - lost.rate)));
  }
  if (!spell.to || spell.end_told) return std::nullopt;
  spell.end_told = true;
  return fmt::format(
      "the power budget's cap for {} ended {} UTC. Caps have cost this job an estimated {}",
      spell.reason, format_time(*spell.to), format(lost.by(now.uptime)));
}

}  // namespace joulepod
