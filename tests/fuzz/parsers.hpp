#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace joulepod::test {

/// It takes any bytes, and may refuse them, but must not throw, crash or hang.
using Feed = std::function<void(std::string_view)>;
using Parsers = std::map<std::string, Feed>;

Parsers daemon_parsers();
Parsers file_parsers();
Parsers kubernetes_parsers();

/// Every parser that joulepod has of its own, by name.
inline Parsers all_parsers() {
  Parsers all = daemon_parsers();
  all.merge(file_parsers());
  all.merge(kubernetes_parsers());
  return all;
}

void ignore(const auto&... /*results*/) {}

}  // namespace joulepod::test
