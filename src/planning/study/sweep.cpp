#include "planning/study/sweep.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "base/core/limits.hpp"

namespace joulepod::study {
namespace {

constexpr std::uint64_t longest_block = 512;
constexpr std::uint64_t blocks_ahead_a_thread = 4;

/// The result of some consecutive points.
struct Block {
  std::string text;
  Summary summary;
};

/// Hands out blocks to work on, and gives them back in order. Workers wait once they are `window`
/// blocks ahead of the reader, which limits the memory in use.
class BlockQueue {
 public:
  BlockQueue(std::uint64_t blocks, std::uint64_t window) : blocks_(blocks), window_(window) {}

  std::optional<std::uint64_t> claim(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    room_.wait(lock, stop, [&] { return claimed_ < taken_ + window_; });
    if (stop.stop_requested() || claimed_ == blocks_) return std::nullopt;
    const std::uint64_t number = claimed_;
    ++claimed_;
    return number;
  }

  void finish(std::uint64_t number, Block block) {
    const std::lock_guard lock(mutex_);
    finished_.emplace(number, std::move(block));
    if (number == taken_) ready_.notify_one();
  }

  /// Empty if the next block is not ready soon.
  std::optional<Block> take() {
    std::unique_lock lock(mutex_);
    if (!ready_.wait_for(lock, std::chrono::milliseconds(200),
                         [&] { return finished_.contains(taken_); })) {
      return std::nullopt;
    }
    Block block = std::move(finished_.extract(taken_).mapped());
    ++taken_;
    room_.notify_one();
    return block;
  }

 private:
  std::uint64_t blocks_;
  std::uint64_t window_;
  std::uint64_t claimed_ = 0;
  std::uint64_t taken_ = 0;
  std::map<std::uint64_t, Block> finished_;
  std::mutex mutex_;
  std::condition_variable_any room_;
  std::condition_variable ready_;
};

}  // namespace

Result<Shard> parse_shard(std::string_view text) {
  const auto numbers = split(text, '/');
  const auto count = integer_in(1, limits::shards)(numbers.back());
  const auto number = integer_in(0, count.value_or(0))(numbers.front());
  if (numbers.size() == 2 && count && number) return Shard{*number == 0 ? *count : *number, *count};
  return bad_input("{} is not a shard; write I/N, such as 3/8, with I up to N and N up to {}",
                   quote(text), limits::shards);
}

int usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

Result<Summary> sweep(const Study& study, const SweepRequest& request) {
  const Space& space = study.space();
  const std::uint64_t first = space.size() * (request.shard.number - 1) / request.shard.count;
  const std::uint64_t end = space.size() * request.shard.number / request.shard.count;
  const std::uint64_t total = end - first;
  const std::uint64_t threads = std::min<std::uint64_t>(request.threads, total);
  const std::uint64_t length =
      std::clamp<std::uint64_t>(total / 16 / request.threads, 1, longest_block);
  const RowWriter writer(space, request.format);
  TRY(request.write(writer.opening()));

  BlockQueue queue((total + length - 1) / length, threads * blocks_ahead_a_thread);
  const auto work = [&](const std::stop_token& stop) {
    Evaluator evaluator(study);
    while (const auto number = queue.claim(stop)) {
      Block block;
      const std::uint64_t from = first + *number * length;
      for (std::uint64_t i = from; i < std::min(from + length, end) && !stop.stop_requested();
           ++i) {
        const Row row = evaluator.row(space.point(i));
        writer.append(row, i + 1, i == first, block.text);
        block.summary.add(row);
      }
      queue.finish(*number, std::move(block));
    }
  };
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  while (workers.size() < threads) workers.emplace_back(work);

  Summary summary;
  while (summary.points < total) {
    if (const std::optional<Block> block = queue.take()) {
      TRY(request.write(block->text));
      summary.merge(block->summary);
    }
    if (request.progress) request.progress(summary.points, total);
  }
  return summary;
}

}  // namespace joulepod::study
