#include "cache/policy.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

std::vector<CacheLayout> search_path(const PolicyRequest& request) {
  std::vector<CacheLayout> caches;
  const auto add = [&](const fs::path& root) {
    try {
      CacheLayout cache(root);
      if (std::ranges::count(caches, cache.root(), &CacheLayout::root) == 0) {
        caches.push_back(std::move(cache));
      }
    } catch (const std::runtime_error&) {
      // A service may have no home or no working directory, and so no cache there.
    }
  };
  add(request.cache);
  for (const std::string& root :
       split(environment_variable("WARPTUNE_CACHE_PATH").value_or(""), ':')) {
    if (!root.empty()) add(root);
  }
  for (const fs::path& root : request.shipped_caches) {
    if (!root.empty()) add(root);
  }
  return caches;
}

Setting read_forced_value(const std::string& pair, const Space& space, std::string_view origin) {
  const std::size_t equals = pair.find('=');
  const std::string name(trim(pair.substr(0, equals)));
  const std::string value(equals == std::string::npos ? "" : trim(pair.substr(equals + 1)));
  if (name.empty() || value.empty()) {
    throw InputError(fmt::format("{} takes [SPACE:]NAME=VALUE,NAME=VALUE, not '{}'", origin, pair));
  }
  std::vector<std::string> names;
  for (const Variable& parameter : space.parameters) names.push_back(parameter.name);
  if (std::ranges::count(names, name) == 0) {
    throw InputError(fmt::format("{} names '{}', which is no parameter of '{}'. {}", origin, name,
                                 space.name, suggest(name, names)));
  }
  return {name, parse_setting_value(value)};
}

struct ForcedPart {
  /// Unset for a part that is for every space.
  std::optional<std::string> space;
  /// NAME=VALUE. None for "default".
  std::vector<std::string> pairs;
};

// "scale:block_size=128,per_thread=2;blur:tile=16".
std::vector<ForcedPart> parts_of_forced(const std::string& text) {
  std::vector<ForcedPart> parts;
  for (std::string rest : split(text, ';')) {
    if (trim(rest).empty()) continue;
    ForcedPart& part = parts.emplace_back();
    if (const std::size_t colon = rest.find(':'); colon < rest.find('=')) {
      part.space = trim(std::string_view(rest).substr(0, colon));
      rest.erase(0, colon + 1);
    }
    if (trim(rest) == "default") continue;
    for (const std::string& piece : split(rest, ',')) {
      // A text value may hold commas itself, as pair<int,int> does.
      if (part.pairs.empty() || contains(piece, "=")) {
        part.pairs.push_back(piece);
      } else {
        part.pairs.back() += "," + piece;
      }
    }
  }
  return parts;
}

bool is_tuned_space(const std::string& name, const std::vector<CacheLayout>& caches) {
  return std::ranges::any_of(caches, [&](const CacheLayout& cache) {
    try {
      return std::ranges::any_of(cache.devices(), [&](const std::string& device) {
        return is_folder(cache.space_folder(device, name));
      });
    } catch (const Error&) {
      return false;  // The search for a winner warns of a cache that cannot be read.
    }
  });
}

// An application has several spaces, and each sees the parts for the others. So another name is a
// doubt only if no cache knows it, and it resembles this space in its spelling or its parameters.
void force(const std::string& text, const Space& space, std::string_view origin, Policy& policy) {
  policy.forced = read_forced(text, space, origin);
  const auto is_for_parameter = [&](std::string_view pair) {
    return std::ranges::count(space.parameters, trim(pair.substr(0, pair.find('='))),
                              &Variable::name) > 0;
  };
  for (const ForcedPart& part : parts_of_forced(text)) {
    if (!part.space || part.space == space.name) continue;
    const bool resembles = suggest(*part.space, {space.name}).starts_with("Did you mean") ||
                           (!policy.forced && std::ranges::all_of(part.pairs, is_for_parameter));
    if (!resembles || is_tuned_space(*part.space, policy.caches)) continue;
    policy.warnings.push_back(fmt::format(
        "{} names the space '{}', which no cache holds, so that part does not apply to '{}'. Did "
        "you mean '{}'?",
        origin, excerpt(*part.space), space.name, space.name));
  }
}

void check_identity(const std::string& identity, std::string_view origin) {
  const std::size_t dash = identity.find('-');
  if (dash != std::string::npos && backend_named(identity.substr(0, dash)) &&
      !contains(identity, "/")) {
    return;
  }
  throw InputError(
      fmt::format("{} takes a device's identity as the cache's folders have it, such as "
                  "cuda-nvidia-h100-80gb-hbm3-sm_90-132, not '{}'",
                  origin, identity));
}

}  // namespace

std::optional<Settings> read_forced(const std::string& text, const Space& space,
                                    std::string_view origin) {
  std::optional<Settings> forced;
  for (const ForcedPart& part : parts_of_forced(text)) {
    if (part.space && part.space != space.name) continue;
    if (!forced) forced.emplace();
    for (const std::string& pair : part.pairs) {
      Setting setting = read_forced_value(pair, space, origin);
      std::erase_if(forced->items, [&](const Setting& old) { return old.name == setting.name; });
      forced->items.push_back(std::move(setting));
    }
  }
  return forced;
}

bool environment_flag(const char* name) {
  const std::string value = lowercase(environment_variable(name).value_or("0"));
  if (value == "1" || value == "true" || value == "on" || value == "yes") return true;
  if (value == "0" || value == "false" || value == "off" || value == "no") return false;
  throw InputError(fmt::format("{} takes 1 or 0, not '{}'", name, value));
}

Policy resolve_policy(const PolicyRequest& request, const Space& space) {
  Policy policy{search_path(request), request.as_device};
  policy.strict = request.strict ? *request.strict : environment_flag("WARPTUNE_STRICT");
  if (!policy.as_device.empty()) {
    check_identity(policy.as_device, "as_device");
  } else if (const auto identity = environment_variable("WARPTUNE_AS_DEVICE")) {
    check_identity(policy.as_device = *identity, "WARPTUNE_AS_DEVICE");
  }
  if (!request.config.empty()) {
    force(request.config, space, "the forced configuration", policy);
  } else if (const auto config = environment_variable("WARPTUNE_CONFIG")) {
    force(*config, space, "WARPTUNE_CONFIG", policy);
  }
  return policy;
}

}  // namespace warptune
