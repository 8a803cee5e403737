#pragma once

#include "base/formats/json.hpp"
#include "operation/wire/report.hpp"

// Version 1 of the wire, which had the structs of version 1 of the journal. An origin was a
// sentence, several keys implied a job's kind, and there were no leases.
namespace joulepod {

// These throw where the JSON has another shape, so call them through `edit_record`.

/// Any object with an "origin", or null.
void upgrade_version_1_origin(JsonInput& request);
void upgrade_version_1_policy(JsonInput& policy);
void upgrade_version_1_job(JsonInput& job);
void upgrade_version_1_report(JsonInput& report);

// These change `json`, which is the value's record.

void write_policy_as_version_1(const NodePolicy& policy, Json& json);
void write_report_as_version_1(const AgentReport& report, Json& json);

}  // namespace joulepod
