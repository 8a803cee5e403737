#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <random>

#include "base/core/result.hpp"
#include "base/core/text.hpp"
#include "base/core/time.hpp"
#include "support/process.hpp"

/// Skips a test that lacks something, or fails it under scripts/test --no-skips.
#define NEEDS(condition, what)                                               \
  if (!(condition)) {                                                        \
    if (std::getenv("JOULEPOD_NO_SKIPS")) FAIL() << "This needs " << (what); \
    GTEST_SKIP() << "This needs " << (what);                                 \
  }
#define NEEDS_DATA() \
  NEEDS(::joulepod::file_exists(::joulepod::test::in_data("README.md")), "../shared/data")
#define NEEDS_PROGRAM(name) NEEDS(::joulepod::test::installed(name), name)

namespace joulepod::test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// The value; an error fails the test with its message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return detail::unwrap(std::move(result));
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

/// "2024-07-07T02:00Z"
Instant at(std::string_view time);

/// Random choices inside a property. RapidCheck shrinks them when the property fails.
int any_int(int least, int most);
double any_number(double least, double most);
/// Runs `property` on `cases` seeded cases. It makes its checks with `holds`.
void for_all(int cases, const std::function<void()>& property);
void holds(bool condition, const std::string& claim);

}  // namespace joulepod::test
