#pragma once

#include "model/hardware/catalog.hpp"

namespace joulepod {

/// The catalogue's entry for a name such as "NVIDIA H100 80GB HBM3", if it has one.
const GpuSpec* catalogued_gpu(const Catalog& catalog, std::string_view device_name);

/// At most one is set.
struct MeteredEntry {
  const GpuSpec* gpu = nullptr;
  const CardSpec* card = nullptr;
};

/// The GPU or the card that a device's name or a gres type means. "rtx2080ti" and "RTX 2080 Ti" are
/// the same, and "a10" is no part of "a100".
MeteredEntry metered_entry(const Catalog& catalog, std::string_view name);

}  // namespace joulepod
