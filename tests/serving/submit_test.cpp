#include <filesystem>

#include "support/testing.hpp"

namespace joulepod::test {

class InferenceSubmit : public ::testing::Test {
 protected:
  /// An sbatch that saves its environment.
  InferenceSubmit() {
    folder.write("sbatch",
                 fmt::format("#!/bin/sh\n/usr/bin/env > '{}'\necho 41\n", folder / "env"));
    std::filesystem::permissions(folder / "sbatch", std::filesystem::perms{0755});
  }

  [[nodiscard]] std::string job_with(std::string_view keys) const {
    return folder.write("job.toml",
                        fmt::format("[model]\npreset = 'llama3-8b'\n[layout]\ntp = 2\n[inference]\n"
                                    "input_len = 900\noutput_len = 100\n{}\n[plan]\n"
                                    "cluster = 'dgx-h100:2'\nsite = 'california'\n"
                                    "earliest = '2099-07-07T02:00Z'\n",
                                    keys));
  }

  [[nodiscard]] Finished submit(const std::string& job, const Words& flags) const {
    return joulepod(Words{"submit", job, folder / "sbatch"} + flags,
                    {"PATH=" + folder.path(), "TZ=Asia/Tokyo"});
  }

  TempDir folder;
};

TEST_F(InferenceSubmit, ABatchIsAnArrayWhoseTasksEachCarryTheirShare) {
  const std::string job = job_with("requests = 100001\ngpus = 6");
  const Words flags{"--deadline", "2099-07-09T00:00Z", "--profile", "max-q-inference", "--json"};
  const JsonInput plan = joulepod(Words{"plan", job} + flags).json()["recommended"];
  const JsonInput answer = submit(job, flags).json();
  EXPECT_EQ(answer["job_id"], "41");
  EXPECT_EQ(answer["tasks"], 3);
  EXPECT_THAT(answer["command"].get<Words>(),
              AllOf(Contains("--array=0-2"), Contains("--gres=gpu:2"),
                    Contains("--power-profile=max-q-inference"), Contains(HasSubstr("--begin="))));
  const JsonInput& task = answer["predicted"];
  EXPECT_EQ(task["gpus"], 2);
  EXPECT_EQ(task["duration_s"], plan["duration_s"]);
  EXPECT_NEAR(3 * task["carbon_kg"].get<double>() / plan["carbon_kg"].get<double>(), 1, 1e-4);
  EXPECT_NEAR(3 * task["it_energy_j"].get<double>() / 3.6e6 / plan["it_energy_kwh"].get<double>(),
              1, 1e-4);
  EXPECT_FALSE(task["earliest_start"].is_null()) << "California's grid is cleaner by day";
  EXPECT_THAT(contents_of(folder / "env"),
              AllOf(HasSubstr("JOULEPOD_ENGINE_COMMAND=vllm serve\n"),
                    HasSubstr("--tensor-parallel-size 2"), HasSubstr("JOULEPOD_REPLICAS=3\n"),
                    HasSubstr("JOULEPOD_REQUESTS_PER_REPLICA=33334\n")));
}

TEST_F(InferenceSubmit, OneReplicaIsNoArrayAndTheUserCannotReshapeOne) {
  const std::string job = job_with("requests = 1000\ngpus = 2");
  EXPECT_THAT(submit(job, {}).out, AllOf(HasSubstr("on 2 GPUs"), Not(HasSubstr("--array"))));
  const Finished refused = submit(job, {"--", "--array=0-7%2"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("set gpus in the job file"));
}

TEST_F(InferenceSubmit, ReplicasThatShareANodeAskForTheirShareOfItsMemory) {
  const auto stand_in = [&](const std::string& name, std::string_view answer) {
    folder.write(name, fmt::format("#!/bin/sh\necho '{}'\n", answer));
    std::filesystem::permissions(folder / name, std::filesystem::perms{0755});
  };
  const std::string job = job_with("requests = 100001\ngpus = 6");
  const auto command = [&](const Words& more = {}) {
    return submit(job, Words{"--json"} + more).json()["command"].get<Words>();
  };
  const auto asks_for_memory = Contains(HasSubstr("--mem="));
  stand_in("sinfo", "64000 (null)\n2000000 gpu:h100:8(S:0-1)\n3000000 gpu:8");
  stand_in("scontrol", "DefMemPerNode   = UNLIMITED\nSelectTypeParameters    = CR_CORE");
  EXPECT_THAT(command(), Not(asks_for_memory));
  stand_in("scontrol", "DefMemPerCPU    = 4000\nSelectTypeParameters    = CR_CORE_MEMORY");
  EXPECT_THAT(command(), Not(asks_for_memory));
  stand_in("scontrol", "DefMemPerNode   = UNLIMITED\nSelectTypeParameters    = CR_CORE_MEMORY");
  EXPECT_THAT(command(), Contains("--mem=450000M"));
  EXPECT_THAT(command({"--", "--mem-per-gpu=100G"}), Not(asks_for_memory));
  folder.write("sbatch", contents_of(folder / "sbatch") + "#SBATCH --mem-per-cpu=1G\n");
  std::filesystem::permissions(folder / "sbatch", std::filesystem::perms{0755});
  EXPECT_THAT(command(), Not(asks_for_memory));
}

TEST_F(InferenceSubmit, PoolsGiveEachWorkerItsRoleAndFlags) {
  const std::string job = job_with("requests = 1000");
  folder.write("job.toml", replace_all(contents_of(job), "tp = 2",
                                       "tp = 2\nprefill_tp = 1\nprefill_workers = 2\n"
                                       "decode_workers = 1"));
  EXPECT_THAT(submit(job, {}).err, HasSubstr("router"));
  EXPECT_THAT(contents_of(folder / "env"),
              AllOf(HasSubstr("JOULEPOD_WORKER_ROLES=prefill prefill decode\n"),
                    HasSubstr("JOULEPOD_WORKER_GPUS=1 1 2\n"),
                    HasSubstr("JOULEPOD_PREFILL_FLAGS=--tensor-parallel-size 1"),
                    HasSubstr("JOULEPOD_DECODE_FLAGS=--tensor-parallel-size 2"),
                    HasSubstr("--kv-transfer-config {"), Not(HasSubstr("ENGINE_FLAGS"))));
}

TEST_F(InferenceSubmit, AServiceRunsForItsDayAndPaysForTheGpusThatItHolds) {
  const auto with_spare = [&](std::string_view spare) {
    const std::string keys = fmt::format("demand = [1, 40]\ngpus = 8\nspare_gpus = '{}'", spare);
    return submit(job_with(keys), {"--json"}).json();
  };
  const JsonInput idle = with_spare("idle");
  EXPECT_THAT(idle["command"].get<Words>(),
              AllOf(Contains("--time=1-00:00:00"), Contains("--begin=2099-07-07T11:00:00")));
  EXPECT_TRUE(idle["predicted"]["earliest_start"].is_null());
  const JsonInput released = with_spare("released");
  EXPECT_EQ(released["predicted"], idle["predicted"]);
  EXPECT_THAT(released["warnings"].dump(), HasSubstr("planned as idle"));
}

}  // namespace joulepod::test
