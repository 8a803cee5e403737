#include "inputs/site/energy_units.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"

namespace joulepod {
namespace {

struct Ratio {
  std::string numerator;
  Energy denominator;
};

/// The last word before "kWh" or "MWh", leaving out the name of the gas and "per".
std::optional<Ratio> ratio_in(std::string_view text) {
  std::string plain = lower(text);
  // A subscript two may have been saved as a question mark, or dropped.
  for (const std::string_view gas : {"co\u2082", "co2", "co?", "co_2"})
    plain = replace_all(plain, gas, " ");
  plain = replace_all(replace_all(join(words_of(plain), " "), "coeq", " "), " wh", "wh");
  std::vector<std::string> words =
      words_of(replace_all(replace_all(plain, "perkwh", " kwh"), "permwh", " mwh"));
  std::erase_if(words, [](const std::string& word) {
    return word == "per" || word == "e" || word == "eq" || word == "of" || word == "equivalent";
  });
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "kwh") return Ratio{words[i - 1], units::kWh};
    if (words[i] == "mwh") return Ratio{words[i - 1], units::MWh};
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> intensity_unit_in(std::string_view text) {
  constexpr Mass tonne = 1000 * units::kg;
  constexpr std::array<Named<Mass>, 9> masses{{{"g", units::g},
                                               {"grams", units::g},
                                               {"kg", units::kg},
                                               {"t", tonne},
                                               {"tonne", tonne},
                                               {"tonnes", tonne},
                                               {"lb", units::lb},
                                               {"lbs", units::lb},
                                               {"pounds", units::lb}}};
  const auto ratio = ratio_in(text);
  if (!ratio) return std::nullopt;
  const auto mass = parse_named(masses, ratio->numerator, "mass");
  if (!mass) return std::nullopt;
  return (*mass / units::g) / (ratio->denominator / units::kWh);
}

std::optional<PriceUnit> price_unit_in(std::string_view text) {
  constexpr std::array<Named<std::string_view>, 5> signs{{{"\u20ac", " eur "},
                                                          {"\u00a3", " gbp "},
                                                          {"\u00a2", " ct "},
                                                          {"US$", " usd "},
                                                          {"$", " dollars "}}};
  std::string named(text);
  for (const auto& [sign, word] : signs) named = replace_all(named, sign, word);
  const auto ratio = ratio_in(named);
  if (!ratio || intensity_unit_in(text)) return std::nullopt;
  const double per_mwh = units::MWh / ratio->denominator;
  const std::string& word = ratio->numerator;
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_one_of({"p", "pence"})) return PriceUnit{"GBP", per_mwh / 100};
  if (is_one_of({"ct", "cent", "cents"}) || (word == "c" && contains(lower(text), "c/")))
    return PriceUnit{"cents", per_mwh};
  if (is_one_of({"dollars"})) return PriceUnit{"$", per_mwh};
  if (is_one_of({"euro", "euros"})) return PriceUnit{"EUR", per_mwh};
  if (is_one_of({"yuan", "rmb"})) return PriceUnit{"CNY", per_mwh};
  // Any three letters may be a currency's code, but "Volume buy (MWh)" is no price.
  const std::string unspaced = replace_all(lower(text), " ", "");
  const bool is_volume = !contains(unspaced, "price") &&
                         (contains(unspaced, word + '(') || contains(unspaced, word + '['));
  if (word.size() != 3 || !std::ranges::all_of(word, is_letter) ||
      (is_volume && !is_one_of({"eur", "usd", "gbp", "cny"}))) {
    return std::nullopt;
  }
  std::string code = word;
  for (char& letter : code) letter = static_cast<char>(letter - 'a' + 'A');
  return PriceUnit{code, per_mwh};
}

bool is_same_currency(std::string_view a, std::string_view b) {
  return a == b || (a == "$" && b.ends_with('D')) || (b == "$" && a.ends_with('D'));
}

}  // namespace joulepod
