// Every header that reaches a compiler is the toolkit's, or counts in the fingerprint.

#include <fmt/core.h>

#include "cache/fingerprint.hpp"
#include "launcher/embedded.hpp"
#include "tests/support/compile_project.hpp"
#include "tests/support/nvrtc_test.hpp"

namespace warptune::test {
namespace {

class NvrtcHeaders : public Nvrtc {
 protected:
  NvrtcHeaders() {
    project.write("elsewhere/stray.h", "#define LEVEL 9\n");
    fs::current_path(project.path("elsewhere"));
  }
  ~NvrtcHeaders() override { fs::current_path(first_folder_); }

  Compilation compile_after(const std::string& opening, const std::string& options = "") {
    project.write("space.yaml", yaml);
    edit("function: scale", "function: scale\n  include_dirs: [include]");
    edit("launch:", fmt::format("compile: {{options: [{}]}}\nlaunch:", options));
    create_folders(project.path("include"));
    return compile(opening + "\n" + std::string(source));
  }

 private:
  fs::path first_folder_ = fs::current_path();
};

TEST_F(NvrtcHeaders, TheWorkingDirectoryIsNotSearched) {
  project.write("own.h", "#include \"stray.h\"\n");
  for (const Compilation& compiled :
       {compile_after("#include \"stray.h\""), compile_after("#include \"own.h\""),
        compile_after("", "--pre-include=stray.h"), compile_after("", "-include stray.h")}) {
    EXPECT_FALSE(compiled.binary);
    EXPECT_THAT(compiled.log, HasSubstr("open source file \"stray.h\""));
  }
  EXPECT_THAT(mistake_in([&] { compile_after("", "-O3 -I."); }), HasSubstr("include_dirs"));
}

TEST_F(NvrtcHeaders, APreIncludedHeaderOfTheUsersCounts) {
  project.write("include/first.h", "#pragma once\nconstexpr int level = 6 + per_thread;\n");
  const Compilation compiled =
      compile_after("static_assert(level == 7 && sizeof(__half) == 2, \"\");",
                    "-O3 -include first.h, --pre-include=cuda_fp16.h");
  EXPECT_TRUE(compiled.binary) << compiled.log;
  const Fingerprint before = kernel_fingerprint(load().space());
  const std::string digest = request_for(config(64)).digest();
  const Instance embedded(unpack_space(pack_space(load().space())), imaginary_gpu(), {});
  EXPECT_EQ(translate(embedded, embedded.space().kernels[0], config(64)).digest(), digest);

  project.edit("include/first.h", "6", "5");
  EXPECT_EQ(describe_changes(before, kernel_fingerprint(load().space())), "source first.h changed");
  EXPECT_NE(request_for(config(64)).digest(), digest);
}

TEST_F(NvrtcHeaders, HasIncludeAgreesWithInclude) {
  project.write("include/site.h", "");
  project.write("beside.h", "");
  const Compilation compiled = compile_after(R"(#define MY_HAS_INCLUDE(x) __has_include(x)
#if !__has_include(<site.h>) || !__has_include ( "beside.h" ) || !MY_HAS_INCLUDE(<site.h>) || \
    !__has_include(<cuda_fp16.h>) || !__has_include(<warptune/portable.h>)
#error missed
#elif __has_include("stray.h") || __has_include(<beside.h>)
#error imagined
#endif)");
  EXPECT_TRUE(compiled.binary) << compiled.log;
  const Fingerprint before = kernel_fingerprint(load().space());
  fs::remove(project.path("beside.h"));
  EXPECT_EQ(describe_changes(before, kernel_fingerprint(load().space())),
            "source beside.h is gone");
}

TEST_F(NvrtcHeaders, AnOptionDefinesATypeOfTwoWords) {
  for (const char* options :
       {"-DT=unsigned int -DWIDE=long long", "-D T=unsigned int, -D, WIDE=long long"}) {
    const Compilation compiled = compile_after(
        "#include <cuda_fp16.h>\nconstexpr T most = ~0U;\n"
        "static_assert(most > 0 && sizeof(WIDE) == 8, \"\");",
        options);
    EXPECT_TRUE(compiled.binary) << compiled.log;
  }
}

class ComputedInclude : public CompileProject {
 protected:
  ComputedInclude() {
    for (const char* name : {"one.h", "impl/v2.h", "other.h"}) project.write(name, "");
  }

  /// Those in the fingerprint.
  [[nodiscard]] std::string headers_for(const std::string& opening, const std::string& parameters,
                                        const std::string& compile = "") const {
    project.write("k.cu", opening + "\n__global__ void k(float* out) {}\n");
    write_space(parameters, "compiler: nvcc, " + compile);
    std::string headers;
    for (const auto& [part, value] : kernel_fingerprint(*load_space(project.space()))) {
      if (part.ends_with(".h")) headers += part.substr(part.find(' '));
    }
    return headers;
  }
};

TEST_F(ComputedInclude, EveryHeaderThatItMayNameCounts) {
  const std::string quoting = "#define QUOTE(x) #x\n#define STRING(x) QUOTE(x) // expands\n";
  EXPECT_EQ(headers_for(
                "#if A\n#define H \"one.h\"\n#else\n#define H <impl/v2.h>\n#endif\n#include H", ""),
            " impl/v2.h one.h");
  EXPECT_EQ(headers_for("#include H", R"(H: ['''"one.h"''', '''"other.h"'''])"), " one.h other.h");
  EXPECT_EQ(headers_for("#include H", "", R"(options: ['-DH="one.h"'])"), " one.h");
  EXPECT_EQ(headers_for(quoting + "#include STRING(NAME.h)", "fast: [0, 1]",
                        "defines: {NAME: \"'one' if fast else 'other'\"}"),
            " one.h other.h");
  EXPECT_EQ(
      headers_for(quoting + "#define FILE_OF(n) STRING(impl/v##n.h)\n#define PICK(n) FILE_OF(n)\n"
                            "#include PICK(version)",
                  "version: [1, 2]"),
      " impl/v2.h");
}

TEST_F(ComputedInclude, ItIsRefusedWhereItCannotBeFollowed) {
  EXPECT_THAT(mistake_in([&] { static_cast<void>(headers_for("#include H", "H: [device.name]")); }),
              AllOf(HasSubstr("k.cu:1:1"), HasSubstr("values of 'H'")));
  write_space("by: [nvcc, nvrtc]", "compiler: by");
  EXPECT_THAT(mistake_in([&] { load_space(project.space()); }), HasSubstr("that a macro names"));
}

TEST_F(ComputedInclude, AnEditToAHeaderThatTheDefaultDoesNotReadIsCompiled) {
  project.write("other.h", "static_assert(width == 4, \"\");\n");
  static_cast<void>(
      headers_for("#include H", R"(H: ['''"one.h"''', '''"other.h"'''], width: [4])"));
  EXPECT_EQ(statuses_of(compile({"--all"})), "ok ok");
  project.edit("other.h", "4", "5");
  EXPECT_EQ(statuses_of(compile({"--all"})), "ok compile_error");
}

}  // namespace
}  // namespace warptune::test
