#pragma once

#include "operation/ledger/receipt.hpp"
#include "planning/calibrate/finished_job.hpp"

namespace joulepod {

/// What `calibrate --jobs` takes from a receipt.
FinishedJob finished_job_of(const Receipt& receipt);

}  // namespace joulepod
