#pragma once

#include <set>
#include <string>
#include <vector>

#include "tuner/run/precompile.hpp"

namespace warptune {

/// What `warptune compile` prints.
class CompileReport {
 public:
  CompileReport(const Instance& instance, std::string compiler);

  /// A configuration that gives the same binaries for several problems is listed for the first.
  void add(const Settings& problem, CompiledCandidate candidate);

  [[nodiscard]] bool any_compiled() const;
  [[nodiscard]] std::string first_error() const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] std::string text() const;

 private:
  struct Row : CompiledCandidate {
    Settings problem;
  };
  /// Binaries and failures that were not in the cache.
  [[nodiscard]] std::size_t compiled_now() const;

  std::string space_;
  bool is_host_loop_;
  std::string target_;
  std::string compiler_;
  std::vector<Row> rows_;
  std::set<std::string> listed_;
};

}  // namespace warptune
