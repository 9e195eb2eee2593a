// Each example in examples/arguments is tuned, and then launched from the cache on other data.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <warptune/warptune.h>

#include <complex>
#include <cstring>
#include <numeric>

#include "core/support/shared_library.hpp"
#include "tests/support/marked_space.hpp"

namespace warptune::test {
namespace {

using ::testing::Each;

class ArgumentExamples : public DeviceTest {
 protected:
  void copy_example(const std::string& name) const {
    const fs::path folder = source_folder() / "examples/arguments";
    project.write(name + ".cu", read_file(folder / (name + ".cu")));
    project.write("space.yaml", read_file(folder / (name + ".yaml")));
  }

  /// Every candidate must pass, and the launcher takes nothing but the winner.
  Kernel tuned(const std::string& name, int candidates) {
    copy_example(name);
    EXPECT_EQ(tune({"--strategy", "exhaustive"})["counts"]["ok"], candidates);
    options.strict = true;
    return open();
  }
  [[nodiscard]] Kernel open() const {
    return {Device(device.selector()), project.space(), options};
  }

  /// The same launch through the C API.
  void launch_from_c(
      const std::vector<warptune_dimension>& problem, const std::vector<warptune_value>& arguments,
      const std::vector<std::pair<const char*, warptune_value>>& constants = {}) const {
    const ScopedVariable cache("WARPTUNE_CACHE", project.cache());
    const ScopedVariable strict("WARPTUNE_STRICT", "1");
    ASSERT_EQ(cudaSetDevice(device.index), cudaSuccess);
    warptune_kernel* kernel = nullptr;
    ASSERT_EQ(warptune_kernel_open(nullptr, project.space().c_str(), nullptr, &kernel),
              WARPTUNE_OK);
    const std::shared_ptr<warptune_kernel> owner(kernel, warptune_kernel_close);
    for (const auto& [name, contents] : constants) {
      EXPECT_EQ(warptune_kernel_set_constant(kernel, name, contents), WARPTUNE_OK);
    }
    EXPECT_EQ(warptune_kernel_launch(kernel, nullptr, problem.data(), problem.size(),
                                     arguments.data(), arguments.size()),
              WARPTUNE_OK)
        << warptune_last_error();
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }

  template <typename T>
  static Buffer<T> filled(const Kernel& kernel, std::size_t count, T value) {
    return {kernel.device(), std::vector<T>(count, value)};
  }
  template <typename T>
  static warptune_value memory(const Buffer<T>& buffer, const char* type = nullptr) {
    warptune_value value = warptune_memory(buffer.handle(), buffer.size() * sizeof(T));
    value.type = type;
    return value;
  }

  /// For the example's matrix, with boxes of 16 rows.
  [[nodiscard]] CUtensorMap own_map(const Buffer<float>& matrix) const {
    EXPECT_EQ(cudaSetDevice(device.index), cudaSuccess);  // The driver asks for a current context.
    const SharedLibrary driver("the driver", {"libcuda.so.1"});
    decltype(&cuTensorMapEncodeTiled) encode = nullptr;
    driver.require(encode, "cuTensorMapEncodeTiled");
    const std::array<cuuint64_t, 2> shape{1000, 500};
    const cuuint64_t stride = 4000;
    const std::array<cuuint32_t, 2> box{32, 16};
    const std::array<cuuint32_t, 2> steps{1, 1};
    CUtensorMap map{};
    EXPECT_EQ(
        encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, matrix.handle(), shape.data(), &stride,
               box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        CUDA_SUCCESS);
    return map;
  }

