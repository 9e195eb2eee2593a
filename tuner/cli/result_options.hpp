#pragma once

#include "tuner/cli/command.hpp"
#include "tuner/tools/compare/sources.hpp"

namespace warptune::cli {

/// What diff, report and export have in common: which results they take.
class ResultOptions {
 public:
  /// Returns the positional arguments' option.
  Option& declare(OptionTable& options, const std::string& help);

  [[nodiscard]] ResultFilter filter() const;
  /// Those of the arguments, or else the cache. Throws InputError where none has a result.
  [[nodiscard]] std::vector<ResultSource> read(const ResultFilter& filter,
                                               bool quietly = false) const;

 private:
  std::vector<std::string> arguments_;
  std::string space_;
  std::string device_;
  std::vector<std::string> problem_;
  std::string cache_;
};

/// Throws InputError where `file` exists and is no page: an option that lacks its value takes the
/// next argument, which may be a result file.
void check_page_file(const fs::path& file);

}  // namespace warptune::cli
