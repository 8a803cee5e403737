#pragma once

#include "base/formats/text_file.hpp"

namespace joulepod {

/// A tool's output without what a terminal, a web page or a mail did to it: colours, no-break
/// spaces, curly quotes and the ">" of a reply. Lines keep their numbers.
TextFile as_printed(TextFile file);

}  // namespace joulepod
