#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <thread>
#include <unordered_map>

#include "recorder/capture.hpp"
#include "recorder/process_log.hpp"

namespace warptune::recorder {

/// Looks at each launch, and captures a few of the chosen kernel that differ in size.
class LaunchWatch {
 public:
  LaunchWatch(const recorded::Request& request, const Resources& resources, ProcessLog& log)
      : request_(request), resources_(resources), log_(log) {}

  /// At the start and at the end of the application's call.
  void before(const LaunchCall& launch);
  void after(bool succeeded);

 private:
  /// What a launch's parameters hold, as far as that shows without their types.
  struct Numbers {
    explicit Numbers(const recorded::Call& call);

    std::vector<std::uint64_t> allocation_bytes;
    std::vector<std::uint64_t> integers;
  };
  struct SeenShape {
    std::string symbol;
    recorded::Shape shape;
    std::set<std::vector<std::uint64_t>> integers{};
  };

  bool is_chosen(const std::string& symbol);
  void note_call(const recorded::Call& call, const Numbers& numbers);
  bool has_new_size(const recorded::Call& call, const Numbers& numbers);
  void attempt(const std::function<void()>& step);

  const recorded::Request& request_;
  const Resources& resources_;
  ProcessLog& log_;

  std::mutex mutex_;
  std::unordered_map<std::string, bool> chosen_;
  std::uint64_t seen_ = 0;
  std::vector<SeenShape> shapes_;
  std::set<std::string> sizes_;
  std::set<std::string> sizes_and_numbers_;
  std::uint64_t attempts_ = 0;

  /// The thread whose launch is being captured, and which alone uses `capture_`. Other threads'
  /// launches go by meanwhile, since making them wait could deadlock the application.
  std::atomic<std::thread::id> owner_;
  CUcontext context_ = nullptr;
  std::unique_ptr<Capture> capture_;
  std::atomic<std::uint64_t> captured_ = 0;
  std::atomic<bool> has_given_up_ = false;
};

}  // namespace warptune::recorder
