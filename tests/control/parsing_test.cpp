#include "base/formats/host_list.hpp"
#include "inputs/slurm_conf/conf_file.hpp"
#include "model/hardware/profile_book.hpp"
#include "operation/schedulers/slurm/comment.hpp"
#include "operation/schedulers/slurm/controller.hpp"
#include "operation/schedulers/slurm/gres.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

std::string asked_by(std::string_view comment) {
  const auto names = profiles_in_comment(comment, "wpps");
  if (!names) return "refused";
  if (!*names) return "nothing";
  const auto profile = ProfileBook().canonical(**names);
  return profile ? profile->text() : "unknown";
}

TEST(Comment, TakesEveryFormThatWppsDocuments) {
  EXPECT_EQ(asked_by(R"({"wpps":{"profiles":["max_q","llm_training"]}})"), "max-q-training");
  EXPECT_EQ(asked_by(R"({"wpps":{"profiles":[0, "6"]}})"), "max-p-inference");
  EXPECT_EQ(asked_by(R"({"wpps":{"profiles":"MAX_Q"}})"), "max_q");
  EXPECT_EQ(asked_by(R"({"wpps":{"profiles":2}})"), "compute");
  EXPECT_EQ(asked_by(R"({"model":"x}","wpps":{"profiles":["max-q-inference"],"more":1}})"),
            "max-q-inference");
  EXPECT_EQ(asked_by("run {3} | {\"a\":1}\n{\"wpps\": {\"profiles\": \"max_q\"}} bye"), "max_q");
}

TEST(Comment, LeavesOtherCommentsAlone) {
  for (const char* comment :
       {"", "try wpps later", R"({"model":"wpps"})", R"({"wpps":{"profiles":[]}})", "{broken"}) {
    EXPECT_EQ(asked_by(comment), "nothing") << comment;
  }
}

TEST(Comment, RefusesWhatItCannotRead) {
  for (const std::string& comment :
       Words{R"({"wpps":{"profiles":["max_q")", "{wpps:{profiles:[max_q]}}", R"({"wpps":7})",
             R"({"wpps":{"profiles":[["max_q"]]}})", "\"wpps\"" + std::string(10'000, '{')}) {
    EXPECT_EQ(asked_by(comment), "refused") << comment.substr(0, 40);
  }
  EXPECT_EQ(asked_by(R"({"wpps":{"profiles":[255]}})"), "unknown");
}

TEST(NativeProfiles, TheSmallerPriorityWinsAConflict) {
  const Arbitrated result = arbitrate_native({0, 1, 2, 7}, {{0, 5, {1}}, {1, 6, {0}}, {7, 1, {}}});
  EXPECT_THAT(result.kept, ElementsAre(0, 7));
  EXPECT_THAT(result.reasons, ElementsAre(HasSubstr("does not offer compute"),
                                          HasSubstr("max_q conflicts with max_p")));
}

TEST(HostLists, ExpandAndCompress) {
  EXPECT_THAT(must(expand_hosts("dgx[008-010,12],a[1-2]b[3],login")),
              ElementsAre("dgx008", "dgx009", "dgx010", "dgx12", "a1b3", "a2b3", "login"));
  EXPECT_EQ(compress_hosts({"n9", "n10", "n11", "dgx002", "dgx001", "login", "n13"}),
            "login,dgx[001-002],n[9-11,13]");
  EXPECT_THAT(error_of(expand_hosts("n[1-999999999]")), HasSubstr("limit"));
  EXPECT_THAT(error_of(expand_hosts("n[1-999][1-999]")), HasSubstr("limit"));
  EXPECT_THAT(error_of(expand_hosts("n[1-30000]" + join(Words(300, "[1]"), ""))),
              HasSubstr("255 bytes"));
  EXPECT_THAT(error_of(expand_hosts("n[1-30000],m[1-30000]")), HasSubstr("limit"));
  EXPECT_THAT(error_of(expand_hosts("n[1-3")), HasSubstr("brackets"));
}

TEST(HostLists, SurviveARoundTrip) {
  for_all(300, [] {
    std::set<std::string> names;
    for (int left = any_int(0, 20); left > 0; --left) {
      const int stem = any_int(0, 1);
      const int number = any_int(0, 120);
      names.insert(fmt::format("{}{:0{}}", stem == 0 ? "n" : "dgx-", number, any_int(1, 3)));
    }
    const Words back = must(expand_hosts(compress_hosts({names.begin(), names.end()})));
    holds(back.size() == names.size() && std::set(back.begin(), back.end()) == names,
          "the names come back");
  });
}

TEST(GresConf, ListsOneNodesDevicesInOrder) {
  const TempDir folder;
  folder.write("more.conf", "name=gpu file=/dev/nvidia1,/dev/nvidia0\r\n");
  const std::string path =
      folder.write("gres.conf",
                   "# GPUs\nNodeName=other Name=gpu File=/dev/nvidia7\nNodeName=dgx[01-04] "
                   "Name=gpu \\\n Type=h100 File=/dev/nvidia[4-5] # two\n"
                   "Name=shard Count=8 File=/dev/nvidia4\nInclude more.conf\n");
  EXPECT_THAT(must(read_gres(path, "dgx02")).minors, ElementsAre(4, 5, 1, 0));
  EXPECT_THAT(error_of(read_gres(folder.write("bad.conf", "\nName=gpu File=/dev/null\n"), "dgx02")),
              HasSubstr("bad.conf:2"));
  EXPECT_THAT(error_of(read_gres(folder.write("loop.conf", "include loop.conf\n"), "dgx02")),
              HasSubstr("loop"));
}

TEST(GresConf, ANodesOwnAutoDetectBeatsTheOneForAll) {
  const TempDir folder;
  const std::string path = folder.write(
      "gres.conf", "NodeName=a AutoDetect=off\nAutoDetect=full\nNodeName=b AutoDetect=nvidia\n");
  EXPECT_EQ(must(read_gres(path, "a")).order, GresOrder::as_listed);
  EXPECT_EQ(must(read_gres(path, "b")).order, GresOrder::by_minor);
  EXPECT_EQ(must(read_gres(path, "c")).order, GresOrder::nvml);
}

TEST(SlurmConf, ContinuesLinesAndFindsIncludesAsSlurmDoes) {
  const TempDir folder;
  folder.write("pod/first.conf", "Include second.conf\n");
  folder.write("second.conf", "Prolog=/a\\#b # comment\nPrologFlags=Serial,\\ \nAlloc");
  const auto conf =
      must(read_conf(folder.write("slurm.conf", "ClusterName=POD\ninclude %c/first.conf\n")));
  EXPECT_EQ(conf_value(conf, "prolog"), "/a#b");
  EXPECT_EQ(conf_value(conf, "prologflags"), "Serial,Alloc");
  EXPECT_EQ(conf.back().number, 2);
}

TEST(SlurmQueue, TakesAFederatedIdAndAnArrayOfAnySize) {
  const auto jobs = parse_queue(
      "4026531841|0-99999%1000|PD|gpu|1800000000|N/A|1:00:00|1|gres/gpu=2|BeginTime|(null)\n");
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0].gpus, 2000);
  EXPECT_EQ(jobs[0].time_limit, 100 * units::h);
}

}  // namespace joulepod::test
