#pragma once

#include <type_traits>

namespace joulepod {

/// `Record` or `const Record`, so that one `fields` serves to write a record and to read it.
/// base/formats/record.hpp has the rules.
template <class T, class Record>
concept Like = std::is_same_v<std::remove_const_t<T>, Record>;

}  // namespace joulepod
