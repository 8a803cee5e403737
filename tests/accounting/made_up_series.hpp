#pragma once

#include "accounting/books.hpp"

namespace joulepod::test {

inline const std::string h100_on_n1 =
    R"("gpu":"0","UUID":"GPU-a","modelName":"NVIDIA H100 80GB HBM3","Hostname":"n1")";
inline constexpr double hour_at_600_w_j = 600 * 3600;

/// A sound counter's millijoules after so many minutes at 600 W.
inline double counter_at(double minute) { return 1e9 + 36e6 * minute; }

/// One of Prometheus's series, with a sample each minute of 1 July 2024 from 00:00 to 01:00.
inline std::string minutely_series(const std::string& metric, const std::string& labels,
                                   const std::function<double(int)>& value_at) {
  Words samples;
  for (int minute = 0; minute <= 60; ++minute)
    samples.push_back(fmt::format(R"([{},"{}"])", 1719792000 + 60 * minute, value_at(minute)));
  return fmt::format(R"({{"metric":{{"__name__":"DCGM_FI_DEV_{}",{}}},"values":[{}]}})", metric,
                     labels, join(samples, ","));
}

inline std::string counter_series(const std::function<double(int)>& value_at = counter_at,
                                  const std::string& labels = h100_on_n1) {
  return minutely_series("TOTAL_ENERGY_CONSUMPTION", labels, value_at);
}

inline std::string power_series(const std::function<double(int)>& value_at,
                                const std::string& labels = h100_on_n1) {
  return minutely_series("POWER_USAGE", labels, value_at);
}

inline std::string answer_with(const Words& series) {
  return R"({"status":"success","data":{"resultType":"matrix","result":[)" + join(series, ",") +
         "]}}";
}

/// Job 1 has one GPU of n1 for that hour.
inline void import_job_on_n1(const Books& books) {
  books.import_text(sacct_header + sacct_line(1, "ada", "00:00", "01:00", 1, "n1"));
}

inline double total_gpu_joules(const Books& books) {
  return number_at(books.report()["total"], "gpu_energy_j");
}

}  // namespace joulepod::test
