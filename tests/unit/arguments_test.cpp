// The reading and the layout of arguments. Nothing here needs a device.

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "cache/fingerprint.hpp"
#include "core/space/argument_values.hpp"
#include "core/space/empty_problem.hpp"
#include "core/space/enumerate.hpp"
#include "tests/support/scale_space.hpp"
#include "tuner/measure/array_file.hpp"
#include "tuner/measure/preflight.hpp"
#include "tuner/measure/suspicions.hpp"
#include "tuner/workers/sharing/same_work.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

class ArgumentKinds : public ScaleSpace {
 protected:
  /// The scale space, with this as its last argument.
  [[nodiscard]] Instance with(const std::string& argument) const {
    project.write("space.yaml", yaml);
    edit("{name: n, type: int32, value: n}", argument);
    return load();
  }
  [[nodiscard]] std::string mistake_with(const std::string& argument) const {
    return mistake_in([&] { preflight(with(argument)); });
  }
  /// Each field's offset, and then the size.
  [[nodiscard]] std::vector<std::size_t> layout_of(const std::string& fields,
                                                   const std::string& more = "") const {
    const Instance instance = with("{name: p, type: struct, fields: [" + fields + "]" + more + "}");
    const ArgumentSpec& spec = instance.space().arguments.back();
    std::vector<std::size_t> layout;
    for (const Field& field : spec.fields) layout.push_back(field.offset);
    layout.push_back(spec.bytes);
    return layout;
  }
  [[nodiscard]] std::string bytes_with(const std::string& argument) const {
    const Instance instance = with(argument);
    return encode_argument(instance.space().arguments.back(), instance.base());
  }
};

TEST_F(ArgumentKinds, FieldsLieWhereCudaPutsThem) {
  const std::string byte = "{type: char, value: 1}, ";
  for (const auto& [type, offset, size] :
       std::vector<std::tuple<std::string, std::size_t, std::size_t>>{{"uchar4", 4, 8},
                                                                      {"half2", 4, 8},
                                                                      {"float2", 8, 16},
                                                                      {"float3", 4, 16},
                                                                      {"int4", 16, 32},
                                                                      {"ulonglong2", 16, 32},
                                                                      {"double4", 16, 48},
                                                                      {"complex64", 8, 16},
                                                                      {"complex128", 16, 32}}) {
    EXPECT_THAT(layout_of(fmt::format("{}{{value: 1, type: {}}}", byte, type)),
                ElementsAre(0, offset, size))
        << type;
  }
  EXPECT_THAT(layout_of(byte + "{name: a, type: half, size: n}, " + byte),
              ElementsAre(0, 8, 16, 24));
  EXPECT_THAT(layout_of(byte + "{name: a, type: int, size: n, pointers: 3}"),
              ElementsAre(0, 8, 16));
  EXPECT_THAT(layout_of(byte + "{name: a, type: int, size: n, pointers: 3, inline: true}"),
              ElementsAre(0, 8, 32));
  EXPECT_THAT(layout_of(byte + "{name: a, type: int, size: n, tensor_map: {shape: n, box: 4}}"),
              ElementsAre(0, 64, 192));
  EXPECT_THAT(
      layout_of(byte + "{type: struct, fields: [{type: int, value: 1}, " + byte + "]}, " + byte),
      ElementsAre(0, 4, 8, 12, 16));
  EXPECT_THAT(layout_of(byte + "{type: char, value: 1, align: 8}, " + byte),
              ElementsAre(0, 8, 9, 16));
  EXPECT_THAT(layout_of(byte, ", align: 32"), ElementsAre(0, 32));
}

