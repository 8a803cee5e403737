#pragma once

#include <string>

#include "apps/server/audit.hpp"

namespace joulepod {

/// The entry as one sentence: "ada set max-q-training on group rack-01, in place of no profile."
/// Entries of earlier releases may lack keys, which the sentence then leaves out.
std::string sentence_of(const AuditEntry& entry);

}  // namespace joulepod
