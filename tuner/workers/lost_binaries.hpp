#pragma once

#include <map>
#include <string>
#include <variant>

#include "core/support/files.hpp"
#include "tuner/workers/compile_job.hpp"

namespace warptune {

/// Compiles again what has left the store during a run, as it does when another machine prunes or
/// replaces files on NFS. That is rare, so the caller simply waits.
class LostBinaries {
 public:
  LostBinaries(const Instance& instance, fs::path program)
      : instance_(instance), program_(std::move(program)) {}

  void note_request(const std::string& digest, const CompileJob& job);
  /// The packed binary of a request that was noted, and that compiled before.
  const std::string& recover(const std::string& digest);

 private:
  [[nodiscard]] CompileRequest request_for(const std::string& digest) const;
  [[nodiscard]] std::string compile(const CompileRequest& request) const;

  const Instance& instance_;
  fs::path program_;
  /// A request holds all its sources, so of a candidate only the configuration is kept.
  std::map<std::string, std::variant<Settings, CompileRequest>> origins_;
  /// The store may lose them again.
  std::map<std::string, std::string> recovered_;
};

}  // namespace warptune
