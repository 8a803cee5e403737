#include "operation/node/claims.hpp"

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

/// As in CUDA_VISIBLE_DEVICES, the start of a UUID will do.
Result<Claim> claim_of_uuid(const GpuSet& gpus, std::string_view uuid) {
  std::vector<Claim> matches;
  const auto named = [&](const std::string& full) { return lower(full).starts_with(lower(uuid)); };
  for (const auto& gpu : gpus.gpus) {
    const std::string& board = gpu->identity().uuid;
    if (named(board)) matches.push_back({board});
    if (!uuid.starts_with("MIG-")) continue;
    const std::vector<MigSlice> slices = gpu->slices();
    for (const MigSlice& slice : slices) {
      if (named(slice.uuid)) matches.push_back(claim_of_slice(*gpu, slice));
    }
    // Drivers before 470 wrote MIG-GPU-uuid/instance/instance.
    if (uuid.starts_with("MIG-" + board + '/')) {
      matches.push_back(
          {board, std::string(uuid), 1 / std::max(1.0, static_cast<double>(slices.size()))});
    }
  }
  if (matches.size() == 1) return matches.front();
  return bad_input("{} names {} GPU here; see joulepod profile status", quote(uuid),
                   matches.empty() ? "no" : "more than one");
}

Result<Claim> claim_of_index(const GpuSet& gpus, int index) {
  for (const auto& gpu : gpus.gpus) {
    if (gpu->identity().index == index) return Claim{gpu->identity().uuid};
  }
  if (gpus.partial || index < std::ssize(gpus.gpus) + std::ssize(gpus.unreachable)) {
    return failure("GPU {} cannot be reached", index);
  }
  return bad_input("there is no GPU {}; this node has {}, counted from 0", index, gpus.gpus.size());
}

}  // namespace

Claim claim_of_slice(const Gpu& board, const MigSlice& slice) {
  return {.gpu = board.identity().uuid,
          .slice = slice.uuid,
          .share = slice.share,
          .instance = slice.instance};
}

Result<std::vector<Claim>> claims_named(const GpuSet& gpus, std::string_view list) {
  std::vector<Claim> claims;
  const auto add = [&](const Claim& claim) {
    const auto same = [&](const Claim& other) {
      return other.gpu == claim.gpu && other.slice == claim.slice;
    };
    if (std::ranges::none_of(claims, same)) claims.push_back(claim);
  };
  if (list.empty()) {
    for (const auto& gpu : gpus.gpus) add({gpu->identity().uuid});
    return claims;
  }
  for (std::string_view item : split(list, ',')) {
    item = trim(item);
    if (!item.empty() && is_letter(item.front())) {
      add(TRY(claim_of_uuid(gpus, item)));
      continue;
    }
    for (const int index : TRY(expand_numbers(item))) add(TRY(claim_of_index(gpus, index)));
  }
  return claims;
}

bool claims_overlap(const NodeJob& a, const NodeJob& b) {
  return std::ranges::any_of(a.claims, [&](const Claim& x) {
    return std::ranges::any_of(b.claims, [&](const Claim& y) {
      return x.gpu == y.gpu && (x.slice.empty() || y.slice.empty() || x.slice == y.slice);
    });
  });
}

}  // namespace joulepod
