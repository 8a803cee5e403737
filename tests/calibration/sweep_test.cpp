#include "inputs/hardware/catalog_file.hpp"
#include "model/hardware/gpu_model.hpp"
#include "support/calibration_scores.hpp"
#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

const std::string sweep_header = "gpu,kind,knob,setting,rel_throughput,mean_power_w\n";

/// Three points of a GPU that loses little speed down to 250 W.
std::string gentle_sweep(const std::string& gpu) {
  return sweep_header + fmt::format(
                            "{0},training,power_limit_w,400,1,330\n"
                            "{0},training,power_limit_w,250,0.98,240\n"
                            "{0},training,power_limit_w,150,0.75,148\n",
                            gpu);
}

Finished calibrate_sweep(const TempDir& folder, const std::string& table, const Words& more = {}) {
  return joulepod(Words{"calibrate", "--json", "--sweep", folder.write("sweep.csv", table)} + more);
}

}  // namespace

TEST(ThreePoints, PredictPublishedSweepsWithinThreePercentAndBeatStraightLines) {
  NEEDS_DATA();
  const Catalog catalog = must(load_catalog());
  ThreePointScore score;
  for (const PowerSweep& sweep : full_sweeps(in_data("measured/power_sweeps.csv")))
    score.add(sweep, catalog);
  EXPECT_GT(score.speed.count(), 200);
  EXPECT_LT(*score.speed.value(), 0.03);
  EXPECT_LT(*score.power.value(), 0.03);
  EXPECT_LT(*score.speed.value(), *score.straight_speed.value());
  EXPECT_LT(*score.power.value(), *score.straight_power.value());
}

TEST(Sweep, GivesEachSettingThatIsAskedFor) {
  const TempDir folder;
  const JsonInput answer =
      calibrate_sweep(folder, gentle_sweep("Mystery 9000"), {"--at", "250,200W,120"}).json();
  const JsonInput& curve = answer["curve"];
  ASSERT_EQ(curve.size(), 3);
  EXPECT_EQ(curve[1]["setting"], 200);
  EXPECT_NEAR(curve[0]["rel_throughput"], 0.98, 0.005);
  EXPECT_NEAR(curve[0]["mean_power_w"], 240, 3);
  // It bends above the straight line between its neighbours.
  EXPECT_GT(curve[1]["rel_throughput"], 0.88);
  EXPECT_EQ(curve[1]["extrapolated"], false);
  EXPECT_EQ(curve[2]["extrapolated"], true);
  EXPECT_GT(answer["errors"][0]["before_share"], 0.05);
  EXPECT_LT(answer["errors"][0]["after_share"], 0.01);
}

TEST(Sweep, ReadsTimesAndASpreadsheetsSpelling) {
  const TempDir folder;
  const std::string saved =
      "\xEF\xBB\xBFOur sweep\r\nKnob;Setting;Time_s;Mean power (W)\r\n"
      "power_limit_w;150;1,96;148\r\npower_limit_w;400;1,47;330\r\npower_limit_w;250;1,5;240\r\n";
  const JsonInput clean =
      calibrate_sweep(folder, gentle_sweep("x"), {"--at", "200"}).json()["curve"][0];
  const JsonInput other = calibrate_sweep(folder, saved, {"--at", "200"}).json()["curve"][0];
  EXPECT_NEAR(other["rel_throughput"], clean["rel_throughput"], 1e-6);
  EXPECT_NEAR(other["mean_power_w"], clean["mean_power_w"], 1e-6);
}

TEST(Sweep, PowerThatWasNotMeasuredIsNull) {
  const TempDir folder;
  const std::string table =
      "knob,setting,rel_throughput\nsm_clock_mhz,1400,1\nsm_clock_mhz,900,0.7\n";
  EXPECT_TRUE(calibrate_sweep(folder, table).json()["curve"][0]["mean_power_w"].is_null());
}

TEST(Sweep, ASlowAbsoluteThroughputBecomesAShare) {
  const TempDir folder;
  const std::string table = "knob,setting,throughput\ncap,400,0.5\ncap,200,0.4\n";
  EXPECT_NEAR(calibrate_sweep(folder, table).json()["curve"][0]["rel_throughput"], 1, 0.01);
}

