#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/os/shared_library.hpp"
#include "operation/gpu/nvml_abi.hpp"

namespace joulepod::nvml {

/// A function that an older driver may lack. Calling it then gives function_not_found.
template <class Signature>
struct Function {
  Signature* address = nullptr;

  explicit operator bool() const { return address != nullptr; }
  template <class... Arguments>
  Return operator()(Arguments... arguments) const {
    return address == nullptr ? function_not_found : address(arguments...);
  }
};

/// NVML between its initialisation and its shutdown.
class Library {
 public:
  static Result<std::shared_ptr<const Library>> open(const std::string& path);

  explicit Library(const SharedLibrary& file) : file_(file) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

 private:
  SharedLibrary file_;
  bool initialised_ = false;

 public:
#define JOULEPOD_NVML_MEMBER(name, ...) \
  Function<Return(__VA_ARGS__)> name{file_.find<Return(__VA_ARGS__)>(#name)};
  JOULEPOD_NVML_FUNCTIONS(JOULEPOD_NVML_MEMBER)
#undef JOULEPOD_NVML_MEMBER
};

/// Calls a getter whose last parameter takes the answer.
template <class T, class Getter, class... Arguments>
std::optional<T> query(const Getter& getter, Arguments... arguments) {
  T value{};
  return getter(arguments..., &value) == success ? std::optional(value) : std::nullopt;
}

/// "cannot `action`: " and what the code means, unless it is success. A value that the driver
/// refuses is bad input.
Result<void> check(Return code, std::string_view action);

}  // namespace joulepod::nvml
