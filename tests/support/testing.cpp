#include "support/testing.hpp"

#include <rapidcheck.h>

#include <sstream>

#include "base/formats/timestamp.hpp"

namespace joulepod::test {

Instant at(std::string_view time) {
  Warnings ignored;
  return must(parse_time(time, {}, ignored));
}

int any_int(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

double any_number(double least, double most) {
  constexpr int steps = 1'000'000;
  return least + (most - least) * any_int(0, steps) / steps;
}

void for_all(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20240707;
  parameters.maxSuccess = cases;
  const auto result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

void holds(bool condition, const std::string& claim) {
  if (!condition) RC_FAIL("It does not hold that " + claim);
}

}  // namespace joulepod::test
