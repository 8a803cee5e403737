#pragma once

#include "operation/node/node.hpp"

namespace joulepod {

/// How the agent learns of the jobs of a scheduler that runs no hook on the node.
class JobWatch {
 public:
  /// The watch may call these from any thread.
  struct Callbacks {
    std::function<void()> wake;
    std::function<void(const std::string&)> log;
  };

  virtual ~JobWatch() = default;

  /// Whether a pass is due. The watch has then called `wake`.
  [[nodiscard]] virtual bool has_news() const = 0;
  /// In each pass: admits, changes and finishes its jobs.
  virtual void follow(NodeView& view) = 0;
  /// After each pass, when the GPUs are set.
  virtual void finish_pass() = 0;
  /// In the last pass of an agent that stops, in place of `follow`.
  virtual void leave(NodeView& view) = 0;
};

}  // namespace joulepod
