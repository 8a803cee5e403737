#pragma once

#include <map>
#include <type_traits>
#include <vector>

#include "base/core/fields.hpp"
#include "base/core/named.hpp"
#include "base/core/time.hpp"
#include "base/formats/json.hpp"

// JSON for records that are stored or sent. A type lists its keys once, for both directions:
//
//   void fields(auto& field, Like<Job> auto& job) { field("id", job.id); ... }
//
// An enum gives `names_of(value)`. Quantities are in base units, so end their keys in _w, _s or _j.
// A missing key keeps its default and an unknown one is passed over, so keys can be added later.

namespace joulepod {

/// RFC 3339, with milliseconds where there are any.
std::string format_precise(Instant t);
/// Throws std::invalid_argument, as the readers below do.
Instant parse_precise(const std::string& text);

namespace detail {
template <class T>
concept Maybe = requires(T value) {
  value.has_value();
};
template <class T>
concept Keyed = requires {
  typename T::mapped_type;
};
template <class T>
concept Listed = requires(T value) {
  value.insert(value.end(), typename T::value_type{});
};
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Measure = requires(T value) {
  value.base();
};
/// A type that wraps one string.
template <class T>
concept Textual = requires(const T& value) {
  T::from_text(value.text());
};

}  // namespace detail

template <class T>
Json to_record(const T& value) {
  if constexpr (detail::Plain<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name_in(names_of(value), value);
  } else if constexpr (detail::Textual<T>) {
    return value.text();
  } else if constexpr (std::is_same_v<T, Instant>) {
    return format_precise(value);
  } else if constexpr (detail::Measure<T>) {
    return value.base();
  } else if constexpr (detail::Maybe<T>) {
    return value ? to_record(*value) : Json(nullptr);
  } else if constexpr (detail::Keyed<T>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = to_record(item);
    return object;
  } else if constexpr (detail::Listed<T>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(to_record(item));
    return array;
  } else {
    Json object = Json::object();
    const auto field = [&](const char* key, const auto& item) { object[key] = to_record(item); };
    fields(field, value);
    return object;
  }
}

template <class T>
void read_record(const JsonInput& json, T& value) {
  const auto expect = [](bool found, const char* what) {
    if (!found) throw std::invalid_argument(what);
  };
  if constexpr (detail::Plain<T>) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      expect(json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
             "expected a whole number");
    }
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto named = parse_named(names_of(value), json.get<std::string>(), "value");
    if (!named) throw std::invalid_argument(named.error().message);
    value = *named;
  } else if constexpr (detail::Textual<T>) {
    value = T::from_text(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, Instant>) {
    value = parse_precise(json.get<std::string>());
  } else if constexpr (detail::Measure<T>) {
    value = T(json.get<double>());
  } else if constexpr (detail::Maybe<T>) {
    value.reset();
    if (!json.is_null()) read_record(json, value.emplace());
  } else if constexpr (detail::Keyed<T>) {
    expect(json.is_object(), "expected an object");
    for (auto item = json.begin(); item != json.end(); ++item)
      read_record(*item, value[item.key()]);
  } else if constexpr (detail::Listed<T>) {
    expect(json.is_array(), "expected a list");
    value.clear();
    for (const JsonInput& entry : json) {
      typename T::value_type item{};
      read_record(entry, item);
      value.insert(value.end(), std::move(item));
    }
  } else {
    expect(json.is_object(), "expected an object");
    const auto field = [&](const char* key, auto& item) {
      if (const auto found = json.find(key); found != json.end()) read_record(*found, item);
    };
    fields(field, value);
  }
}

template <class T>
Result<T> from_record(const JsonInput& json) {
  try {
    T value{};
    read_record(json, value);
    return value;
  } catch (const std::exception& error) {
    return bad_input("{}", printable(error.what()));
  }
}

/// `name` says what the text is, for messages.
template <class T>
Result<T> parse_record(const std::string& name, std::string text) {
  return located(name, from_record<T>(TRY(parse_json({name, std::move(text)}))));
}

/// For bringing an earlier version's JSON up to date. JSON of another shape than `edit` expects is
/// bad input.
Result<void> edit_record(JsonInput& json, const std::function<void(JsonInput&)>& edit);

/// On one line. Bytes that are not UTF-8 are replaced.
std::string compact(const Json& value);

}  // namespace joulepod
