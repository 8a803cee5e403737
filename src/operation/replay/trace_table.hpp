#pragma once

#include "operation/replay/trace.hpp"

namespace joulepod {

/// The row that names a job's submission, duration and GPUs, if there is one.
std::optional<std::size_t> find_trace_header(const Table& table);

/// The jobs of a table that has its header, in the table's order.
Result<Trace> read_trace_table(Table& table, const TimeHints& hints, Warnings& warnings);

}  // namespace joulepod
