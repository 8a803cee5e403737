#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Users' text is taken as UTF-8, and may be anything. A "control" here is a character that acts on
// what displays it: Unicode's classes Cc (C0, DEL and C1), Zl and Zp (U+2028 and U+2029) and
// Bidi_Control. Joiners and variation selectors are kept, since Persian and emoji need them.

namespace joulepod {

/// The start of the text, of at most `most_bytes`, with no character split.
std::string_view cut_text(std::string_view text, std::size_t most_bytes);

/// Spells out controls, as \x1b or \u202e, and bytes that are not UTF-8, as \xff. The ASCII
/// characters in `kept` stay as they are.
std::string escape_controls(std::string_view text, std::string_view kept = "");

/// For output of many lines: tabs and line ends stay.
std::string printable_lines(std::string_view text);

/// JSON with the same value, in which the controls that JSON allows in a string are escaped too.
std::string escape_controls_in_json(std::string json);

}  // namespace joulepod
