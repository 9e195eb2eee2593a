#include "tests/simulated/driver/script.hpp"

#include <sstream>
#include <stdexcept>

namespace warptune::simulated {
namespace {

/// `key=value`, or a key alone.
class Word {
 public:
  explicit Word(std::string text) : text_(std::move(text)), equals_(text_.find('=')) {}

  [[nodiscard]] bool is(const char* key) const { return text_.substr(0, equals_) == key; }
  template <typename T>
  [[nodiscard]] T value() const {
    std::istringstream rest(equals_ == std::string::npos ? "" : text_.substr(equals_ + 1));
    T result{};
    if (!(rest >> result) || !rest.eof()) reject();
    return result;
  }
  [[nodiscard]] CUresult error() const { return static_cast<CUresult>(value<int>()); }
  [[noreturn]] void reject() const { throw std::invalid_argument("cannot read '" + text_ + "'"); }

 private:
  std::string text_;
  std::size_t equals_;
};

void apply(const Word& word, KernelRule& rule) {
  if (word.is("block")) {
    rule.block = word.value<unsigned>();
  } else if (word.is("us")) {
    rule.us = word.value<double>();
  } else if (word.is("after")) {
    rule.after = word.value<unsigned>();
  } else if (word.is("refuse")) {
    rule.refuse = word.error();
  } else if (word.is("fault")) {
    rule.fault = word.error();
  } else if (word.is("hang")) {
    rule.hang = true;
  } else if (word.is("blocking")) {
    rule.blocking = true;
  } else {
    word.reject();
  }
}

void apply(const Word& word, Script& script) {
  if (word.is("kernel")) {
    script.kernels.push_back({.name = word.value<std::string>()});
  } else if (word.is("call_us")) {
    script.call_us = word.value<double>();
  } else if (word.is("launch_us")) {
    script.launch_us = word.value<double>();
  } else if (word.is("drift")) {
    script.drift = word.value<double>();
  } else if (word.is("init")) {
    script.init = word.error();
  } else if (word.is("mps")) {
    script.mps = true;
  } else if (word.is("free_mb")) {
    script.free_bytes = word.value<std::size_t>() << 20;
  } else if (script.kernels.empty()) {
    word.reject();
  } else {
    apply(word, script.kernels.back());
  }
}

}  // namespace

const KernelRule* Script::find(const std::string& name, unsigned block) const {
  for (const KernelRule& rule : kernels) {
    if (rule.name == name && (rule.block == 0 || rule.block == block)) return &rule;
  }
  return nullptr;
}

Script parse_script(const std::string& text) {
  Script script;
  std::istringstream words(text);
  for (std::string word; words >> word;) apply(Word(word), script);
  return script;
}

}  // namespace warptune::simulated
