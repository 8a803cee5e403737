#pragma once

#include <array>
#include <string>

#include "planning/plan/files/job_file.hpp"

// The ways to give a job: a job file, a Megatron launch script or a model's config, each with
// flags.
namespace joulepod {

/// The flags that override keys of [training], and those that only a script or a config needs.
struct JobFlags {
  OptionalSetting gpus, tokens, steps, seq_len, global_batch, precision, task, lora_rank, framework,
      release, checkpoint_every, step_time;
  OptionalSetting vocab;
  bool search_layout = false;
};

inline constexpr std::array<SettingKey<JobFlags>, 12> training_keys{{
    {"gpus", &JobFlags::gpus, "COUNT", "A count, or a range to search: 128-512"},
    {"tokens", &JobFlags::tokens, "COUNT", "How much to train: 22B"},
    {"steps", &JobFlags::steps, "COUNT", "The same in optimiser steps"},
    {"seq_len", &JobFlags::seq_len, "TOKENS", "The length of a sequence"},
    {"global_batch", &JobFlags::global_batch, "SEQUENCES", "The sequences in each step"},
    {"precision", &JobFlags::precision, "NAME", "bf16, fp16, fp8, mxfp8 or nvfp4"},
    {"task", &JobFlags::task, "NAME", "pretrain (default), sft or lora"},
    {"lora_rank", &JobFlags::lora_rank, "RANK", "Of the adapters; 16 by default"},
    {"framework", &JobFlags::framework, "NAME",
     "megatron-core (default), fsdp2, deepspeed, torchtitan, other..."},
    {"release", &JobFlags::release, "DATE", "The framework's: 2026-08, or a container's 26.08"},
    {"checkpoint_every", &JobFlags::checkpoint_every, "SPAN", "Such as 3h, 500 steps, or never"},
    {"step_time", &JobFlags::step_time, "SPAN", "One that you have measured, in place of a model"},
}};

/// A job in the terms of a job file, whatever it was given as.
struct JobSource {
  TomlTable file;
  JobChanges changes;
};

/// Tells the kinds apart by the file's ending, or else by its text.
Result<JobSource> read_job_source(const std::string& path, const JobFlags& flags,
                                  Warnings& warnings);

Result<JobSource> script_source(const TextFile& script, const JobFlags& flags, Warnings& warnings);

}  // namespace joulepod
