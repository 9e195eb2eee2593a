#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/device/compiler.hpp"

namespace warptune::cuda {

/// The sources of one or more requests as one file for nvcc, so that it parses their system
/// headers once. Requests with equal sources, such as a template's instances, share one copy of
/// them. Where there are several copies, each stands in a namespace of its own.
class TranslationUnit {
 public:
  using Files = std::vector<std::pair<std::string, std::string>>;
  static constexpr const char* main_file = "warptune.cu";

  explicit TranslationUnit(const std::vector<const CompileRequest*>& requests);
  /// Includes the system headers that the request does, and has none of its code.
  static Files includes_of(const CompileRequest& request);

  /// Name and text of each.
  [[nodiscard]] const Files& files() const { return files_; }
  /// The __device__ variable that holds the address of the request's kernel. In the PTX it gives
  /// the mangled name.
  static std::string address_variable(std::size_t request);

  /// Whether a symbol belongs to another copy of the sources than the request's.
  [[nodiscard]] bool is_foreign(std::string_view symbol, std::size_t request) const;
  /// PTX or a log with all that tells the request's place in the unit taken out.
  [[nodiscard]] std::string without_position(std::string_view text, std::size_t request) const;
  /// The errors in nvcc's log that arose in the request's code.
  [[nodiscard]] std::string errors_of(std::string_view log, std::size_t request) const;

 private:
  void add_copy(const CompileRequest& request, std::size_t copy, const std::string& markers);

  /// By request.
  std::vector<std::size_t> copy_of_;
  std::size_t copies_ = 0;
  Files files_;
};

}  // namespace warptune::cuda
