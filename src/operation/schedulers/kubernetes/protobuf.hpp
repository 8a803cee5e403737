#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

// The few messages of the kubelet and the container runtime, field by field.

namespace joulepod {

/// It points into the bytes that it was parsed from.
class ProtobufMessage {
 public:
  static Result<ProtobufMessage> parse(std::string_view bytes);

  /// Each value of a repeated string or message.
  [[nodiscard]] std::vector<std::string_view> all(std::uint32_t field) const;
  /// A string or a message. Empty if it is absent.
  [[nodiscard]] std::string_view bytes(std::uint32_t field) const;
  [[nodiscard]] std::uint64_t number(std::uint32_t field) const;

 private:
  std::vector<std::pair<std::uint32_t, std::string_view>> strings_;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> numbers_;
};

/// A message is its fields, one after another.
std::string protobuf_field(std::uint32_t field, std::string_view bytes);
std::string protobuf_number(std::uint32_t field, std::uint64_t number);

}  // namespace joulepod
