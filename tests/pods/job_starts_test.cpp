#include "operation/schedulers/kubernetes/suspended_jobs.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class SuspendedJobStarts : public ::testing::Test {
 protected:
  /// A suspended Job of two hours that must finish in a day, after the JSON merge patch `changes`.
  std::vector<JobStart> starts_of(const std::string& changes, Duration later = {}) {
    JsonInput job = JsonInput::parse(R"({
      "metadata": {"namespace": "research", "name": "train", "uid": "u", "generation": 1,
                   "creationTimestamp": "2026-01-01T00:00:00Z",
                   "annotations": {"joulepod/finish-by": "24h"}},
      "spec": {"suspend": true, "activeDeadlineSeconds": 7200}})");
    job.merge_patch(JsonInput::parse(changes));
    std::map<std::string, JobObject> jobs;
    if (const auto parsed = parse_job_object(job)) jobs["u"] = *parsed;
    return plan_job_starts(jobs, outlook, {}, waits, midnight + later);
  }
  /// Each hour has the intensity that `of_hour` gives.
  void set_grid(const std::function<double(int)>& of_hour) {
    std::vector<Instant> edges{midnight};
    std::vector<double> values;
    for (int hour = 0; hour < 72; ++hour) {
      edges.push_back(edges.back() + units::h);
      values.push_back(of_hour(hour));
    }
    outlook = StepSeries(edges, values);
  }

  const Instant midnight = at("2026-01-01T00:00Z");
  std::optional<StepSeries> outlook;
  PartitionWaits waits;
};

TEST_F(SuspendedJobStarts, ItWaitsForTheCleanestHoursAndStartsWhenTheyCome) {
  set_grid([](int hour) { return hour == 10 || hour == 11 ? 100 : 400; });
  EXPECT_EQ(starts_of("{}").at(0).start, midnight + 10 * units::h);
  const char* noted =
      R"({"metadata": {"annotations": {"joulepod/starts-at": "2026-01-01T10:00:00Z"}}})";
  EXPECT_EQ(starts_of(noted, 9 * units::h).at(0).start, midnight + 10 * units::h);
  EXPECT_EQ(starts_of(noted, 10 * units::h).at(0).start, midnight + 10 * units::h);
  // The server was down.
  EXPECT_EQ(starts_of(noted, 30 * units::h).at(0).start, midnight + 30 * units::h);
}

TEST_F(SuspendedJobStarts, AGridThatOnlyGetsCleanerNeverMakesItLate) {
  set_grid([](int hour) { return 1000 - 10 * hour; });
  const char* far_off =
      R"({"metadata": {"annotations": {"joulepod/starts-at": "2026-01-03T00:00:00Z"}}})";
  for (int hour = 0; hour <= 22; ++hour) {
    for (const char* changes : {"{}", far_off})
      EXPECT_LE(starts_of(changes, hour * units::h).at(0).start, midnight + 22 * units::h);
  }
}

TEST_F(SuspendedJobStarts, OneThatCannotWaitStartsAtOnceWithTheReason) {
  EXPECT_THAT(starts_of("{}").at(0).obstacle, HasSubstr("no grid"));
  set_grid([](int hour) { return 1000 - 10 * hour; });
  for (const auto& [changes, reason] : std::map<std::string, std::string>{
           {R"({"spec": {"activeDeadlineSeconds": null}})", "no activeDeadlineSeconds"},
           {R"({"spec": {"activeDeadlineSeconds": 90000}})", "no time to wait"},
           {R"({"metadata": {"annotations": {"joulepod/finish-by": "soon"}}})", "is not a time"}}) {
    const JobStart planned = starts_of(changes).at(0);
    EXPECT_EQ(planned.start, midnight);
    EXPECT_THAT(planned.obstacle, HasSubstr(reason));
  }
}

TEST_F(SuspendedJobStarts, JobsThatOthersHoldOrThatRunAreLeftAlone) {
  for (const char* changes :
       {R"({"spec": {"suspend": false}})", R"({"metadata": {"generation": 3}})",
        R"({"status": {"startTime": "2026-01-01T00:00:05Z"}})",
        R"({"metadata": {"annotations": null}})",
        R"({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}})"})
    EXPECT_THAT(starts_of(changes), IsEmpty()) << changes;
}

}  // namespace joulepod::test
