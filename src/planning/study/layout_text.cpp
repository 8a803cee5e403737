#include "planning/study/layout_text.hpp"

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "planning/plan/layouts.hpp"

namespace joulepod::study {
namespace {

/// False if the folded text is no part of a layout.
bool pin_part(const std::string& part, LayoutPins& pins) {
  const auto number_in_part = [&](std::string_view before, std::string_view after = "") {
    std::string_view digits = part;
    if (!digits.starts_with(before)) return 0;
    digits.remove_prefix(before.size());
    if (digits.ends_with(after)) digits.remove_suffix(after.size());
    return integer_in(1, limits::gpus)(digits).value_or(0);
  };
  for (const LayoutRule& rule : layout_rules()) {
    if (const int value = number_in_part(fold(rule.key))) {
      pins.*rule.pin = value;
      return true;
    }
  }
  if (const int steps = number_in_part("syncevery", "steps")) {
    pins.sync_interval = steps;
  } else if (const auto sharding = parse_sharding(part == "unsharded" ? "none" : part)) {
    pins.sharding = *sharding;
  } else if (const auto recompute = parse_recompute(replace_all(part, "recompute", ""))) {
    pins.recompute = *recompute;
  } else {
    return false;
  }
  return true;
}

}  // namespace

Result<LayoutPins> with_pins(LayoutPins pins, std::string_view text) {
  const std::string flat = replace_all(text, "(", ",");
  for (const std::string_view part : split(flat, ',')) {
    // Folding would make 15 of 1.5.
    if (contains(part, ".") || !pin_part(fold(part), pins)) {
      return bad_input(
          "{} is no part of a layout; write one like \"tp 8, pp 4, micro-batch 1, zero1\"",
          quote(trim(part)));
    }
  }
  return pins;
}

}  // namespace joulepod::study
