#include "tests/fuzz/targets.hpp"

#include <warptune/error.hpp>

#include <stdexcept>

#include "cache/dispatcher.hpp"
#include "cache/entry.hpp"
#include "core/backends/discovery.hpp"
#include "core/program/translate.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/problems.hpp"
#include "core/support/hash.hpp"
#include "tuner/measure/array_file.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/kernel_tuner.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/results/t4.hpp"
#include "tuner/results/wisdom.hpp"

namespace warptune::fuzz {
namespace {

/// For the readers that take a path.
class Scratch {
 public:
  Scratch() {
    write("kernel.cu", "__global__ void k(float* out, const float* in, int n) { out[0] = x; }");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path write(const std::string& name,
                 std::string_view bytes) const {  // NOLINT(modernize-use-nodiscard)
    // A file system flushes a file that replaces another, which would take most of the time.
    fs::remove(folder_ / name);
    replace_file(folder_ / name, bytes, Durability::disposable);
    return folder_ / name;
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("warptune-fuzz-" + unique_token());
};

fs::path scratch_file(const std::string& name, std::string_view bytes) {
  static const Scratch scratch;
  return scratch.write(name, bytes);
}

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// Bad input must be reported as such, which is what gives exit status 2.
template <Target read>
void allowing_bad_input(std::string_view bytes) {
  try {
    read(bytes);
  } catch (const InputError&) {
  }
}

void read_expression(std::string_view bytes) {
  const auto document = std::make_shared<const Document>(Document{"file", std::string(bytes)});
  const Scope scope{{"x", 0, {}}, {"y", 1, {}}, {"layout", 2, {}}, {"device.sm_count", 3, {}}};
  const Bindings bindings{12, -2.5, "padded", 132};
  const Expression expression(bytes, scope, {document, 0});
  static_cast<void>(expression.evaluate(bindings).brief_repr());
  static_cast<void>(expression.count(bindings));
}

void read_space(std::string_view bytes) {
  std::vector<std::string> faults;
  const auto space = load_space_to_count(scratch_file("space.yaml", bytes), faults);
  const DeviceInfo device = stand_in_device(space->backends.at(0));
  const Instance instance(space, device, list_problems(*space, device).at(0));
  Enumerator walk(instance);
  if (!walk.next(1000)) return;
  const Settings config = instance.config_at(walk.point());
  require(!instance.why_excluded(config), "the enumerator gave an excluded configuration");
  if (!faults.empty() || instance.why_unfit(config)) return;
  static_cast<void>(CacheLayout("/").folder_of(instance));
  for (const KernelSpec* kernel : instance.kernels_of(config))
    static_cast<void>(translate(instance, *kernel, config));
}

void read_array(std::string_view bytes) {
  DataFile file;
  file.path = scratch_file("array.npy", bytes);
  for (const ScalarType type :
       {ScalarType::uint8, ScalarType::bfloat16, ScalarType::float32, ScalarType::int64}) {
    try {
      ArrayFile array(file, type);
      require(array.next_piece().size() % size_of(type) == 0, "a part of an element was read");
    } catch (const InputError&) {
    }
  }
}

// Damage in a cache is no bad input: it must cost a warning at most.
void read_journal(std::string_view bytes) {
  History history;
  try {
    auto journal = parse_journal(bytes, "journal", history.damage);
    if (!journal) return;
    history.journals.push_back(std::move(*journal));
  } catch (const NewerFormat&) {
    return;
  }
  static_cast<void>(derive_entry(history));
  static_cast<void>(write_kernel_tuner(set_from_history(history)));
  std::vector<std::string> damage;
  const std::string text = journal_text(history.journals[0]);
  require(journal_text(parse_journal(text, "copy", damage).value()) == text,
          "a journal changed in a round trip");
}

// Whatever a damaged dispatcher still reads as must lead to a variant.
void read_dispatcher(std::string_view bytes) {
  std::optional<Dispatcher> dispatcher;
  try {
    dispatcher = parse_dispatcher(bytes, "dispatcher");
  } catch (const std::exception&) {
    return;
  }
  const Region& region = dispatcher->region;
  Shape shape;
  for (const auto& [name, range, values] : region.dimensions)
    shape.push_back(range ? Value(range->low) : values.at(0));
  std::vector<double> coordinates;
  coordinates_of(region, shape, coordinates);
  require(dispatcher->tree.ranking_for(coordinates).size() == dispatcher->variants.size(),
          "a ranking lacks a variant");
  static_cast<void>(region.describe() + dispatcher->tree.explain(region, coordinates));
}

void read_results(std::string_view bytes) {
  const std::vector<ResultSet> sets = parse_result_file("file", std::string(bytes));
  for (const ResultSet& set : sets) {
    static_cast<void>(set.describe());
    for (const Record* record : set.ranked()) static_cast<void>(set.key_of(record->point));
    static_cast<void>(write_kernel_tuner(set));
    static_cast<void>(write_t4(set));
  }
  static_cast<void>(write_wisdom(sets));
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{
      {"array", read_array},
      {"dispatcher", read_dispatcher},
      {"expression", allowing_bad_input<read_expression>},
      {"journal", read_journal},
      {"results", allowing_bad_input<read_results>},
      {"space", allowing_bad_input<read_space>}};
  return all;
}

}  // namespace warptune::fuzz
