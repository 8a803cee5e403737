#include "node/ceiling.hpp"

#include "formats/human.hpp"

namespace joulepod {
namespace {

/// A job starts under its idle GPUs' ceiling until the next decision, which is not worth a note.
constexpr Duration briefest_spell = 5 * units::s;
/// Later ones are joined to the last.
constexpr std::size_t most_spells = 10;

}  // namespace

void track_cap(std::vector<CapSpell>& spells, std::optional<Power> cap, const std::string& reason,
               Instant now) {
  const auto is_open = [&] { return !spells.empty() && !spells.back().to; };
  if (is_open() && (!cap || spells.back().reason != reason)) {
    spells.back().to = now;
    if (now - spells.back().from < briefest_spell) spells.pop_back();
  }
  if (!cap) return;
  if (!is_open() && spells.size() < most_spells) spells.push_back({now, {}, *cap, *cap, reason});
  CapSpell& spell = spells.back();
  if (now - spell.from < briefest_spell) spell.lowest = spell.highest = *cap;
  spell = {spell.from, {}, std::min(spell.lowest, *cap), std::max(spell.highest, *cap), reason};
}

std::string describe(const CapSpell& spell) {
  const std::string caps = spell.lowest == spell.highest
                               ? format(spell.lowest)
                               : format(spell.lowest) + " to " + format(spell.highest);
  return fmt::format("the power budget capped its GPUs at {} from {} UTC {}, to keep {}", caps,
                     format_time(spell.from),
                     spell.to ? "for " + format(*spell.to - spell.from) : "on", spell.reason);
}

}  // namespace joulepod
