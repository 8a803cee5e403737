#pragma once

#include "operation/ledger/import/importer.hpp"

namespace joulepod {

std::string import_text(const ImportCounts& counts);

}  // namespace joulepod
