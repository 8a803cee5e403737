#pragma once

// The libraries' headers that nearly every folder includes. Only cmake/Precompiled.cmake uses this.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <thread>
#include <tl/expected.hpp>
#include <unordered_map>
#include <vector>

/// Nothing calls it. It has the compiler instantiate both JSON classes once, here.
inline nlohmann::ordered_json instantiate_json(const nlohmann::json& input) {
  nlohmann::ordered_json output{{"text", input.at("text").get<std::string>()},
                                {"number", input.at("number").get<double>()}};
  output["list"].push_back(nlohmann::json::parse(input.dump()).size());
  return output.dump();
}
