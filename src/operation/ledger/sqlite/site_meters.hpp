#pragma once

#include "operation/ledger/site_meter.hpp"
#include "operation/ledger/sqlite/database.hpp"

namespace joulepod {

MeterChange store_meter_readings(Database& db, const SiteMeter& meter, const MeterRows& given);
/// Returns the time that they covered.
Duration remove_meter_readings(Database& db, const SiteMeter& meter, Period period);

}  // namespace joulepod
