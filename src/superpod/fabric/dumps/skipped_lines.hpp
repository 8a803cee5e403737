#pragma once

#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "base/core/text.hpp"

namespace joulepod {

/// Warns of the first few lines of a file that could not be read, and counts the rest.
class SkippedLines {
 public:
  SkippedLines(std::string file, Warnings& warnings)
      : file_(std::move(file)), warnings_(warnings) {}

  void add(int number, std::string_view why) {
    ++count_;
    if (count_ <= shown) warnings_.push_back(fmt::format("{}:{}: {}", file_, number, why));
  }

  void skip(int number, std::string_view line) {
    if (contains(line, "sim_connect")) return;  // Every tool prints this under ibsim.
    const bool timed_out = contains(line, "timed out") || contains(line, "bad status");
    add(number, fmt::format("skipped {}{}", quote(line),
                            timed_out ? "; a device did not answer, and may be left out" : ""));
  }

  void finish() {
    if (count_ <= shown) return;
    warnings_.push_back(fmt::format("{}: {} more odd lines were skipped", file_, count_ - shown));
  }

 private:
  static constexpr int shown = 5;

  std::string file_;
  Warnings& warnings_;
  int count_ = 0;
};

}  // namespace joulepod
