#include "model/hardware/catalogued_gpu.hpp"

#include "model/hardware/profile_book.hpp"

namespace joulepod {
namespace {

/// Whether some of the words in a row, joined, are `wanted`.
bool words_spell(std::span<const std::string> words, std::string_view wanted) {
  for (std::size_t first = 0; first < words.size(); ++first) {
    std::string_view rest = wanted;
    for (std::size_t i = first; i < words.size() && rest.starts_with(words[i]); ++i) {
      rest.remove_prefix(words[i].size());
      if (rest.empty()) return true;
    }
  }
  return false;
}

/// Of the entry's longest name that the words spell; 0 if they spell none.
std::size_t match_length(std::span<const std::string> words, const CatalogEntry& entry) {
  std::vector<std::string> names = entry.aliases;
  names.push_back(entry.name);
  std::size_t longest = 0;
  for (const std::string& name : names) {
    const std::string folded = fold(name);
    if (words_spell(words, folded)) longest = std::max(longest, folded.size());
  }
  return longest;
}

}  // namespace

MeteredEntry metered_entry(const Catalog& catalog, std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  MeteredEntry closest;
  std::size_t longest = 0;
  const auto consider = [&](const CatalogEntry& entry, MeteredEntry candidate) {
    const std::size_t length = match_length(words, entry);
    if (length <= longest) return;
    longest = length;
    closest = candidate;
  };
  for (const GpuSpec& gpu : catalog.gpus) consider(gpu, {.gpu = &gpu});
  for (const CardSpec& card : catalog.cards) consider(card, {.card = &card});
  return closest;
}

const GpuSpec* catalogued_gpu(const Catalog& catalog, std::string_view device_name) {
  const GpuSpec* closest = nullptr;
  std::size_t longest = 0;
  for (const GpuSpec& gpu : catalog.gpus) {
    std::vector<std::string> names = gpu.aliases;
    names.push_back(gpu.name);
    for (const std::string& name : names) {
      if (name.size() <= longest || !names_model(device_name, name)) continue;
      closest = &gpu;
      longest = name.size();
    }
  }
  return closest;
}

}  // namespace joulepod
