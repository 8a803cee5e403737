#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"
#include "base/core/text.hpp"

namespace joulepod {

/// Prometheus's text format. Every name gets the prefix joulepod_.
class Metrics {
 public:
  static constexpr const char* content_type = "text/plain; version=0.0.4; charset=utf-8";
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  /// A name that ends in _total is a counter's. What is unknown is left out.
  void add(std::string_view name, std::string_view help, std::optional<double> value,
           Labels labels = {}) {
    if (!value) return;
    std::string& family = families_[std::string(name)];
    if (family.empty()) {
      family = fmt::format("# HELP joulepod_{0} {1}\n# TYPE joulepod_{0} {2}\n", name, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    }
    std::string pairs;
    for (const auto& [key, text] : labels) {
      pairs += fmt::format("{}{}=\"{}\"", pairs.empty() ? "{" : ",", key,
                           replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""));
    }
    family += fmt::format("joulepod_{}{}{} {}\n", name, pairs, pairs.empty() ? "" : "}", *value);
  }

  void add_watts(std::string_view name, std::string_view help, std::optional<Power> power,
                 Labels labels = {}) {
    if (power) add(name, help, *power / units::W, labels);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

}  // namespace joulepod
