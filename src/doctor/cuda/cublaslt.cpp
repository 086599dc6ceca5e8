// The installed cuBLASLt, loaded on demand: Corbel is built and runs without it.
#include <array>
#include <cstdint>

#include <cuda_runtime.h>
#include <fmt/core.h>

#include "core/system_library.hpp"
#include "doctor/cuda/trial.hpp"

namespace corbel::doctor {
namespace {

// Values of cuBLASLt's interface.
constexpr int not_supported = 15;
constexpr int transposed = 1;
constexpr int operation_of_a = 3;
constexpr int workspace_limit = 1;
constexpr int compute_in_single = 68;
constexpr int compute_in_double = 70;

int data_type(Element type) {
  constexpr std::array by_element{1, 0, 2, 14, 28, 29};
  return by_element[static_cast<std::size_t>(type)];
}

struct Suggestion {
  std::array<std::uint64_t, 8> algorithm;
  std::size_t workspace_bytes;
  int status;
  float waves;
  std::array<int, 4> unused;
};

/// What its manual asks for on Hopper.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20;
/// Programs that time the suggestions run more than the first.
constexpr int most_suggestions = 8;

/// A handle or descriptor.
using Object = std::shared_ptr<void>;

class CublasLt {
 public:
  explicit CublasLt(const system::SharedLibrary& library)
      : library_(library),
        handle_(create("cublasLt")),
        preference_(create("cublasLtMatmulPreference")),
        workspace_(allocate_on_card(workspace_bytes)) {
    set("cublasLtMatmulPreference", preference_, workspace_limit, std::uint64_t{workspace_bytes});
  }

  [[nodiscard]] std::vector<Algorithm> algorithms(const Product& product) const {
    const bool is_double = product.input == Element::f64;
    const Object operation =
        create("cublasLtMatmulDesc", is_double ? compute_in_double : compute_in_single,
               data_type(is_double ? Element::f64 : Element::f32));
    set("cublasLtMatmulDesc", operation, operation_of_a, std::int32_t{transposed});
    const Object a = layout(product.input, product.k, product.m);
    const Object b = layout(product.input, product.k, product.n);
    const Object d = layout(product.output, product.m, product.n);

    std::array<Suggestion, most_suggestions> suggestions{};
    int count = 0;
    const char* const search = "cublasLtMatmulAlgoGetHeuristic";
    const int status =
        call(search, handle_.get(), operation.get(), a.get(), b.get(), d.get(), d.get(),
             preference_.get(), most_suggestions, suggestions.data(), &count);
    // Cards without FP8 refuse it, and with more than one status.
    if (status == not_supported || (status != 0 && product.input == Element::e4m3)) return {};
    require(status, search);

    std::vector<Algorithm> algorithms;
    for (const Suggestion& suggestion : std::span(suggestions).first(count)) {
      if (suggestion.status != 0) continue;
      algorithms.emplace_back([=, this] {
        static constexpr std::array<double, 2> doubles{1, 0};
        static constexpr std::array<float, 2> singles{1, 0};
        const auto scalar = [&](int k) -> const void* {
          return is_double ? static_cast<const void*>(&doubles[k]) : &singles[k];
        };
        require(call("cublasLtMatmul", handle_.get(), operation.get(), scalar(0), product.a,
                     a.get(), product.b, b.get(), scalar(1), static_cast<const void*>(product.d),
                     d.get(), product.d, d.get(), static_cast<const void*>(&suggestion.algorithm),
                     workspace_.get(), workspace_bytes, cudaStream_t{}),
                "cublasLtMatmul");
      });
    }
    return algorithms;
  }

 private:
  template <class... Arguments>
  int call(const std::string& name, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.bind(function, name.c_str());
    return function(arguments...);
  }

  static void require(int status, const std::string& name) {
    if (status != 0) throw DeviceError(fmt::format("{} returned status {}", name, status));
  }

  /// The functions of an object are named for its `kind`.
  template <class... Arguments>
  [[nodiscard]] Object create(const std::string& kind, Arguments... arguments) const {
    int (*destroy)(void*) = nullptr;
    library_.bind(destroy, (kind + "Destroy").c_str());
    void* object = nullptr;
    require(call(kind + "Create", &object, arguments...), kind + "Create");
    return {object, destroy};
  }

  template <class Value>
  void set(const std::string& kind, const Object& object, int attribute, Value value) const {
    require(call(kind + "SetAttribute", object.get(), attribute, static_cast<const void*>(&value),
                 sizeof value),
            kind + "SetAttribute");
  }

  [[nodiscard]] Object layout(Element type, std::uint64_t rows, std::uint64_t columns) const {
    return create("cublasLtMatrixLayout", data_type(type), rows, columns,
                  static_cast<std::int64_t>(rows));
  }

  const system::SharedLibrary& library_;
  Object handle_;
  Object preference_;
  Object workspace_;
};

}  // namespace

void probe_cublaslt(Recorder& recorder, const Effort& effort) {
  recorder.step("loading cuBLASLt", 3);  // hundreds of megabytes, perhaps from a shared disk
  // This build's major release first, and then the others that the driver can run.
  std::vector<std::string> names{fmt::format("libcublasLt.so.{}", CUDART_VERSION / 1000)};
  for (int major = recorder.readings().count(key::driver_cuda) / 1000; major >= 12; --major) {
    names.push_back(fmt::format("libcublasLt.so.{}", major));
  }
  const system::SharedLibrary library(names);
  if (!library) return;
  recorder.set(key::cublaslt_library, library.path());
  std::size_t (*version)() = nullptr;
  library.bind(version, "cublasLtGetVersion");
  recorder.set(key::cublaslt_version, static_cast<double>(version()));

  use_card(recorder.readings());
  const CublasLt cublaslt(library);
  try_products([&](const Product& product) { return cublaslt.algorithms(product); }, key::cublaslt,
               effort, recorder);
}

}  // namespace corbel::doctor
