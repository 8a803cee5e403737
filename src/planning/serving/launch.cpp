#include "planning/serving/launch.hpp"

#include <algorithm>
#include <cmath>

#include "planning/plan/launch.hpp"

namespace joulepod {
namespace {

/// The job's lengths are means, so the engine must take requests at least this many times as long.
constexpr double longest_over_mean = 2;
constexpr int length_step = 1024;
/// Taken for the context of a model that states none. It is that of the first Llama 3.
constexpr int assumed_context = 8192;
/// Of the estimated cache, what one request may fill. The rest allows for the estimate's error.
constexpr double one_requests_share = 0.5;
/// Weights and cache take this share of the memory, and more only if the batch needs it, as an
/// engine that is given nearly all of it can run out.
constexpr double usual_static_share = 0.85;

/// What every engine is told about one kind of worker.
struct WorkerSettings {
  const Inference& inference;
  const WorkerLayout& layout;
  const WorkerMemory& memory;
  Bytes gpu_memory;
  /// On each GPU.
  Bytes cache;
  std::string role;
  int nodes = 1;
  /// On each data-parallel rank. A prefill worker keeps the engine's own limit on requests.
  std::optional<int> requests;
  int chunk = 0;
  int longest = 0;
};

/// Engines reject any longer request, so it is as long as it safely can be. They refuse to start
/// unless one rank's cache holds a request of that length, or if it is past the model's context.
int longest_request(const ReplicaSetup& setup) {
  const Replica& replica = setup.replica;
  const int mean = replica.inference().input_len + replica.inference().output_len;
  const int context = replica.inference().model.context;
  const double needed = length_step * std::ceil(longest_over_mean * mean / length_step);
  double longest =
      context > 0 ? std::max(context, mean) : std::max<double>(assumed_context, needed);
  for (const Worker* worker : {&replica.worker(), &replica.prefill_worker()}) {
    const WorkerMemory& memory = worker->memory();
    const double tokens_in_room = mean * memory.requests_held() / worker->layout().dp;
    const Bytes usual = usual_static_share * setup.gpu_memory - memory.weights;
    const double share = one_requests_share * std::min(1.0, usual / memory.cache_room);
    const double safe = length_step * std::floor(share * tokens_in_room / length_step);
    longest = std::min({longest, std::max(needed, safe), tokens_in_room});
  }
  return static_cast<int>(longest);
}

WorkerSettings settings_of(const ReplicaSetup& setup, const std::string& role) {
  const bool prefills = role == "prefill";
  const Worker& worker = prefills ? setup.replica.prefill_worker() : setup.replica.worker();
  const int requests = divide_up(setup.batch, setup.ranks());
  const WorkerMemory& memory = worker.memory();
  // A prefill worker computes one chunk of prompts while it hands over the one before.
  const double held =
      prefills ? 2 * std::ceil(worker.chunk_tokens() / setup.replica.inference().computed_prompt())
               : requests;
  const Bytes needed = longest_over_mean * held * worker.layout().dp * memory.cache_per_request;
  const Bytes usual = usual_static_share * setup.gpu_memory - memory.weights;
  return {.inference = setup.replica.inference(),
          .layout = worker.layout(),
          .memory = memory,
          .gpu_memory = setup.gpu_memory,
          .cache = std::min(memory.cache_room, std::max(needed, usual)),
          .role = role,
          .nodes = divide_up(worker.layout().gpus(), setup.gpus_per_node),
          .requests = prefills ? std::nullopt : std::optional(requests),
          .chunk = std::max(worker.chunk_tokens(), requests),
          .longest = longest_request(setup)};
}

/// vLLM and SGLang turn 16-bit weights into FP8 as they load them. Other formats need calibration.
/// Some releases load all the wide weights first, so those must fit too.
bool quantises_on_load(const WorkerSettings& worker) {
  return worker.inference.weights == Precision::fp8 &&
         !is_quantised(worker.inference.model.precision.value_or(Precision::bf16)) &&
         2 * worker.memory.weights + worker.memory.reserved <= worker.gpu_memory;
}

void add_weight_flags(std::vector<std::string>& flags, const WorkerSettings& worker) {
  if (quantises_on_load(worker)) flags.emplace_back("--quantization fp8");
  if (worker.inference.weights == Precision::fp16) flags.emplace_back("--dtype float16");
}

/// vLLM's and TensorRT-LLM's name for a quantised cache.
std::string_view cache_type(const Inference& inference) {
  return inference.cache == Precision::nvfp4 ? "nvfp4" : "fp8";
}

std::vector<std::string> flags_for_vllm(const WorkerSettings& worker) {
  const WorkerLayout& layout = worker.layout;
  const WorkerMemory& memory = worker.memory;
  std::vector<std::string> flags{fmt::format("--tensor-parallel-size {}", layout.tp)};
  if (layout.dp > 1) flags.push_back(fmt::format("--data-parallel-size {}", layout.dp));
  if (layout.ep > 1) flags.emplace_back("--enable-expert-parallel");
  if (worker.nodes > 1) flags.push_back(fmt::format("--nnodes {}", worker.nodes));
  if (worker.requests) flags.push_back(fmt::format("--max-num-seqs {}", *worker.requests));
  flags.push_back(fmt::format("--max-model-len {}", worker.longest));
  flags.push_back(fmt::format("--max-num-batched-tokens {}", worker.chunk));
  // Its share covers the activations, but not the CUDA context: about half of the reserve.
  flags.push_back(
      fmt::format("--gpu-memory-utilization {:.3f}",
                  (memory.weights + worker.cache + memory.reserved / 2) / worker.gpu_memory));
  if (is_quantised(worker.inference.cache))
    flags.push_back(fmt::format("--kv-cache-dtype {}", cache_type(worker.inference)));
  if (worker.inference.prefix_share > 0) flags.emplace_back("--enable-prefix-caching");
  add_weight_flags(flags, worker);
  if (!worker.role.empty()) {
    flags.push_back(
        fmt::format(R"(--kv-transfer-config '{{"kv_connector":"NixlConnector","kv_role":"{}"}}')",
                    worker.role == "prefill" ? "kv_producer" : "kv_consumer"));
  }
  return flags;
}

/// Its tp counts all of a worker's GPUs, and it divides the requests and the chunk among the ranks.
std::vector<std::string> flags_for_sglang(const WorkerSettings& worker) {
  const WorkerLayout& layout = worker.layout;
  std::vector<std::string> flags{fmt::format("--tp-size {}", layout.gpus())};
  if (layout.dp > 1) {
    flags.push_back(fmt::format("--dp-size {}", layout.dp));
    flags.emplace_back("--enable-dp-attention");
  }
  if (layout.ep > 1) flags.push_back(fmt::format("--ep-size {}", layout.ep));
  if (worker.nodes > 1) flags.push_back(fmt::format("--nnodes {}", worker.nodes));
  if (worker.requests)
    flags.push_back(fmt::format("--max-running-requests {}", *worker.requests * layout.dp));
  flags.push_back(fmt::format("--context-length {}", worker.longest));
  flags.push_back(fmt::format("--chunked-prefill-size {}", worker.chunk * layout.dp));
  flags.push_back(fmt::format("--mem-fraction-static {:.3f}",
                              (worker.memory.weights + worker.cache) / worker.gpu_memory));
  if (is_quantised(worker.inference.cache)) {
    flags.push_back(fmt::format("--kv-cache-dtype {}", worker.inference.cache == Precision::nvfp4
                                                           ? "fp4_e2m1"
                                                           : "fp8_e4m3"));
  }
  add_weight_flags(flags, worker);
  if (!worker.role.empty()) flags.push_back("--disaggregation-mode " + worker.role);
  return flags;
}

/// Its tp counts all of a worker's GPUs, and its limits are each rank's.
std::vector<std::string> flags_for_trtllm(const WorkerSettings& worker) {
  const WorkerLayout& layout = worker.layout;
  const WorkerMemory& memory = worker.memory;
  std::vector<std::string> flags{fmt::format("--tp_size {}", layout.gpus())};
  if (worker.inference.model.is_mixture()) flags.push_back(fmt::format("--ep_size {}", layout.ep));
  if (layout.dp > 1) flags.emplace_back("--enable_attention_dp");
  flags.push_back(fmt::format("--max_batch_size {}", worker.requests.value()));
  flags.push_back(fmt::format("--max_seq_len {}", worker.longest));
  flags.push_back(fmt::format("--max_num_tokens {}", worker.chunk));
  flags.emplace_back("--enable_chunked_prefill");
  flags.push_back(
      fmt::format("--kv_cache_free_gpu_memory_fraction {:.2f}",
                  worker.cache / (worker.gpu_memory - memory.weights - memory.reserved)));
  if (is_quantised(worker.inference.cache))
    flags.push_back(fmt::format("--kv_cache_dtype {}", cache_type(worker.inference)));
  return flags;
}

EngineLaunch launch_of_role(const ReplicaSetup& setup, const std::string& role, int workers) {
  const WorkerSettings worker = settings_of(setup, role);
  const std::string& engine = worker.inference.engine;
  if (engine == "sglang")
    return {"python -m sglang.launch_server --model-path", role, workers, flags_for_sglang(worker)};
  if (engine == "trtllm") return {"trtllm-serve", role, workers, flags_for_trtllm(worker)};
  return {"vllm serve", role, workers, flags_for_vllm(worker)};
}

bool is_one_command_of(std::string_view engine, const ServingLayout& layout) {
  return !layout.has_pools() && engine_obstacle(engine, layout.worker).empty();
}

std::string multi_node_note(std::string_view engine) {
  if (engine == "trtllm") {
    return "Start a worker of several nodes with srun --mpi=pmix and a task for each GPU, with "
           "trtllm-llmapi-launch before the command.";
  }
  return fmt::format(
      "Where a command has --nnodes, run it on each of the worker's nodes, with --node-rank from 0 "
      "and {}.",
      engine == "sglang" ? "--dist-init-addr FIRST_NODE:PORT"
                         : "--master-addr FIRST_NODE, and with --headless on all but the first");
}

}  // namespace

std::vector<std::string> sbatch_options(const ServingOutcome& outcome,
                                        const ServingRequest& request, Instant now) {
  const Cluster& cluster = request.cluster;
  const Deployment& deployment = outcome.deployment;
  const ReplicaSetup& setup = *deployment.setup;
  Contender task = deployment.contender();
  task.gpus = setup.gpus();
  // Slurm gives each node the same GPUs, and an even share of an odd total could split a worker.
  if (setup.kind() == LayoutKind::pools && task.gpus > setup.gpus_per_node)
    task.gpus = cluster.nodes_for(task.gpus) * setup.gpus_per_node;
  std::vector<std::string> options = sbatch_options(task, outcome.period.begin, cluster, now);
  // Only its time limit ends a service, so a margin would be hours that the estimate lacks.
  for (std::string& word : options) {
    if (request.job.demand && word.starts_with("--time=")) word = "--time=1-00:00:00";
  }
  if (deployment.replicas > 1)
    options.insert(options.begin(), fmt::format("--array=0-{}", deployment.replicas - 1));
  return options;
}

std::vector<EngineLaunch> engine_launch(const ReplicaSetup& setup) {
  const ServingLayout& layout = setup.replica.layout();
  if (!layout.has_pools()) return {launch_of_role(setup, "", layout.workers)};
  return {launch_of_role(setup, "prefill", layout.prefill_workers),
          launch_of_role(setup, "decode", layout.workers)};
}

std::vector<std::string> launch_notes(const ReplicaSetup& setup) {
  const Inference& inference = setup.replica.inference();
  const ServingLayout& layout = setup.replica.layout();
  const std::string& engine = inference.engine;
  std::vector<std::string> notes{fmt::format(
      "The engine will reject a request of over {} tokens. To raise that, stay within the model's "
      "context and the cache.",
      longest_request(setup))};
  const Precision published = inference.model.precision.value_or(Precision::bf16);
  const bool on_load =
      quantises_on_load(settings_of(setup, "")) && quantises_on_load(settings_of(setup, "prefill"));
  if (on_load && engine != "trtllm") {
    notes.emplace_back("Leave --quantization out if MODEL's weights are already in FP8.");
  } else if (inference.weights != published &&
             (is_quantised(inference.weights) || is_quantised(published))) {
    notes.push_back(fmt::format("MODEL must be a checkpoint whose weights are already in {}.",
                                name_of(inference.weights)));
  }
  if (inference.prefix_share > 0 && inference.model.decoder.first<Recurrence>() != nullptr) {
    notes.emplace_back(
        "Not every release can cache the prefixes of a model with recurrent layers. Check that "
        "yours reports hits.");
  }
  const int widest = std::max(layout.worker.gpus(), layout.prefill.gpus());
  if (widest > setup.gpus_per_node) notes.push_back(multi_node_note(engine));
  if (layout.worker.dp > 1 && layout.worker.gpus() > setup.gpus_per_node && engine != "trtllm") {
    notes.push_back(fmt::format(
        "The estimate counts on all-to-all kernels between the nodes, such as DeepEP's. Choose "
        "them with {}.",
        engine == "sglang" ? "--moe-a2a-backend" : "--all2all-backend"));
  }
  if (layout.has_pools()) {
    notes.push_back(fmt::format(
        "Give each worker its own GPUs, --port and {}. A router must send each request to a "
        "prefill worker and then to a decode worker: {}.",
        engine == "sglang" ? "--disaggregation-bootstrap-port"
                           : "VLLM_NIXL_SIDE_CHANNEL_PORT, with its node's address in "
                             "VLLM_NIXL_SIDE_CHANNEL_HOST",
        engine == "sglang" ? "python -m sglang_router.launch_router --pd-disaggregation"
                           : "vLLM's router, llm-d or Dynamo"));
  }
  return notes;
}

std::vector<std::string> trtllm_flags(const ReplicaSetup& setup) {
  if (!is_one_command_of("trtllm", setup.replica.layout())) return {};
  return flags_for_trtllm(settings_of(setup, ""));
}

std::vector<std::string> vllm_flags(const ReplicaSetup& setup) {
  if (!is_one_command_of("vllm", setup.replica.layout())) return {};
  return flags_for_vllm(settings_of(setup, ""));
}

}  // namespace joulepod
