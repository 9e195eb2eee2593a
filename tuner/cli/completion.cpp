#include "tuner/cli/completion.hpp"

#include <algorithm>

#include "core/backends/discovery.hpp"
#include "core/support/text.hpp"
#include "tuner/cli/command.hpp"

namespace warptune::cli {
namespace {

std::vector<std::string> values_to_offer(const Option& option) {
  if (option.value_name != "DEVICE") return option.choices;
  std::vector<std::string> selectors;
  for (const Backend backend : all_backends) {
    for (const DeviceInfo& device : list_devices(backend).devices) {
      selectors.push_back(device.selector());
    }
  }
  return selectors;
}

std::vector<std::string> offers_within(Command& command, const std::string& previous,
                                       const std::string& word) {
  OptionTable options;
  command.declare(options);
  std::vector<std::string> names{"--help", "--json"};
  for (const Option& option : options.items) {
    if (option.is_positional()) continue;
    for (const std::string& name : split(option.names, ',')) {
      if (name == previous && !std::holds_alternative<bool*>(option.target)) {
        return values_to_offer(option);
      }
      if (name.starts_with("--")) names.push_back(name);
    }
  }
  return word.starts_with('-') ? names : std::vector<std::string>();
}

std::vector<std::string> offers_after(const std::vector<std::string>& before,
                                      const std::string& word) {
  const std::string typed = before.empty() ? "" : join(before, " ") + " ";
  std::vector<std::string> names;
  for (const CommandEntry& entry : command_table()) {
    if (entry.make != nullptr && typed.starts_with(entry.name + " ")) {
      return offers_within(*entry.make(), before.back(), word);
    }
    if (entry.name.starts_with(typed) && entry.name.find(' ', typed.size()) == std::string::npos) {
      names.push_back(entry.name.substr(typed.size()));
    }
  }
  if (!word.starts_with('-')) return names;
  return before.empty() ? std::vector<std::string>{"--help", "--version"}
                        : std::vector<std::string>{"--help"};
}

}  // namespace

std::vector<std::string> completions(const std::vector<std::string>& words) {
  if (words.empty()) return offers_after({}, "");
  std::vector<std::string> offers = offers_after({words.begin(), words.end() - 1}, words.back());
  std::erase_if(offers, [&](const std::string& offer) { return !offer.starts_with(words.back()); });
  return offers;
}

}  // namespace warptune::cli
