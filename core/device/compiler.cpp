#include "core/device/compiler.hpp"

#include <nlohmann/json.hpp>

#include "core/support/hash.hpp"

namespace warptune {

std::string CompileRequest::digest() const {
  Digester digester;
  digester.add(source).add(function).add(std::to_string(max_registers));
  digester.add(std::to_string(headers.size()));
  for (const auto& [name, text] : headers) digester.add(name).add(text);
  for (const std::string& option : options) digester.add(option);
  if (compiler == CudaCompiler::nvcc) digester.add("by nvcc");
  return digester.finish();
}

void to_json(Json& json, const CompileRequest& request) {
  json = {{"source", request.source},
          {"headers", Json::array()},
          {"function", request.function},
          {"options", request.options},
          {"max_registers", request.max_registers},
          {"opening_includes", request.opening_includes},
          {"compiler", request.compiler},
          {"working_folder", request.working_folder},
          {"search_folders", request.search_folders}};
  for (const auto& [name, text] : request.headers) {
    json["headers"].push_back({{"name", name}, {"text", text}});
  }
}

void from_json(const Json& json, CompileRequest& request) {
  json.at("source").get_to(request.source);
  for (const Json& header : json.at("headers")) {
    request.headers.emplace_back(header.at("name"), header.at("text"));
  }
  json.at("function").get_to(request.function);
  json.at("options").get_to(request.options);
  json.at("max_registers").get_to(request.max_registers);
  json.at("opening_includes").get_to(request.opening_includes);
  json.at("compiler").get_to(request.compiler);
  json.at("working_folder").get_to(request.working_folder);
  json.at("search_folders").get_to(request.search_folders);
}

}  // namespace warptune
