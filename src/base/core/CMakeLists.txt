# Typed quantities, time, step series and Result.
joulepod_folder(
  LINKS fmt::fmt tl::expected Boost::headers)
