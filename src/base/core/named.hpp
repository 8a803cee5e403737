#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"
#include "base/core/text.hpp"

namespace joulepod {

/// The name that users write for a value. In a list, a value's first name is the one printed.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

template <class T, std::size_t N>
constexpr std::string_view name_in(const std::array<Named<T>, N>& names, T value) {
  return std::ranges::find(names, value, &Named<T>::value)->name;
}

/// The value of this name, but for case and punctuation. For text that need not be one.
template <class T, std::size_t N>
std::optional<T> value_named(const std::array<Named<T>, N>& names, std::string_view text) {
  auto found = std::ranges::find(names, text, &Named<T>::name);
  if (found == names.end()) {
    const auto folded_name = [](const Named<T>& each) { return fold(each.name); };
    found = std::ranges::find(names, fold(text), folded_name);
  }
  return found == names.end() ? std::nullopt : std::optional(found->value);
}

/// The entry whose `name`, or one of whose `aliases`, is `text` but for case and punctuation.
/// `what` names the kind of thing for the message: "GPU", "profile".
template <class Entries>
Result<typename Entries::value_type> find_named(const Entries& entries, std::string_view text,
                                                std::string_view what) {
  const std::string wanted = fold(text);
  const auto matches = [&](std::string_view name) { return fold(name) == wanted; };
  std::vector<std::string> names;
  for (const auto& entry : entries) {
    if (matches(entry.name)) return entry;
    names.emplace_back(entry.name);
  }
  if constexpr (requires { entries.front().aliases; }) {
    for (const auto& entry : entries) {
      if (std::ranges::any_of(entry.aliases, matches)) return entry;
    }
  }
  return bad_input("unknown {} {}; {}", what, quote(text), suggest(text, names));
}

template <class T, std::size_t N>
Result<T> parse_named(const std::array<Named<T>, N>& names, std::string_view text,
                      std::string_view what) {
  if (const auto value = value_named(names, text)) return *value;
  return Failure(find_named(names, text, what).error());
}

}  // namespace joulepod