TEST_F(ArgumentKinds, AVectorTakesItsLanesOrOneNumberForAll) {
  EXPECT_EQ(bytes_with("{name: v, type: short4, value: 7}"), bytes_of<short>({7, 7, 7, 7}));
  EXPECT_EQ(bytes_with("{name: v, type: int2, value: [1, n]}"), bytes_of<int>({1, 4096}));
  EXPECT_EQ(bytes_with("{name: v, type: complex64, value: 3}"), bytes_of<float>({3, 0}));
  EXPECT_EQ(bytes_with("{name: p, type: struct, fields: [{type: int2, value: [[1, 2], 3]}]}"),
            bytes_of<int>({1, 2, 3, 3}));
  const Instance instance = with("{name: v, type: float4, size: n}");
  EXPECT_EQ(buffer_bytes(instance.space().buffers.back(), instance.base()), 16 * 4096);
}

TEST_F(ArgumentKinds, EightBitFloatsRoundTripAndKnowTheirRange) {
  for (const ScalarType type : {ScalarType::float8_e4m3, ScalarType::float8_e5m2}) {
    int nans = 0;
    for (int pattern = 0; pattern < 256; ++pattern) {
      const auto bits = static_cast<std::uint8_t>(pattern);
      const Value number = decode(&bits, type);
      std::uint8_t again = 0;
      encode(number, type, &again);
      nans += std::isnan(number.real()) ? 1 : 0;
      EXPECT_TRUE(again == bits || std::isnan(number.real())) << pattern;
    }
    EXPECT_EQ(nans, type == ScalarType::float8_e4m3 ? 2 : 6);
  }
  EXPECT_EQ(bytes_with("{name: x, type: float8_e4m3, value: 448}"), "\x7E");
  EXPECT_EQ(bytes_with("{name: x, type: float8_e4m3, value: 2**-9}"), "\x01");
  EXPECT_EQ(bytes_with("{name: x, type: float8_e5m2, value: -57344}"), "\xFB");
  EXPECT_THAT(mistake_with("{name: x, type: float8_e4m3, value: 480}"), HasSubstr("does not fit"));
}

TEST_F(ArgumentKinds, FilesHoldComplexNumbersAndTheBitsOfShortFloats) {
  const auto read = [&](const std::string& descr, std::string_view data, ScalarType type) {
    project.write("x.npy", npy_file(descr, "(1,)", data));
    return std::string(ArrayFile({project.path("x.npy"), {}}, type).next_piece());
  };
  EXPECT_EQ(read(">c8", "abcdefgh", ScalarType::complex64), "dcbahgfe");
  EXPECT_EQ(read("|u1", "a", ScalarType::float8_e4m3), "a");
  EXPECT_THAT(mistake_in([&] { read("<f8", "abcdefgh", ScalarType::complex64); }),
              HasSubstr("it holds float64, but the argument is complex64"));
}

TEST_F(ArgumentKinds, AFieldIsNamedInFullOrByItsLastWordWhereThatIsUnique) {
  const std::string fields =
      "{name: p, type: struct, fields: [{name: sums, type: int, size: 4, access: write}, {name: "
      "out, type: int, size: 4, access: write}]}";
  const auto with_values = [&](const std::string& values) {
    static_cast<void>(with(fields));
    edit("rtol: 1.0e-5", "reference: {values: {" + values + "}}");
    return load();
  };
  const Instance instance = with_values("out: 1, sums: 2, p.out: 3");
  std::vector<std::string> expected;
  for (const BufferSpec& buffer : instance.space().buffers) {
    if (buffer.tolerance)
      expected.push_back(buffer.name + "=" + buffer.expected_values->element.text());
  }
  EXPECT_THAT(expected, ElementsAre("out=1", "p.sums=2", "p.out=3"));
  EXPECT_THAT(mistake_in([&] { with_values("out: 1, sums: 2"); }), HasSubstr("lacks 'p.out'"));
  EXPECT_THAT(mistake_in([&] { with_values("out: 1, sums: 2, p.sums: 2, p.out: 3"); }),
              HasSubstr("given twice"));
}

