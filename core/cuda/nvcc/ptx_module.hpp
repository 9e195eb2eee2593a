#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warptune::cuda {

/// nvcc's PTX as its top-level statements, from which single kernels can be taken.
class PtxModule {
 public:
  /// `text` must outlive this.
  explicit PtxModule(std::string_view text);

  /// The kernel whose address the variable is initialised with. Nothing where it is no kernel.
  [[nodiscard]] std::optional<std::string> kernel_in(std::string_view variable) const;

  /// A module of the kernel and all that it refers to. Constant and shared variables decide the
  /// addresses of their neighbours, so each of those stays too, unless `is_foreign` for its name.
  [[nodiscard]] std::string extract(std::string_view kernel,
                                    const std::function<bool(std::string_view)>& is_foreign) const;

 private:
  struct Statement {
    std::string_view text;
    /// Empty for what declares nothing, such as .target.
    std::string_view name;
    bool is_kernel = false;
    bool takes_up_addresses = false;
    bool is_global_variable = false;
  };
  void add(std::string_view text);
  static void order_global_variables(std::vector<const Statement*>& module);

  std::vector<Statement> statements_;
  /// A function may be declared before it is defined.
  std::unordered_multimap<std::string_view, std::size_t> by_name_;
};

}  // namespace warptune::cuda
