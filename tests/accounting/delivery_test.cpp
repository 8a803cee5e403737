#include "base/core/limits.hpp"
#include "operation/agent/server_link.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(Delivery, HasFewerRowsWhereAPageWouldBeTooLargeForTheServer) {
  const auto read_page = [](const UsageCursor& after, int most) -> Result<UsagePage> {
    UsageBatch batch{"node1"};
    batch.stays.assign(most, {.notes = {std::string(10'000, 'x')}});
    return UsagePage{after, {1, after.row + most}, {batch}};
  };
  const UsageDelivery delivery = must(next_delivery("node1", {1, 40}, read_page)).value();
  EXPECT_LT(compact(to_record(delivery)).size(), limits::agent_report_bytes);
  EXPECT_EQ(delivery.last_row, 40 + std::ssize(delivery.batch.stays));
}

}  // namespace joulepod::test
