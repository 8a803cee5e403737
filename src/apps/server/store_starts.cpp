#include "apps/server/store.hpp"

namespace joulepod {

Result<KnownStarts> Store::deferred_starts() {
  KnownStarts starts;
  TRY(read([&] {
    enum Column { job, start_ms };
    for (Rows rows = reader_.query("SELECT job, start_ms FROM deferred_starts"); rows.next();)
      starts[rows.text(job)] = instant_at_ms(rows.integer(start_ms));
  }));
  return starts;
}

Result<void> Store::save_deferred_starts(const KnownStarts& starts) {
  return write([&] {
    writer_.execute("DELETE FROM deferred_starts");
    for (const auto& [job, start] : starts)
      writer_.execute("INSERT INTO deferred_starts VALUES (?, ?)", job, to_ms(start));
  });
}

Result<PartitionWaits> Store::queue_waits() {
  PartitionWaits waits;
  TRY(read([&] {
    enum Column { partition, day_start_ms, longest_ms };
    Rows rows =
        reader_.query("SELECT partition, day_ms, longest_ms FROM queue_waits ORDER BY day_ms");
    while (rows.next()) {
      waits[rows.text(partition)].record(instant_at_ms(rows.integer(day_start_ms)),
                                         from_ms(rows.integer(longest_ms)));
    }
  }));
  return waits;
}

Result<void> Store::save_queue_waits(const PartitionWaits& waits) {
  return write([&] {
    writer_.execute("DELETE FROM queue_waits");
    for (const auto& [partition, recent] : waits) {
      for (const auto& [day, longest] : recent.longest_by_day()) {
        writer_.execute("INSERT INTO queue_waits VALUES (?, ?, ?)", partition, to_ms(day),
                        to_ms(longest));
      }
    }
  });
}

}  // namespace joulepod
