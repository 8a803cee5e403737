#pragma once

#include <functional>

#include "base/core/result.hpp"

namespace joulepod {

/// Takes a long text piece by piece. Once it fails, the writer stops.
using TextSink = std::function<Result<void>(std::string_view)>;

/// `text` must outlive it.
inline TextSink sink_into(std::string& text) {
  return [&text](std::string_view piece) -> Result<void> {
    text += piece;
    return {};
  };
}

}  // namespace joulepod
