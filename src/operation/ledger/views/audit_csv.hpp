#pragma once

#include "operation/ledger/report.hpp"

namespace joulepod {

std::string audit_csv_header();
std::string audit_csv_line(const AuditLine& line);

}  // namespace joulepod
