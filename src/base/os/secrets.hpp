#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/core/result.hpp"

// Keys, digests and credentials. Every result is in hexadecimal.

namespace joulepod {

std::string random_secret(std::size_t bytes = 32);
/// SHA-256.
std::string digest(std::string_view text);
/// HMAC-SHA-256.
std::string sign(std::string_view key, std::string_view text);
/// In constant time.
bool same_secret(std::string_view a, std::string_view b);
/// The exclusive or of two digests. Empty if either is not one.
std::string xor_hex(const std::string& a, const std::string& b);

/// A MUNGE credential that only the user `reader` can decode.
Result<std::string> munge_credential(const std::string& payload, uid_t reader,
                                     const std::optional<std::string>& socket);

struct MungeMessage {
  uid_t uid = 0;
  std::string payload;
};

/// Refuses a credential that is old, was used before, or could have been read by anyone else.
Result<MungeMessage> read_munge_credential(const std::string& credential,
                                           const std::optional<std::string>& socket);

}  // namespace joulepod
