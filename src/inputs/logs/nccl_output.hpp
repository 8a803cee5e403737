#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"
#include "base/formats/text_file.hpp"

/// The output of NVIDIA's nccl-tests: all_reduce_perf and its siblings.
namespace joulepod {

enum class NcclCollective {
  all_reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  broadcast,
  reduce,
  gather,
  scatter,
  send_receive,
};

inline constexpr std::array<Named<NcclCollective>, 10> nccl_collective_names{{
    {"all_reduce", NcclCollective::all_reduce},
    {"all_gather", NcclCollective::all_gather},
    {"reduce_scatter", NcclCollective::reduce_scatter},
    {"alltoall", NcclCollective::all_to_all},
    {"alltoallv", NcclCollective::all_to_all},
    {"broadcast", NcclCollective::broadcast},
    {"reduce", NcclCollective::reduce},
    {"gather", NcclCollective::gather},
    {"scatter", NcclCollective::scatter},
    {"sendrecv", NcclCollective::send_receive},
}};

struct NcclRow {
  Bytes size;
  /// Out of place.
  Duration time;
  Bandwidth bus;
  Bandwidth in_place_bus;
};

/// One table of results.
struct NcclResult {
  /// "all_reduce.txt:14", its first row.
  std::string where;
  /// As the output names it, or else as its columns and the ratio of its bandwidths show.
  std::optional<NcclCollective> collective;
  /// Of one communicator: from the list of devices, or else from the rows.
  std::optional<int> ranks;
  /// Communicators that ran side by side (NCCL_TESTS_SPLIT).
  int groups = 1;
  /// Those that the first communicator spans. Empty, like `gpu`, with no list of devices.
  std::vector<std::string> hosts;
  /// As printed: "NVIDIA H100 80GB HBM3".
  std::string gpu;
  /// Rows of no bytes are left out.
  std::vector<NcclRow> rows;
  /// Elements that came out wrong.
  double wrong_values = 0;
  /// The first line that says that the test failed, if there is one.
  std::string failure;
};

bool is_nccl_output(std::string_view text);

/// Every table in the file. A table has no rows only if it has a `failure`.
Result<std::vector<NcclResult>> read_nccl_output(const TextFile& file, Warnings& warnings);

}  // namespace joulepod
