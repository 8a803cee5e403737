#include <filesystem>

#include "operation/schedulers/slurm/job_cpus.hpp"
#include "operation/schedulers/slurm/job_mail.hpp"
#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// A node that is its own controller, with a mail program that keeps what it is given.
class SlurmMail : public ::testing::Test {
 protected:
  SlurmMail() {
    folder.write("mail", R"(#!/bin/sh
{ printf '%s\n' "$@"; cat; } >"$0.part" && mv "$0.part" "$0.sent"
)");
    std::filesystem::permissions(folder / "mail", std::filesystem::perms::owner_all);
  }

  static Words variables(const std::string& type, const std::string& nodes = "node1") {
    return {"SLURM_JOB_MAIL_TYPE=" + type, "SLURM_JOB_ID=7", "SLURM_JOB_USER=nobody",
            "SLURM_JOB_NODELIST=" + nodes};
  }
  int send(const Words& environment, const std::string& wait = "20s") const {
    const Words command = node.command(
        {"slurm", "mail", "--wait", wait, "--", folder / "mail", "-s", subject, "ada@example.org"});
    return run(Words{"sh", "-c", R"("$@" </dev/null)", "sh"} + command, environment).status;
  }
  [[nodiscard]] bool was_sent() const { return std::filesystem::exists(folder / "mail.sent"); }
  [[nodiscard]] std::string take_mail() const {
    if (!eventually([&] { return was_sent(); })) return "no mail";
    std::string text = contents_of(folder / "mail.sent");
    std::filesystem::remove(folder / "mail.sent");
    return text;
  }
  Finished set_up_slurm(const Words& more) const {
    return node.run(Words{"slurm", "setup", "--mail", "--slurm-conf", folder / "slurm.conf"} +
                    more);
  }

  TempDir folder;
  FakeNode node;
  std::string subject = "Slurm Job_id=7 Name=$(touch x) `id` \"' --json Ended";
  std::string head = "-s\n" + subject + "\nada@example.org\n";
};

TEST_F(SlurmMail, ReturnsAtOnceAndSendsTheReceiptWhenTheEpilogHasRun) {
  node.prolog("7", "0");
  EXPECT_EQ(send(variables("Ended")), 0);
  node.use_joules(0, 12);
  EXPECT_FALSE(was_sent());
  node.epilog("7");
  EXPECT_THAT(take_mail(), AllOf(::testing::StartsWith(head + "Job 7: "), HasSubstr("12.0 J"),
                                 Not(HasSubstr("still running"))));
}

TEST_F(SlurmMail, GoesWithWhatThereIsWhenTheTimeIsUp) {
  send(variables("Failed"), "0.1s");
  EXPECT_THAT(take_mail(), HasSubstr("no energy receipt for this job yet"));
  node.prolog("7", "0", "", {"SLURM_JOB_NODELIST=node[1-2]"});
  node.epilog("7");
  send(variables("Failed"), "0.1s");
  EXPECT_THAT(take_mail(), HasSubstr("It also ran on node2"));
  send(variables("Failed") + Words{"SLURM_JOB_USER=daemon"}, "0.1s");
  EXPECT_THAT(take_mail(), HasSubstr("no energy receipt"));
}

TEST_F(SlurmMail, OtherMailPassesThroughUnchanged) {
  for (const Words& environment : {variables("Began"), variables("Ended", ""), Words{}}) {
    EXPECT_EQ(send(environment), 0);
    EXPECT_EQ(take_mail(), head);
  }
}

TEST_F(SlurmMail, SetupKeepsTheSitesProgramWhichSendsEvenIfJoulepodCannot) {
  folder.write("slurm.conf", "MailProg=" + folder / "mail" + '\n');
  ASSERT_EQ(set_up_slurm({"--install"}).status, 0);
  EXPECT_THAT(contents_of(folder / "slurm.conf"),
              HasSubstr("MailProg=" + folder / "joulepod-mail"));
  EXPECT_THAT(set_up_slurm({}).out, HasSubstr("nothing to do"));
  EXPECT_THAT(set_up_slurm({"--install", "--mail-program", folder / "none"}).err,
              HasSubstr("is not an executable file"));
  node.configure("[node]\nno_such_key = 1\n");
  run({"sh", "-c", R"("$@" </dev/null)", "sh", folder / "joulepod-mail", "-s", subject,
       "ada@example.org"},
      variables("Ended"));
  EXPECT_EQ(take_mail(), head);
}

TEST_F(SlurmMail, SetupWarnsIfSlurmsUserCannotReadTheReceipts) {
  folder.write("slurm.conf", "SlurmUser=daemon\nNodeName=far[1-2]\n");
  EXPECT_THAT(set_up_slurm({}).err, HasSubstr("names no server"));
  const std::string server = "[server]\nurl = \"http://127.0.0.1:9584\"\n";
  node.configure(server);
  EXPECT_THAT(set_up_slurm({}).err, HasSubstr("add that user to viewers"));
  node.configure(server + "viewers = [\"daemon\"]\n");
  EXPECT_THAT(set_up_slurm({}).err, Not(HasSubstr("viewers")));
}

TEST(MailBody, HasNoEscapeAndOnlyTheSumOfALargeArray) {
  EXPECT_THAT(mail_body("7", "Job 7 (a\n~!id\n.\n", 1), HasSubstr("\n ~!id\n .\n"));
  EXPECT_EQ(mail_body("7", "Job 7_1\n\nJob 7_9\n\nAll 9 together\n", 9),
            "All 9 together\n\nFor each receipt: joulepod jobs 7\n");
}

TEST(JobCpus, AreReadFromSlurmsListsAndItsConfig) {
  EXPECT_EQ(cpus_in_list("72(x2),36", 1), 72);
  EXPECT_EQ(cpus_in_list("72(x2),36", 2), 36);
  EXPECT_FALSE(cpus_in_list("72(x2),36", 3));
  EXPECT_FALSE(cpus_in_list("", 0));
  const TempDir folder;
  folder.write("slurm.conf",
               "NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2\n"
               "NodeName=a[1-2] CoresPerSocket=32\nNodeName=b CPUs=16\nNodeName=c\n");
  const std::vector<ConfLine> conf = must(read_conf(folder / "slurm.conf"));
  EXPECT_EQ(cpus_of_node(conf, "a2"), 128);
  EXPECT_EQ(cpus_of_node(conf, "b"), 16);
  EXPECT_EQ(cpus_of_node(conf, "c"), 32);
  EXPECT_FALSE(cpus_of_node(conf, "d"));
}

}  // namespace joulepod::test
