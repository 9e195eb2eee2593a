#include "tests/support/project.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include "core/backends/discovery.hpp"
#include "core/support/hash.hpp"

namespace warptune::test {

fs::path source_folder() {
  return fs::absolute(environment_variable("WARPTUNE_SOURCE_DIR").value_or(WARPTUNE_SOURCE_DIR));
}

fs::path program(const std::string& name) {
  return fs::canonical("/proc/self/exe").parent_path() / name;
}

DeviceInfo imaginary_gpu() {
  DeviceInfo device = stand_in_device(Backend::cuda);
  device.name = "Imaginary GPU";
  device.driver_version = "1.0";
  return device;
}

// The name has a space and an accent, so that every test also tries those.
Project::Project() : root_(fs::temp_directory_path() / ("warptune tést " + unique_token())) {
  create_folders(root_);
}

Project::~Project() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Project::write(const std::string& name, std::string_view text) const {
  replace_file(path(name), text, Durability::disposable);
}

void Project::edit(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read_file(path(name));
  const std::size_t at = text.find(from);
  if (at == std::string::npos) throw Error(fmt::format("{} has no '{}'", name, from));
  write(name, text.replace(at, from.size(), to));
}

pid_t Project::start(const std::vector<std::string>& command) const {
  std::vector<std::string> words{"env", "-C", "/", "WARPTUNE_CACHE=" + cache().string()};
  words.insert(words.end(), environment.begin(), environment.end());
  words.push_back(program(command[0]));
  words.insert(words.end(), command.begin() + 1, command.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC;
  ::posix_spawn_file_actions_addopen(&actions, 1, path(".out").c_str(), flags, 0600);
  ::posix_spawn_file_actions_addopen(&actions, 2, path(".err").c_str(), flags, 0600);
  pid_t child = 0;
  errno = ::posix_spawnp(&child, "env", &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (child == 0) throw_system_error("cannot start " + command[0]);
  return child;
}

Exit Project::wait(pid_t child) const {
  int status = 0;
  if (::waitpid(child, &status, 0) != child) throw_system_error("cannot wait");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(path(".out")),
          read_file(path(".err"))};
}

Exit Project::run(const std::vector<std::string>& command) const {
  return wait(start(command));
}

Instance Project::instance(std::string_view yaml, const Settings& problem) const {
  write("space.yaml", yaml);
  return {load_space(space()), imaginary_gpu(), problem};
}

std::string mistake_in(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(no mistake was reported)";
}

std::string npy_file(const std::string& descr, const std::string& shape, std::string_view data,
                     bool fortran_order) {
  const std::string header =
      fmt::format("{:<117}\n", fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                           descr, fortran_order ? "True" : "False", shape));
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + std::string(data);
}

}  // namespace warptune::test
