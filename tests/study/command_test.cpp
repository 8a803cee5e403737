// The sweep as a command: ranges, refusals, shards, threads and the report.

#include "planning/study/sweep.hpp"
#include "studies.hpp"

namespace joulepod::test {
namespace {

std::vector<JsonInput> values_swept(const std::string& key, std::string_view values) {
  return column_of(rows_of(example_sweeping("plateau-study", fmt::format("{} = {}", key, values))),
                   key);
}

std::string refusal_of(std::string_view sweep) {
  const Finished done = sweep_text(example_sweeping("plateau-study", sweep), {"--csv"});
  EXPECT_EQ(done.status, 2) << sweep;
  EXPECT_EQ(done.out, "") << sweep;
  return done.err;
}

std::string plateau_csv(const Words& flags) {
  return joulepod(Words{"sweep", example("plateau-study"), "--csv"} + flags).out;
}

study::Study read_study(const std::string& text) {
  const TempDir folder;
  Warnings warnings;
  return must(study::Study::read(folder.write("study.toml", text), {}, {}, warnings));
}

}  // namespace

TEST(SweepCommand, RangesKeepBothEndsAndTheirUnit) {
  EXPECT_THAT(values_swept("start_hour", "{ from = 2, to = 4 }"), ElementsAre(2, 3, 4));
  EXPECT_THAT(values_swept("liquid_fraction", "{ from = 0.3, to = 0, step = 0.1 }"),
              ElementsAre(0.3, 0.2, 0.1, 0));
  EXPECT_THAT(values_swept("parallelism", "{ from = 1, to = 1000, factor = 10 }"),
              ElementsAre(1, 10, 100, 1000));
  EXPECT_THAT(values_swept("altitude", R"({ from = "0m", to = "3000m", count = 3 })"),
              ElementsAre("0m", "1500m", "3000m"));
  EXPECT_THAT(values_swept("start", R"({ from = 2025-01-01, to = 2025-01-20, step = "10d" })"),
              ElementsAre("2025-01-01T00:00:00Z", "2025-01-11T00:00:00Z"));
}

TEST(SweepCommand, AMistakeIsRefusedBeforeAnyRowWithItsLineAndRemedy) {
  EXPECT_THAT(refusal_of("sync_intervall = [1]"),
              AllOf(HasSubstr("study.toml:7: unknown parameter \"sync_intervall\""),
                    HasSubstr("did you mean \"sync_interval\"?")));
  EXPECT_THAT(refusal_of("mean = [1]"), HasSubstr("grids.flat.mean, grids.daily.mean"));
  EXPECT_THAT(refusal_of(R"(grid = ["flat", "dialy"])"), HasSubstr("did you mean \"daily\"?"));
  EXPECT_THAT(refusal_of("liquid_fraction = [0, 80]"), HasSubstr("study.toml:7: liquid_fraction"));
  EXPECT_THAT(refusal_of("parallelism = { from = 1, to = 9, step = 0.5 }"), HasSubstr("\"1.5\""));
  EXPECT_THAT(refusal_of("parallelism = { from = 1, to = 9, step = 0 }"), HasSubstr("not a step"));
  EXPECT_THAT(refusal_of("parallelism = { from = 1, too = 9 }"), HasSubstr("did you mean \"to\"?"));
  EXPECT_THAT(refusal_of(R"(altitude = { from = "0m", to = "2km", count = 2 })"),
              HasSubstr("same unit"));
  EXPECT_THAT(refusal_of("parallelism = []"), HasSubstr("has no values"));
  EXPECT_THAT(refusal_of("steps = [1]\ntwo_phase.steps = [2]"), HasSubstr("swept twice"));
  EXPECT_THAT(refusal_of(R"(start = ["now"])"), HasSubstr("is not a date"));
  EXPECT_THAT(sweep_text(changed(contents_of(example("plateau-study")), "steps = 100_000",
                                 "steps = [8, 16]"))
                  .err,
              HasSubstr("lists and ranges under [sweep]"));
}

TEST(SweepCommand, TooManyPointsAreRefusedWithTheirCount) {
  EXPECT_THAT(refusal_of("parallelism = { from = 1, to = 100000 }\n"
                         "sync_interval = { from = 1, to = 1001 }"),
              AllOf(HasSubstr("has 100100000 points"), HasSubstr("limit of 100000000")));
  EXPECT_THAT(refusal_of("start_hour = { from = 0, to = 1, step = 1e-300 }"),
              HasSubstr("1e+300 points"));
}

TEST(SweepCommand, ShardsFromZeroOrOneAreTheWholeWhateverTheThreads) {
  const std::string whole = plateau_csv({"--threads", "1"});
  const std::size_t header = whole.find('\n') + 1;
  std::string joined = whole.substr(0, header);
  for (int shard = 1; shard <= 7; ++shard)
    joined += plateau_csv({"--shard", fmt::format("{}/7", shard), "--threads", "5"}).substr(header);
  EXPECT_TRUE(joined == whole);
  EXPECT_TRUE(plateau_csv({"--shard", "0/7"}) == plateau_csv({"--shard", "7/7"}));
  for (const char* shard : {"8/7", "1/0", "3", "-1/4", "a/b"})
    EXPECT_EQ(joulepod({"sweep", example("plateau-study"), "--shard", shard}).status, 2) << shard;

  const JsonInput empty =
      sweep_text(example_sweeping("plateau-study", ""), {"--json", "--shard", "1/2"}).json();
  EXPECT_EQ(empty["rows"].size(), 0);
  EXPECT_EQ(empty["lowest"], nullptr);
}

TEST(SweepCommand, RowsStreamAndAFailedWriteStopsTheSweep) {
  const study::Study huge = read_study(example_sweeping(
      "plateau-study",
      "parallelism = { from = 1, to = 10000 }\nstart_hour = { from = 0, to = 8000 }"));
  std::string written;
  std::uint64_t done = 0;
  const Result<study::Summary> stopped = study::sweep(
      huge, {.threads = 3,
             .format = study::RowFormat::csv,
             .write = [&](std::string_view rows) -> Result<void> {
               written += rows;
               if (written.size() > 200'000) return failure("the disk is full");
               return {};
             },
             .progress = [&](std::uint64_t points, std::uint64_t /*total*/) { done = points; }});
  EXPECT_EQ(error_of(stopped), "the disk is full");
  EXPECT_GT(done, 0);
  EXPECT_LT(done, 10'000);
}

TEST(SweepCommand, ALongSweepShowsProgressOnStderr) {
  const TempDir folder;
  const std::string study = example_sweeping(
      "plateau-study",
      "parallelism = { from = 1, to = 10000 }\nstart_hour = { from = 1, to = 4000 }");
  const Process process(
      {joulepod_path(), "sweep", "--threads", "1", folder.write("study.toml", study)});
  EXPECT_TRUE(eventually([&] { return contains(process.err(), "of 40000000 points"); }));
  EXPECT_EQ(process.out(), "");
}

TEST(SweepCommand, AFlagPinsItsKey) {
  const JsonInput result =
      joulepod({"sweep", example("plateau-study"), "--grid", "coal", "--json"}).json();
  EXPECT_EQ(result["points"], 960);
  EXPECT_THAT(column_of(result["rows"], "grid"), ::testing::Each("coal"));
}

TEST(SweepCommand, TheSummaryLeadsWithTheStrongestLeverAndFitsATerminal) {
  const Finished done = joulepod({"sweep", example("plateau-study")});
  EXPECT_THAT(done.out, AllOf(HasSubstr("The schedule matters most"), HasSubstr("13.1\u00d7"),
                              HasSubstr("53.5%"), HasSubstr("+9.11%"), HasSubstr("0.096 kg")));
  for (const std::string_view line : split(done.out, '\n'))
    EXPECT_LE(replace_all(replace_all(line, "\u00d7", "x"), "\u00b0", "o").size(), 100) << line;
}

TEST(SweepCommand, TheReportHasEveryPictureAndUsersTextStaysText) {
  const TempDir folder;
  std::string study = contents_of(example("plateau-study"));
  study = changed(study, "The plateau study", "<script>x</script>");
  study = changed(study, "[grids.coal]", R"([grids."=<b>,x"])");
  study = changed(study, R"("coal")", R"("=<b>,x")");
  const Finished done = sweep_text(study, {"--csv", "--html", folder / "report.html"});
  EXPECT_THAT(done.out, HasSubstr(R"(,"'=<b>,x",)"));
  const std::string page = contents_of(folder / "report.html");
  for (const char* part :
       {"ranked by their effect", "against makespan", "class=\"map\"", "by start hour",
        "PUE by outdoor temperature", "at the meter", "meets 1.2"})
    EXPECT_TRUE(contains(page, part)) << part;
  for (const char* part : {"<script", "=<b>", "nan", "inf\""})
    EXPECT_FALSE(contains(page, part)) << part;
}

}  // namespace joulepod::test
