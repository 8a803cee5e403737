#pragma once

#include "base/os/background.hpp"
#include "operation/agent/waste_actions.hpp"

namespace joulepod {

/// Takes orders to the jobs' schedulers on a thread of its own, since a controller can be slow.
class WasteOrders {
 public:
  /// Both must outlive it. `answered` is raised when there are answers.
  WasteOrders(const Schedulers& schedulers, const Wakeup& answered)
      : schedulers_(schedulers), sender_(answered) {}

  void send(std::vector<WasteOrder> orders);
  [[nodiscard]] bool has_answers() const { return sender_.ready(); }
  /// The orders that are done, each with its error if it has one.
  std::vector<WasteOrder> take_answers();

 private:
  const Schedulers& schedulers_;
  std::vector<WasteOrder> waiting_;
  Background<std::vector<WasteOrder>> sender_;
};

}  // namespace joulepod
