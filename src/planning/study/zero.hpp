#pragma once

#include "base/formats/values.hpp"

namespace joulepod::study {

/// Lets a parser of positive quantities also take "0" or "0W", which a what-if may well ask.
template <class Q>
Parser<Q> or_zero(Result<Q> (*parse)(std::string_view)) {
  return [parse](std::string_view text) -> Result<Q> {
    const auto value = split_unit(text);
    if (value && value->number == 0 && std::ranges::all_of(value->unit, is_letter)) return Q{};
    return parse(text);
  };
}

}  // namespace joulepod::study
