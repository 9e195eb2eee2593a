#include <fmt/format.h>
#include <warptune/error.hpp>
#include <warptune/strategy.hpp>

#include "core/support/files.hpp"
#include "core/support/shared_library.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/search/strategies/learner.hpp"
#include "tuner/search/strategies/strategies.hpp"

namespace warptune {
namespace {

using StrategyMaker = CustomStrategy*(SearchSpace&, std::uint64_t);

// A library's code stays mapped after it is closed, so the function outlives this call.
StrategyMaker* maker_in(const fs::path& file) {
  if (!is_file(file))
    throw InputError(fmt::format("there is no strategy library {}", file.string()));
  StrategyMaker* maker = nullptr;
  try {
    SharedLibrary("the strategy", {fs::absolute(file).string()}, SharedLibrary::Binding::now)
        .find(maker, "warptune_strategy_1");
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  if (maker != nullptr) return maker;
  throw InputError(
      fmt::format("{} holds no strategy for this release. End its source with "
                  "WARPTUNE_STRATEGY(YourClass), and build it again.",
                  file.string()));
}

/// Runs a user's strategy, and holds it to its side of the interface.
class CustomAdapter final : public Learner, private SearchSpace {
 public:
  CustomAdapter(const fs::path& library, const StrategyInputs& inputs)
      : Learner(inputs), library_(library.string()) {
    for (const Axis& axis : domain().axes()) {
      Parameter& parameter = parameters_.emplace_back(Parameter{axis.name, {}});
      for (const Value& value : axis.values) parameter.values.push_back(value.str());
    }
    StrategyMaker* make = maker_in(library);
    guarded([&] { custom_.reset(make(*this, inputs.seed)); });
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return std::nullopt; }

 private:
  [[nodiscard]] const std::vector<Parameter>& parameters() const override { return parameters_; }
  [[nodiscard]] bool is_untried(const Point& point) const override {
    return is_in_range(point) && untried().has(point);
  }
  std::optional<Point> draw() override { return draw_untried(); }

  std::optional<Point> propose() override {
    std::optional<Point> point;
    guarded([&] { point = custom_->ask(); });
    if (!point || is_untried(*point)) return point;
    const char* fault = point->size() != parameters_.size() ? "is not one index for each parameter"
                        : !is_in_range(*point)        ? "has an index past its parameter's values"
                        : untried().was_taken(*point) ? "was tried before"
                                                      : "the space does not allow";
    throw InputError(
        fmt::format("the strategy {} proposed [{}], which {}. Test points with is_untried().",
                    library_, fmt::join(*point, ", "), fault));
  }

  void learn(const Observation& observation) override {
    const auto cost = observation.failed() ? std::nullopt : std::optional(observation.cost);
    guarded([&] { custom_->tell(observation.point, cost); });
  }

  [[nodiscard]] bool is_in_range(const Point& point) const {
    return std::ranges::equal(point, parameters_, [](std::uint32_t index, const Parameter& of) {
      return index < of.values.size();
    });
  }

  template <typename Call>
  void guarded(const Call& call) const {
    try {
      call();
    } catch (const Interrupted&) {
      throw;
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      throw Error(fmt::format("the strategy {} failed: {}", library_, error.what()));
    } catch (...) {
      throw Error(fmt::format("the strategy {} failed with an unknown exception", library_));
    }
  }

  std::string library_;
  std::vector<Parameter> parameters_;
  std::unique_ptr<CustomStrategy> custom_;
};

}  // namespace

void check_strategy_library(const fs::path& library) {
  maker_in(library);
}

std::unique_ptr<Strategy> make_custom(const fs::path& library, const StrategyInputs& inputs) {
  return std::make_unique<CustomAdapter>(library, inputs);
}

}  // namespace warptune
