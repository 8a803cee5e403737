#pragma once

#include <optional>
#include <string>

#include "apps/server/routes.hpp"

namespace joulepod {

/// The If-Match and If-None-Match headers of a write (RFC 9110, 13.1), which keep one caller from
/// overwriting another's change unseen. A request with neither always passes.
class Precondition {
 public:
  /// Empty for something that does not exist.
  using Version = std::optional<std::string>;

  /// Runs a route's `write`, and answers 412 if a check has refused it.
  static Answer guard(const Call& call, Answer (*write)(const Call&, Precondition&));

  /// Call it inside the edit, so that no write comes between. `what` is such as "the limit a". It
  /// also passes if the `present` version is the `wanted` one, as after a reply that was lost.
  Result<void> check(const std::string& what, const Version& present, const Version& wanted);

 private:
  explicit Precondition(const HttpRequest& request);

  std::string if_match_;
  std::string if_none_match_;
  bool refused_ = false;
};

}  // namespace joulepod