TEST_F(ArgumentKinds, AMistakeIsNamedWithItsLine) {
  const std::string buffer = "name: x, type: float, size: n, ";
  for (const auto& [argument, cause] : std::vector<std::pair<std::string, std::string>>{
           {"name: x, type: float2, value: [1, 2, 3]", "has 2 parts, but 3"},
           {"name: x, type: float5, value: 1", "unknown type"},
           {"name: x, type: int, value: 1, access: read_write", "a scalar takes no 'access'"},
           {"name: q, type: int, value: 1, memory: device", "declare no 'q'"},
           {"name: x, type: struct, align: 24, fields: {type: int, value: 1}", "power of two"},
           {"name: x, type: struct, fields: {type: int, size: 1}", "lacks 'name'"},
           {"name: x, type: struct, fields: {name: a, type: int}", "'x.a' has neither"},
           {"name: x, type: struct, fields: {name: a, type: int, size: 1, pointers: n, inline: "
            "true}",
            "length must be fixed"},
           {buffer + "pointers: block_size", "cannot depend on a parameter"},
           {buffer + "pointers: 2, memory: constant", "a table takes no 'memory'"},
           {"name: x, type: int, size: block_size, pointers: 2, fill: i", "one size for all"},
           {buffer + "access: write, texture: {shape: n}", "cannot write to a texture"},
           {"name: x, type: double, size: n, texture: {shape: n}", "cannot hold float64"},
           {"name: x, type: int, size: n, texture: {shape: n, filter: linear}", "needs floats"},
           {buffer + "texture: {shape: [n, 2]}", "needs 32768 bytes, but its size gives 16384"},
           {buffer + "texture: {shape: [9, 9], memory: pitched}", "no multiple of 32"},
           {buffer + "texture: {shape: [9, 9], memory: linear}", "needs one axis"},
           {buffer + "tensor_map: {shape: [64, 64], box: 8}", "'box' has 1 values, and needs 2"},
           {buffer + "tensor_map: {shape: [64, 65], box: [8, 8]}", "reaches element 4159"},
           {buffer + "tensor_map: {shape: [63, 8], box: [8, 8]}", "252 bytes"},
           {buffer + "tensor_map: {shape: n, box: 64, swizzle: 128}", "exceeds the swizzle"},
           {buffer + "fill: occupancy.clusters", "known only after compiling"},
           {"name: x, type: int, size: occupancy.clusters, access: write", "reduce: sum"},
           {"name: x, type: complex64, size: n, access: write, verify: {reduce: max}", "no order"},
       }) {
    EXPECT_THAT(mistake_with("{" + argument + "}"),
                AllOf(HasSubstr(cause), HasSubstr("space.yaml:20:")));
  }
}

TEST_F(ArgumentKinds, WhatOpenClCannotServeIsRefusedForItAlone) {
  DeviceInfo opencl = imaginary_gpu();
  opencl.backend = Backend::opencl;
  for (const std::string argument :
       {"name: x, type: float, size: n, texture: {shape: n}",
        "name: x, type: float, size: n, tensor_map: {shape: n, box: 4}",
        "name: x, type: float, size: n, pointers: 2", "name: n, type: int, size: 1, memory: device",
        "name: n, type: int, value: 1, memory: constant", "name: x, type: float3, value: 1",
        "name: x, type: int, value: occupancy.blocks_per_sm",
        "name: x, type: struct, fields: {name: a, type: int, size: 1}"}) {
    static_cast<void>(with("{" + argument + "}"));
    const auto refusal = AllOf(HasSubstr("needs CUDA"), HasSubstr("space.yaml:20:"));
    edit("function: scale\nproblem:\n  n: [4096, 1000000]",
         "function: scale\n  backends: [cuda, opencl]\nproblem: {n: [4096]}");
    EXPECT_NO_THROW(require_backend(load().space(), imaginary_gpu()));
    EXPECT_THAT(mistake_in([&] { require_backend(load().space(), opencl); }), refusal);
    edit("[cuda, opencl]", "[opencl]");
    EXPECT_THAT(mistake_in([&] { static_cast<void>(load()); }), refusal);
  }
}