TEST(Sweep, AFailedWriteKeepsTheCalibrationThatWasThere) {
  const TempDir folder;
  const std::string file = folder / "site.toml";
  ASSERT_EQ(calibrate_sweep(folder, gentle_sweep("A100"), {"--output", file}).status, 0);
  const std::string before = contents_of(file);
  const Finished done =
      run({"sh", "-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", in_build("bin/joulepod"),
           "calibrate", "--sweep", folder / "sweep.csv", "--gpu", "H100", "--output", file});
  EXPECT_EQ(done.status, 1) << done.err;
  EXPECT_EQ(contents_of(file), before);
}

TEST(Sweep, RefusesBadInputByLine) {
  const TempDir folder;
  const auto refusal = [&](const std::string& table, const Words& more = {}) {
    const Finished done = calibrate_sweep(folder, table, more);
    EXPECT_EQ(done.status, 2);
    return done.err;
  };
  EXPECT_THAT(refusal(sweep_header + "x,,power_limit_w,400,-1,300\n"),
              HasSubstr("sweep.csv:2: rel_throughput"));
  EXPECT_THAT(refusal(sweep_header + "x,,power_limt_w,400,1,300\n"), HasSubstr("did you mean"));
  EXPECT_THAT(refusal(sweep_header + "x,,power_limit_w,400,1,300\n"), HasSubstr("two settings"));
  EXPECT_THAT(refusal(gentle_sweep("x"), {"--at", "fast"}), HasSubstr("--at"));
  EXPECT_THAT(refusal(gentle_sweep("x"), {"--at", "5"}), HasSubstr("below the curve"));
  const std::string notes = folder.write("notes.toml", "keep = 1\n");
  EXPECT_THAT(refusal(gentle_sweep("x"), {"--output", notes}), HasSubstr("not a calibration"));
  EXPECT_EQ(contents_of(notes), "keep = 1\n");
}

TEST(Sweep, AnyMeasurementsGiveACurveThatNeverFalls) {
  const Catalog catalog = must(load_catalog());
  for_all(40, [&] {
    PowerSweep sweep{.gpu = "A100", .knob = any_int(0, 1) == 0 ? Knob::cap : Knob::clock};
    double setting = any_number(50, 300);
    for (int count = any_int(2, 6); count > 0; --count) {
      sweep.points.push_back(
          {setting += any_number(1, 200), any_number(0.05, 1.5), any_number(30, 900)});
    }
    PowerCurve curve = catalog.gpu_called("A100")->curve;
    apply_site_curve(must(fit_sweeps({sweep}, catalog, "")).curves[0].curve, curve);
    OperatingPoint last{0};
    for (Power cap = 100 * units::W; cap <= curve.limit; cap += 10 * units::W) {
      const OperatingPoint point = curve.operate(Work::compute_bound, {cap});
      holds(point.speed >= last.speed && point.power >= last.power, "a higher cap is no slower");
      last = point;
    }
    holds(std::abs(last.speed - 1) < 1e-9, "the limit is full speed");
  });
}

TEST(Sweep, ReachesTheCatalogueAndGpusOutsideIt) {
  const TempDir folder;
  const std::string file = folder / "site.toml";
  for (const char* gpu : {"NVIDIA A100-SXM4-80GB", "RTX 6000"}) {
    ASSERT_EQ(calibrate_sweep(folder, gentle_sweep(gpu), {"--output", file}).status, 0);
  }
  const Catalog catalog = must(load_catalog({file}));
  const auto speed_at_250 = [](const PowerCurve& curve) {
    return curve.operate(Work::compute_bound, {250 * units::W}).speed;
  };
  const Abilities board{PowerRange{100 * units::W, 400 * units::W, 400 * units::W}};
  EXPECT_NEAR(speed_at_250(must(find_named(catalog.systems, "dgx-a100", "")).gpu.curve), 0.98,
              0.005);
  EXPECT_NEAR(speed_at_250(model_of(catalog, "Quadro RTX 6000", board).curve), 0.98, 0.005);
  EXPECT_LT(speed_at_250(catalog.gpu_called("a100-40gb")->curve), 0.9);
}

TEST(Sweep, MovesTheEmulatedProfile) {
  const FakeNode node("a100", 1);
  const TempDir folder;
  calibrate_sweep(folder, gentle_sweep("A100"), {"--output", node.path("site.toml")});
  node.run({"profile", "set", "max-q-training"});
  EXPECT_GT(node.limits()[0], 340);
  node.configure("[node]\ncalibration = \"site.toml\"");
  node.run({"profile", "set", "max-q-training"});
  EXPECT_NEAR(node.limits()[0], 235, 15);
}

}  // namespace joulepod::test
