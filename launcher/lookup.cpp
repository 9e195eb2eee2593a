#include <mutex>

#include "launcher/access.hpp"
#include "launcher/catalog.hpp"
#include "launcher/embedded.hpp"
#include "launcher/problem_table.hpp"

namespace warptune {

using detail::Access;

struct Lookup::State {
  State(std::shared_ptr<const Space> space, DeviceInfo device, const Options& options)
      : catalog(std::move(space), std::move(device), options) {}

  std::mutex mutex;
  Catalog catalog;
  struct Known {
    Choice choice;
    UseCount* uses;

    [[nodiscard]] const Choice& use() const {
      if (uses != nullptr) uses->add();
      return choice;
    }
  };
  ProblemTable<Known> choices;
};

Lookup::Lookup(const std::filesystem::path& space, const Options& options) {
  const auto loaded = open_space(space);
  state_ = std::make_unique<State>(loaded, detail::default_device_info(loaded->backends), options);
}

Lookup::Lookup(const Device& device, const std::filesystem::path& space, const Options& options)
    : state_(std::make_unique<State>(open_space(space), Access::state(device)->context->info(),
                                     options)) {}

Lookup::Lookup(Lookup&& other) noexcept = default;
Lookup& Lookup::operator=(Lookup&& other) noexcept = default;
Lookup::~Lookup() = default;

Choice Lookup::choice(const Problem& problem) const {
  if (const State::Known* known = state_->choices.find(Access::key(problem))) return known->use();
  const std::lock_guard lock(state_->mutex);
  const auto known = state_->choices.find_or_make(Access::key(problem), false, [&] {
    const auto [instance, selection, uses] = state_->catalog.choose(Access::settings(problem));
    return std::make_shared<const State::Known>(State::Known{
        Access::choice(std::make_shared<const detail::ChoiceState>(instance, selection)), uses});
  });
  return known->use();
}

}  // namespace warptune