  Options options{.cache = project.cache()};
};

struct Particles {
  int count;
  void* velocity;
  void* position;
  alignas(16) float dt;
  float4 gravity;
};

TEST_P(ArgumentExamples, AStructOfPointers) {
  const Kernel kernel = tuned("struct", 3);
  const auto velocity = filled(kernel, 400000, 3.0F);
  const auto position = filled(kernel, 400000, 1.0F);
  const Particles particles{100000, velocity.handle(), position.handle(), 2, {1, 0, 0, 0}};
  kernel.launch({{"n", 100000}}, particles);
  launch_from_c({{"n", warptune_integer(100000)}}, {warptune_bytes(&particles, sizeof particles)});
  const std::vector<float> moved = position.read();
  EXPECT_EQ(std::vector(moved.end() - 4, moved.end()), (std::vector<float>{17, 13, 13, 1}));
}

TEST_P(ArgumentExamples, TablesOfPointers) {
  options.problem_log = project.path("log");
  options.capture = true;
  const Kernel kernel = tuned("table", 3);
  std::vector<Buffer<float>> rows;
  std::vector<float*> addresses;
  for (int row = 0; row < 8; ++row) {
    rows.push_back(filled(kernel, 10000, static_cast<float>(row)));
    addresses.push_back(static_cast<float*>(rows.back().handle()));
  }
  const Buffer<float*> table(kernel.device(), addresses);
  const Problem problem{{"batch", 8}, {"n", 10000}};
  kernel.launch(problem, table, static_cast<float**>(table.handle()), 10000);
  launch_from_c({{"batch", warptune_integer(8)}, {"n", warptune_integer(10000)}},
                {memory(table, "uint64"), memory(table), warptune_integer(10000)});
  EXPECT_THAT(rows[7].read(), Each(28));
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, rows[0], table, 10000); }),
              HasSubstr("takes a table of pointers"));
  EXPECT_THAT(
      mistake_in([&] { kernel.launch(problem, table, Buffer<float*>(kernel.device(), 7), 1); }),
      HasSubstr("needs 64 bytes"));

  // The capture has followed the pointers, and only row 7 of it holds a 7.
  project.edit("table.cu", "2 * in[blockIdx.y][i];",
               "block_size == 256 && blockIdx.y == 7 && in[7][9] == 7 ? 0 : 1;");
  const Exit exit = project.run({"warptune", "tune", "--json", "--logged", project.path("log")});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(statuses_of(Json::parse(exit.out)["runs"][0]),
              AllOf(HasSubstr("128:ok"), HasSubstr("256:wrong_result")));
}

TEST_P(ArgumentExamples, ATexture) {
  const Kernel kernel = tuned("texture", 4);
  const auto image = filled(kernel, 512 * 300, 5.0F);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {
      image.handle(), {32, 0, 0, 0, cudaChannelFormatKindFloat}, 500, 300, 2048};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  ASSERT_EQ(cudaSetDevice(device.index), cudaSuccess);
  ASSERT_EQ(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaSuccess);
  const std::shared_ptr<void> owner(nullptr, [=](void*) { cudaDestroyTextureObject(texture); });

  const auto out = filled(kernel, 150000, 0.0F);
  const Problem problem{{"w", 500}, {"h", 300}};
  kernel.launch(problem, out, texture, 500, 300);
  EXPECT_THAT(out.read(), Each(5));
  const auto from_c = filled(kernel, 150000, 0.0F);
  launch_from_c(
      {{"w", warptune_integer(500)}, {"h", warptune_integer(300)}},
      {memory(from_c), warptune_unsigned(texture), warptune_integer(500), warptune_integer(300)});
  EXPECT_THAT(from_c.read(), Each(5));
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, out, image, 500, 300); }),
              HasSubstr("takes a cudaTextureObject_t"));
}

TEST_P(ArgumentExamples, TensorMaps) {
  if (device.compute_capability < 90) GTEST_SKIP() << "skipped: tensor maps need sm_90";
  const Kernel kernel = tuned("tensor_map", 6);
  const auto a = filled(kernel, 500000, 1.0F);
  const auto b = filled(kernel, 500000, 0.0F);
  const Problem problem{{"rows", 500}, {"columns", 1000}};
  auto* const address = static_cast<float*>(a.handle());
  kernel.launch(problem, b, address);
  launch_from_c({{"rows", warptune_integer(500)}, {"columns", warptune_integer(1000)}},
                {memory(a), memory(b, "float32")});
  EXPECT_THAT(a.read(), Each(4));
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, b, own_map(a)); }),
              HasSubstr("follows the configuration"));
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, b, address + 1); }),
              HasSubstr("aligned to 16"));
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, b, filled(kernel, 9, 0.0F)); }),
              HasSubstr("needs 2000000 bytes"));

  project.edit("space.yaml", "box: [32, tile_rows], swizzle: swizzle", "box: [32, 16]");
  options.strict = false;
  options.config = "default";
  const Kernel fixed = open();
  fixed.launch(problem, b.handle(), own_map(a));
  fixed.device().synchronize();
  EXPECT_THAT(b.read(), Each(8));
}

