#include "operation/node/host_estimate.hpp"
#include "operation/node/lease.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(Leases, ABorrowerGivesBackAfterOneLeaseAndALenderTakesBackHalfALeaseLater) {
  const BudgetCaps budget_caps{
      .gpus = {{"busy", 700 * units::W}, {"idle", 200 * units::W}},
      .fallback = {.lease = units::min, .shares = {{.percent = 50, .kept_by_caps = true}}}};
  const Contact contact{.replied_at = units::h, .leased_until = units::h + units::min};
  const auto caps_after = [&](double seconds) {
    const CapsInForce in_force = caps_in_force(budget_caps, contact, units::h + seconds * units::s);
    const auto cap = [&](const char* gpu) {
      return budget_cap(budget_caps, in_force, gpu, {200 * units::W, 700 * units::W})->most /
             units::W;
    };
    return std::vector{cap("busy"), cap("idle")};
  };
  EXPECT_THAT(caps_after(59), ElementsAre(700, 200));
  EXPECT_THAT(caps_after(60), ElementsAre(450, 200));
  EXPECT_THAT(caps_after(89), ElementsAre(450, 200));
  EXPECT_THAT(caps_after(90), ElementsAre(450, 450));
}

TEST(Leases, AWindowFollowsTheServersClockAlsoAfterAReboot) {
  const Instant opens = at("2027-07-07T14:00Z");
  const BudgetCaps budget_caps{
      .fallback = {.lease = units::min, .shares = {{.from = opens, .until = opens + units::h}}}};
  // The node's own clock is ten minutes slow, and the window is five minutes away.
  const Moment boot{opens - 15 * units::min, 30 * units::s};
  const Contact contact = assumed_contact(boot, 10 * units::min);
  const auto holds_after = [&](Duration span) {
    return caps_in_force(budget_caps, contact, boot.uptime + span).share.has_value();
  };
  EXPECT_FALSE(holds_after(5 * units::min - 15 * units::s));
  EXPECT_TRUE(holds_after(5 * units::min));
  EXPECT_TRUE(holds_after(65 * units::min));
  EXPECT_FALSE(holds_after(65 * units::min + 5 * units::s));
}

TEST(HostEstimate, ASensorsLagNeverMovesItAndATrueChangeDoes) {
  for_all(100, [] {
    const int lag = any_int(0, 11);
    std::vector<Power> gpus(24, 5 * units::kW);
    for (int change = 0; change < 10; ++change)
      gpus.insert(gpus.end(), any_int(1, 20), any_int(600, 5600) * units::W);
    HostEstimate estimate;
    for (int i = lag; i < std::ssize(gpus); ++i) {
      estimate.add_gpu_power(gpus[i], i * 5 * units::s);
      estimate.add_node_power(gpus[i - lag] + 2 * units::kW);
      holds(estimate.power == 2 * units::kW, "the host's power is the true one");
    }
    for (int i = 0; i < 20; ++i) {
      estimate.add_gpu_power(units::kW, static_cast<double>(gpus.size() + i) * 5 * units::s);
      estimate.add_node_power(3.5 * units::kW);
    }
    holds(estimate.power == 2.5 * units::kW, "it follows the host");
  });
}

}  // namespace joulepod::test
