#include "tuner/results/ktt.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <deque>

#include "tuner/results/set_json.hpp"
#include "tuner/results/time_units.hpp"

namespace warptune {
namespace {

Status status_of_ktt(const std::string& name) {
  if (name == "Ok") return Status::ok;
  if (name == "CompilationFailed") return Status::compile_error;
  if (name == "ComputationFailed") return Status::launch_error;
  if (name == "ValidationFailed") return Status::wrong_result;
  if (name == "DeviceLimitsExceeded") return Status::unfit;
  throw BadMember(fmt::format("has the unknown status '{}'", name));
}

Json ktt_configuration(const Json& result) {
  Json config = Json::object();
  for (const Json& pair : result.at("Configuration")) {
    const std::string name = pair.at("Name");
    if (config.contains(name)) throw BadMember("names a parameter twice");
    config[name] = pair.at("Value");
  }
  return config;
}

class KttReader {
 public:
  explicit KttReader(const JsonText& text) : text_(text) {}

  std::vector<ResultSet> read(const JsonParts& members) {
    const std::string_view metadata = members.find("Metadata");
    if (metadata.empty())
      text_.fail({}, "it has KTT's 'Results', but no 'Metadata' for their unit");
    read_at(text_, metadata, "'Metadata'", [&] {
      const Json json = text_.parse(metadata);
      device_ = json.value("Device", "");
      unit_ms_ = require_time_unit(json.at("TimeUnit"));
    });
    const JsonParts results = text_.split(members.find("Results"), '[', "'Results'");
    for (const JsonParts::Part& part : results.whole)
      read_at(text_, part.text, "this result", [&] { add(text_.parse(part.text)); });
    if (sets_.empty()) text_.fail({}, "this file of KTT holds no whole result");
    if (!results.closed) {
      sets_[0].warnings.push_back(
          fmt::format("{} is cut short; {} results are whole", text_.name(), results.whole.size()));
    }
    return {std::make_move_iterator(sets_.begin()), std::make_move_iterator(sets_.end())};
  }

 private:
  struct Kernel {
    ResultSet& set;
    SetBuilder builder;
  };

  Kernel& kernel_named(const std::string& name, const Json& config) {
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
    ResultSet& set = sets_.emplace_back();
    set.origin = text_.name();
    set.device_name = device_;
    set.space = set.function = name;
    for (const auto& member : config.get_ref<const Json::object_t&>())
      set.names.push_back(member.first);
    return kernels_.emplace(name, Kernel{set, SetBuilder(set)}).first->second;
  }

  [[nodiscard]] double milliseconds(const Json& object, const char* name) const {
    return unit_ms_ * number_from(object.value(name, Json())).value_or(0);
  }

  void add(const Json& result) {
    const Json config = ktt_configuration(result);
    auto& [set, builder] = kernel_named(result.value("KernelName", ""), config);
    if (config.size() > set.names.size()) throw BadMember("has more parameters than the first");
    Record record;
    record.point = builder.admit(config_from(config, set));
    record.status = status_of_ktt(result.at("Status"));
    // KTT ranks by this: the time of all launches, and of the host's code between them.
    record.score = milliseconds(result, "TotalDuration");
    record.verify_ms = milliseconds(result, "ValidationOverhead");
    record.timestamp = result.value("Timestamp", "");
    const Json launches = result.value("ComputationResults", Json::array());
    for (const Json& launch : launches) {
      record.compile_ms += milliseconds(launch, "CompilationOverhead");
      record.sampling_ms += milliseconds(launch, "Duration");
    }
    if (launches.size() == 1) {
      set.function = launches.at(0).value("KernelFunction", set.function);
      const Json compiled = launches.at(0).value("CompilationData", Json::object());
      if (compiled.contains("RegistersCount"))
        record.extras = to_line({{"registers", compiled.at("RegistersCount")}});
    }
    builder.add(std::move(record), SetBuilder::Repeats::ignore);
  }

  const JsonText& text_;
  std::string device_;
  double unit_ms_ = 1;
  std::deque<ResultSet> sets_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace

std::vector<ResultSet> read_ktt(const JsonText& text, const JsonParts& members) {
  return KttReader(text).read(members);
}

}  // namespace warptune