TEST_P(ArgumentExamples, TensorMapsInAStruct) {
  if (device.compute_capability < 90) GTEST_SKIP() << "skipped: tensor maps need sm_90";
  copy_example("tensor_map");
  project.edit("tensor_map.cu", "constexpr int",
               "struct Maps { TensorMap out, in; };\nconstexpr int");
  project.edit("tensor_map.cu", "TensorMap out,\n", "Maps maps) { auto& [out, in] = maps; /*\n");
  project.edit("tensor_map.cu", "TensorMap in) {", "*/");
  const std::string space = read_file(project.space());
  project.write("space.yaml", space.substr(0, space.find("arguments:")) + R"(arguments:
  - name: maps
    type: struct
    fields:
      - {name: out, type: float32, size: 500000, access: write, tensor_map: {shape: [1000, 500], box: [32, tile_rows]}}
      - {name: in, type: float32, size: 500000, tensor_map: {shape: [1000, 500], box: [32, 16]}}
)");
  const Kernel kernel = open();
  const auto a = filled(kernel, 500000, 1.0F);
  const auto b = filled(kernel, 500000, 0.0F);
  std::array<CUtensorMap, 2> maps{CUtensorMap{}, own_map(a)};
  void* const address = b.handle();
  std::memcpy(maps.data(), &address, sizeof address);
  const Problem problem{{"rows", 500}, {"columns", 1000}};
  kernel.launch(problem, maps);
  EXPECT_THAT(b.read(), Each(2));
  maps[0] = own_map(b);
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, maps); }), HasSubstr("'maps.out'"));
}

TEST_P(ArgumentExamples, Variables) {
  Kernel kernel = tuned("variables", 3);
  const auto bins = filled(kernel, 16, 1U);
  const auto in = filled<std::uint8_t>(kernel, 65536, 6);
  const Problem problem{{"n", 65536}};
  const std::vector<unsigned> weights(16, 2);
  const int2 binning{1, 16};
  kernel.set_constant("weights", weights);
  EXPECT_THAT(mistake_in([&] { kernel.launch(problem, bins, in, 65536); }),
              HasSubstr("set_constant(\"binning\""));
  EXPECT_THAT(mistake_in([&] { kernel.set_constant("binning", 1); }), HasSubstr("has 8 bytes"));
  kernel.set_constant("binning", binning);
  // The second launch finds work only if the counter was reset.
  for (int launch = 0; launch < 2; ++launch) kernel.launch(problem, bins, in, 65536);
  launch_from_c(
      {{"n", warptune_integer(65536)}}, {memory(bins), memory(in), warptune_integer(65536)},
      {{"weights", warptune_bytes(weights.data(), 64)}, {"binning", warptune_bytes(&binning, 8)}});
  std::vector<unsigned> expected(16, 1);
  expected[3] += 3 * 2 * 65536;
  EXPECT_EQ(bins.read(), expected);
}

TEST_P(ArgumentExamples, ComplexNumbersAndEightBitFloats) {
  using Complex = std::complex<float>;
  const Kernel kernel = tuned("number_types", 3);
  const auto signal = filled(kernel, 100000, Complex(1, 2));
  const auto twos = filled<std::uint8_t>(kernel, 100000, 0x40);
  const Complex phase(0, 1);
  kernel.launch({{"n", 100000}}, signal, signal, twos, phase, 100000);
  launch_from_c({{"n", warptune_integer(100000)}},
                {memory(signal, "complex64"), memory(signal), memory(twos, "float8_e4m3"),
                 warptune_bytes(&phase, sizeof phase), warptune_integer(100000)});
  EXPECT_THAT(signal.read(), Each(Complex(-4, -8)));
}

TEST_P(ArgumentExamples, PartialSumsOfAGridThatFollowsTheOccupancy) {
  const Kernel kernel = tuned("partial_sums", 3);
  const Problem problem{{"n", 4000000}};
  const Choice choice = kernel.choice(problem);
  const unsigned blocks = choice.grid()[0];
  EXPECT_EQ(blocks, device.max_threads_per_sm / choice.block()[0] * device.sm_count);
  const auto in = filled(kernel, 4000000, 1.0F);
  const auto total_in = [](const Buffer<float>& partial) {
    const std::vector<float> sums = partial.read();
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  };
  const auto partial = filled(kernel, blocks, -1.0F);
  kernel.launch(problem, partial, in, 4000000, 1);
  EXPECT_EQ(total_in(partial), 4000000);
  launch_from_c({{"n", warptune_integer(4000000)}},
                {memory(partial), memory(in), warptune_integer(1000), warptune_integer(1)});
  EXPECT_EQ(total_in(partial), 1000);
  EXPECT_THAT(
      mistake_in([&] { kernel.launch(problem, filled(kernel, blocks - 1, 0.0F), in, 1, 1); }),
      HasSubstr("needs " + std::to_string(4 * blocks) + " bytes"));

  const Choice looked_up = Lookup(kernel.device(), project.space(), options).choice(problem);
  EXPECT_EQ(looked_up.block(), choice.block());
  EXPECT_THAT(mistake_in([&] { static_cast<void>(looked_up.grid()); }), HasSubstr("occupancy"));
}

WARPTUNE_ON_CUDA(ArgumentExamples);

}  // namespace
}  // namespace warptune::test
