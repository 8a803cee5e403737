#include "planning/plan/files/script/megatron_script.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "base/core/limits.hpp"
#include "planning/plan/files/script/launch_command.hpp"
#include "planning/plan/files/script/megatron_model.hpp"
#include "planning/plan/files/script/script_flags.hpp"

namespace joulepod {
namespace {

bool matches_any(const std::string& text, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

class MegatronScriptReader {
 public:
  MegatronScriptReader(const std::string& file, const LaunchCommand& command, const JobFlags& given,
                       TomlTable catalog, Warnings& warnings)
      : file_(file),
        command_(command),
        given_(given),
        catalog_(std::move(catalog)),
        warnings_(warnings),
        flags_(file, command.arguments) {}

  Result<MegatronScript> read() {
    if (!given_.step_time) TRY(refuse_other_work());
    read_batch();
    if (!given_.step_time) {
      TRY(refuse_hidden_flags());
      script_.model = megatron_model(flags_, TRY(vocabulary()));
      script_.model->name = printable(file_name(file_));
      read_software();
      if (!given_.precision) read_precision();
      if (!given_.search_layout) read_layout(script_.model->layers);
      TRY(flags_.check());
      TRY(check_other_flags());
    }
    TRY(flags_.check());
    if (!given_.gpus) set("training.gpus", std::to_string(TRY(launched_gpus(command_, file_))), "");
    return std::move(script_);
  }

 private:
  void set(const std::string& path, std::string_view value, std::string_view flag) {
    script_.values.push_back({path, std::string(value), flags_.where(flag)});
  }
  /// Copies the flag's value, or else `usual`, to a key. Returns that value.
  int pin(const std::string& key, std::string_view flag, int usual = 1) {
    const int value = flags_.size(flag).value_or(usual);
    set("layout." + key, std::to_string(value), flag);
    return value;
  }

  Result<void> refuse_other_work() const {
    const TomlTable kinds = catalog_.table("unmodelled");
    for (const std::string& kind : kinds.keys()) {
      const std::vector<std::string> signs = kinds.list(kind);
      const auto sign = std::ranges::find_if(command_.arguments, [&](const ShellWord& word) {
        const bool names_work = word.text.starts_with("--") || word.text == command_.program.text;
        return names_work && matches_any(word.text, signs);
      });
      if (sign == command_.arguments.end()) continue;
      return bad_input(
          "{}:{}: {} is for {}, which is not modelled; time a few steps, and add --step-time",
          file_, sign->line, quote(sign->text), kind);
    }
    return {};
  }

  /// A variable that stands for more flags could hold any part of the model.
  Result<void> refuse_hidden_flags() const {
    const std::vector<std::string> names = catalog_.list("lists_of_flags");
    for (const ShellWord& word : command_.arguments) {
      const bool unknown =
          word.certainty == Certainty::unset || word.certainty == Certainty::computed;
      if (!unknown || !matches_any(lower(word.text), names)) continue;
      return bad_input(
          "{}:{}: {} may hold more flags, and the script does not spell them out; set it there, "
          "even if to nothing",
          file_, word.line, quote(word.text));
    }
    return {};
  }

  Result<void> check_other_flags() {
    const std::vector<std::string> harmless = catalog_.list("passed_over");
    const std::vector<std::string> structural = catalog_.list("structural");
    const std::vector<std::string> of_layout = catalog_.list("of_layout");
    constexpr std::size_t most_named = 8;
    std::vector<std::string> unknown;
    for (const ScriptFlag& flag : flags_.unasked()) {
      const std::string& name = flag.word.text;
      if (matches_any(name, harmless) || (given_.search_layout && matches_any(name, of_layout)))
        continue;
      if (matches_any(name, structural)) {
        return bad_input(
            "{}: {} is not understood, and may change the model or its layout; plan from the "
            "model's config.json, or from a copy of the script without it",
            flags_.where(name), quote(name));
      }
      if (unknown.size() == most_named) unknown.emplace_back("more");
      if (unknown.size() < most_named)
        unknown.push_back(fmt::format("{} (line {})", quote(name), flag.word.line));
    }
    if (!unknown.empty()) {
      warnings_.push_back(
          fmt::format("{}: the estimate takes no account of {}", file_, join(unknown, ", ")));
    }
    return {};
  }

  Result<int> vocabulary() {
    if (given_.vocab) return given_.vocab->read(integer_in(1, limits::model_dimension));
    for (const char* name : {"--padded-vocab-size", "--vocab-size"}) {
      if (flags_.mentions(name)) return flags_.size(name, "--vocab").value_or(1);
    }
    const std::string usual = flags_.mentions("--merge-file") ? "GPT2BPETokenizer" : "";
    const std::string type = flags_.text("--tokenizer-type", "--vocab").value_or(usual);
    const auto size =
        catalog_.table("vocabularies").get(type, integer_in(1, limits::model_dimension));
    if (!size) {
      flags_.fail("--tokenizer-type",
                  "the script leaves the size of the vocabulary to its tokenizer; add --vocab");
      return 1;
    }
    warnings_.push_back(
        fmt::format("{}: taking it that {} has its usual {} tokens; if not, add --vocab",
                    flags_.where("--tokenizer-type"), type, *size));
    return *size;
  }

  void read_batch() {
    if (!given_.seq_len) {
      if (const auto length = flags_.size("--seq-length", "--seq-len"))
        set("training.seq_len", std::to_string(*length), "--seq-length");
    }
    std::optional<int> batch;
    if (given_.global_batch) {
      batch = integer_in(1, limits::model_dimension)(given_.global_batch->text).value_or(1);
    } else {
      batch = flags_.size("--global-batch-size", "--global-batch");
    }
    if (batch) set("training.global_batch", std::to_string(*batch), "--global-batch-size");
    if (!given_.tokens && !given_.steps) read_steps(batch.value_or(1));
    read_save_interval();
  }

  /// Megatron saves nothing without --save. An interval in doubt leaves the plan to choose one.
  void read_save_interval() {
    const std::optional<std::string> steps = flags_.text_if_known("--save-interval");
    if (steps && flags_.mentions("--save") && parse_count(*steps))
      set("training.checkpoint_every", *steps + " steps", "--save-interval");
  }

  void read_steps(int batch) {
    for (const std::string_view name : {"--train-tokens", "--train-iters", "--train-samples"}) {
      const auto text = flags_.text(name, "--tokens or --steps");
      if (!text) continue;
      const Result<double> count = parse_count(*text);
      if (!count) return flags_.fail(name, fmt::format("{}: {}", name, count.error().message));
      const double value = name == "--train-samples" ? std::floor(*count / batch) : *count;
      return set(name == "--train-tokens" ? "training.tokens" : "training.steps",
                 fmt::format("{:.0f}", std::max(value, 1.0)), name);
    }
  }

  void read_software() {
    if (flags_.is_set("--sft")) set("training.task", "sft", "--sft");
    if (flags_.is_set("--deepspeed")) {
      set("training.framework", "megatron-deepspeed", "--deepspeed");
      if (flags_.mentions("--use-flash-attn") || flags_.mentions("--use-flash-attn-v2"))
        set("training.flash_attention", "true", "--deepspeed");
    }
    // Any other optimiser is left for the warning on unknown flags.
    if (flags_.text_if_known("--optimizer") == "adam") flags_.text("--optimizer");
    const auto backend = flags_.text("--attention-backend");
    if (backend == "unfused" || backend == "local")
      set("training.flash_attention", "false", "--attention-backend");
    // Megatron's own specs build what the flags describe, and any other may not.
    if (const auto spec = flags_.text("--spec"); spec && !spec->starts_with("megatron.core."))
      flags_.fail("--spec",
                  "--spec names layers that are not Megatron's; plan from the config.json");
  }

  void read_precision() {
    const bool bf16 = flags_.is_set("--bf16");
    if (flags_.text("--fp4-format", "--precision")) {
      set("training.precision", "nvfp4", "--fp4-format");
    } else if (flags_.text("--fp8-format", "--precision")) {
      const bool scaled = flags_.text("--fp8-recipe", "--precision") == "mxfp8";
      set("training.precision", scaled ? "mxfp8" : "fp8", "--fp8-format");
    } else if (bf16 || flags_.is_set("--fp16")) {
      set("training.precision", bf16 ? "bf16" : "fp16", bf16 ? "--bf16" : "--fp16");
    } else {
      flags_.fail("",
                  "with neither --bf16 nor --fp16 this trains in 32 bits, which is not "
                  "modelled; add one of them, or --precision");
    }
  }

  void read_layout(int layers) {
    pin("tp", "--tensor-model-parallel-size");
    pin("cp", "--context-parallel-size", flags_.size("--ds-sequence-parallel-size").value_or(1));
    pin("ep", "--expert-model-parallel-size");
    if (flags_.mentions("--micro-batch-size")) pin("micro_batch", "--micro-batch-size");
    read_chunks(layers, pin("pp", "--pipeline-model-parallel-size"));
    read_sharding();
    read_recompute();
  }

  void read_chunks(int layers, int pp) {
    std::string_view flag = "--num-virtual-stages-per-pipeline-rank";
    long long chunks = 1LL * pp * flags_.size(flag).value_or(1);
    const int ends = (flags_.is_set("--account-for-embedding-in-pipeline-split") ? 1 : 0) +
                     (flags_.is_set("--account-for-loss-in-pipeline-split") ? 1 : 0);
    if (const auto each = flags_.size("--num-layers-per-virtual-pipeline-stage")) {
      flag = "--num-layers-per-virtual-pipeline-stage";
      chunks = (layers + ends) % *each == 0 ? (layers + ends) / *each : 0;
    }
    if (const auto layout = flags_.text("--pipeline-model-parallel-layout")) {
      flag = "--pipeline-model-parallel-layout";
      const std::string written_out = unrolled(*layout).value_or("");
      const bool is_whole = std::ranges::count(written_out, 't') == layers;
      chunks = is_whole ? std::ranges::count(written_out, '|') + 1 : 0;
    }
    if (const auto pattern = hybrid_pattern(flags_); pattern && contains(*pattern, "|")) {
      flag = "--hybrid-layer-pattern";
      chunks = std::ranges::count(*pattern, '|') + 1;
    }
    if (chunks == 0 || chunks % pp != 0) {
      return flags_.fail(flag, fmt::format("{} does not cut the {} layers into the same number of "
                                           "chunks for each of {} stages",
                                           flag, layers, pp));
    }
    set("layout.vp", std::to_string(pp == 1 ? 1 : chunks / pp), flag);
  }

  void read_sharding() {
    constexpr std::array<Named<Sharding>, 8> strategies{{{"no_shard", Sharding::none},
                                                         {"optim", Sharding::zero1},
                                                         {"optim_grads", Sharding::zero2},
                                                         {"optim_grads_params", Sharding::fsdp},
                                                         {"0", Sharding::none},
                                                         {"1", Sharding::zero1},
                                                         {"2", Sharding::zero2},
                                                         {"3", Sharding::fsdp}}};
    std::string_view flag = "--use-distributed-optimizer";
    std::string strategy = flags_.is_set(flag) ? "optim" : "no_shard";
    const auto stated = flags_.text("--data-parallel-sharding-strategy");
    for (const char* name : {"--use-megatron-fsdp", "--use-custom-fsdp", "--use-torch-fsdp2"}) {
      if (!flags_.is_set(name)) continue;
      flag = name;
      strategy = stated.value_or("optim_grads_params");
    }
    if (const auto stage = flags_.text("--zero-stage")) {
      flag = "--zero-stage";
      strategy = *stage;
    }
    const auto sharding = parse_named(strategies, strategy, "sharding strategy");
    if (!sharding) return flags_.fail(flag, sharding.error().message);
    set("layout.sharding", name_of(*sharding), flag);
  }

  void read_recompute() {
    std::string_view flag = "--recompute-granularity";
    std::string kind = flags_.text(flag).value_or("none");
    if (flags_.is_set("--recompute-activations")) kind = "selective";
    if (flags_.is_set("--checkpoint-activations")) kind = "full";
    if (flags_.text("--recompute-method") == "block" && kind == "full") {
      warnings_.push_back(fmt::format(
          "{}: the estimate recomputes every layer, so a job that recomputes fewer is faster",
          flags_.where("--recompute-method")));
    }
    set("layout.recompute", kind, flag);
  }

  const std::string& file_;
  const LaunchCommand& command_;
  const JobFlags& given_;
  TomlTable catalog_;
  Warnings& warnings_;
  ScriptFlags flags_;
  MegatronScript script_;
};

}  // namespace

Result<MegatronScript> read_megatron_script(const TextFile& script, const JobFlags& given,
                                            Warnings& warnings) {
  const LaunchCommand command = TRY(find_launch_command(script, warnings));
  TomlTable catalog = TRY(TomlTable::built_in("megatron.toml"));
  return MegatronScriptReader(script.name, command, given, std::move(catalog), warnings).read();
}

}  // namespace joulepod