TEST_F(ArgumentKinds, ABoxThatCannotBeEncodedRulesOutItsConfiguration) {
  const Instance instance = with(
      "{name: x, type: half, size: n, tensor_map: {shape: [64, 8, n // 512], strides: [n // 8, "
      "64], box: [64, block_size, 1]}}");
  EXPECT_EQ(instance.why_unfit(config(256)), std::nullopt);
  EXPECT_THAT(instance.why_unfit(config(288)).value_or(""), HasSubstr("box[1] is 288"));
  DeviceInfo older = imaginary_gpu();
  older.compute_capability = 80;
  EXPECT_THAT(instance.on(older).why_unfit(config(256)).value_or(""), HasSubstr("9.0"));
}

TEST_F(ArgumentKinds, NothingIsConcludedFromAnOccupancyThatIsNotKnownYet) {
  static_cast<void>(with("{name: x, type: int, value: n // occupancy.blocks_per_sm}"));
  edit("grid: ceil_div(n, block_size * per_thread)", "grid: occupancy.blocks_per_sm // per_thread");
  edit("size: n, access: write",
       "size: 64 // occupancy.clusters, access: write, verify: {reduce: min}");
  DeviceInfo any_binary = imaginary_gpu();
  any_binary.backend = Backend::opencl;
  const Instance instance = load().on(any_binary);
  EXPECT_FALSE(has_no_work(instance));
  EXPECT_EQ(default_config(instance).key(), config(256).key());
  EXPECT_NO_THROW(preflight(instance));
  const auto work = [&](const Settings& one) { return digest_of_work(instance, one, {}); };
  EXPECT_NE(work(config(256, 1)), work(config(256, 2)));
  EXPECT_EQ(work(config(256, 1)), work(config(256, 1, "padded")));
}

TEST_F(ArgumentKinds, EachKeyThatChangesTheWorkChangesTheFingerprint) {
  std::set<std::string> seen;
  const std::string buffer = "type: float, size: n, ";
  const std::string map = buffer + "tensor_map: {shape: [64, 8], box: [8, 8]";
  const std::string pair = "type: struct, fields: [{type: int, value: 1}, {";
  for (const std::string& keys :
       std::vector<std::string>{buffer,
                                "type: float2, size: n",
                                buffer + "pointers: 2",
                                buffer + "pointers: 3",
                                buffer + "memory: device",
                                buffer + "memory: constant",
                                buffer + "access: write",
                                buffer + "access: write, verify: {reduce: sum}",
                                buffer + "access: write, verify: {reduce: max}",
                                buffer + "texture: {shape: n}",
                                buffer + "texture: {shape: n, filter: linear}",
                                buffer + "texture: {shape: n, address: wrap}",
                                map + "}",
                                map + ", swizzle: 32}",
                                map + ", strides: 128}",
                                map + ", oob_fill: nan}",
                                "type: int, value: 1",
                                "type: int, value: 1, memory: device",
                                "type: int, value: 1, memory: device, access: read_write",
                                pair + "type: int, value: 1}]",
                                pair + "type: int, value: 1, align: 8}]",
                                pair + "type: int, value: 1}], align: 16",
                                pair + "name: a, type: int, size: 1}]",
                                pair + "name: a, type: half, size: 1}]"}) {
    const Instance instance = with("{name: n, " + keys + "}");
    EXPECT_TRUE(seen.insert(digest_of(kernel_fingerprint(instance.space())) +
                            digest_of(stated_conditions(instance.space(), instance.device())))
                    .second)
        << keys;
  }
}

TEST_F(ArgumentKinds, TheExamplesAreSound) {
  int count = 0;
  for (const fs::path& file : list_folder(source_folder() / "examples/arguments")) {
    if (file.extension() != ".yaml") continue;
    const Instance instance(load_space(file), imaginary_gpu(), {});
    EXPECT_NO_THROW(preflight(instance)) << file;
    EXPECT_THAT(suspicions(instance), ::testing::IsEmpty());
    ++count;
  }
  EXPECT_EQ(count, 7);
}

}  // namespace
}  // namespace warptune::test
