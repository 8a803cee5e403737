#include "operation/agent/waste_orders.hpp"

#include <utility>

namespace joulepod {
namespace {

Result<void> carry_out(const WasteOrder& order, const Scheduler& scheduler) {
  Result<void> told = scheduler.notify_user(order.job, "joulepod: " + order.message);
  // Its user has had the warnings, and the receipt says why.
  return order.kind == WasteActionKind::cancel ? scheduler.cancel(order.job) : told;
}

}  // namespace

void WasteOrders::send(std::vector<WasteOrder> orders) {
  std::ranges::move(orders, std::back_inserter(waiting_));
  if (waiting_.empty() || sender_.started()) return;
  sender_.start([this, sent = std::exchange(waiting_, {})]() mutable {
    for (WasteOrder& order : sent) {
      const Result<void> done = carry_out(order, *schedulers_.at(order.job.handle.scheduler));
      if (!done) order.error = done.error().message;
    }
    return sent;
  });
}

std::vector<WasteOrder> WasteOrders::take_answers() {
  return sender_.ready() ? sender_.take() : std::vector<WasteOrder>{};
}

}  // namespace joulepod
