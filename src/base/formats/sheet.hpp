#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text for people, laid out for a terminal of 100 columns.
namespace joulepod {

/// A table for people. The same one is drawn in the terminal and on a page.
struct Sheet {
  std::vector<std::string> header;
  /// One letter a column: 'l' or 'r'.
  std::string_view align;
  std::vector<std::vector<std::string>> rows;
  /// A row to draw attention to, if it is not negative.
  int marked_row = -1;
};

/// A long last column wraps under itself.
std::string to_text(const Sheet& sheet);

/// Breaks at spaces. `first` opens the first line and `rest` each one after.
std::string wrapped(std::string_view text, std::string_view first = "", std::string_view rest = "");
/// A shell command on continued lines, never broken inside one of its parts.
std::string wrapped_command(const std::vector<std::string>& parts);

/// A list for the terminal, after a blank line; empty if there is no note.
std::string notes_text(const std::vector<std::string>& notes);

}  // namespace joulepod
