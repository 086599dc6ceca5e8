// The MEX function behind the .m files: corbel_mex(COMMAND, ARGUMENT...). It keeps factors and
// resident matrices under numbers, until they are freed or it is cleared.
#include <corbel/products.hpp>
#include <corbel/sparse_solver.hpp>

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <variant>

#include "arrays.hpp"
#include "options.hpp"

namespace corbel::matlab {
namespace {

template <class T>
class Factor {
 public:
  explicit Factor(Options options) : options_(options), solver_(std::move(options)) {}

  /// Keeps the analysis if the pattern is the same. MATLAB drops zeros, so it may well not be.
  void factor(const mxArray* a) {
    std::vector<T> copy;
    const Columns<T> matrix = to_columns<T>(a, copy);
    if (matrix.rows != matrix.columns) throw InputError("the matrix must be square");
    warned_.clear();
    if (std::ranges::equal(matrix.offsets, offsets_) &&
        std::ranges::equal(matrix.indices, indices_)) {
      solver_.refactor(matrix.values);
      return;
    }
    offsets_.clear();
    solver_.analyse({{Format::csc, matrix.rows, matrix.indices, matrix.offsets}, matrix.values});
    solver_.factor(matrix.values);
    indices_.assign(matrix.indices.begin(), matrix.indices.end());
    offsets_.assign(matrix.offsets.begin(), matrix.offsets.end());
  }

  mxArray* apply(const mxArray* b, Operation operation) {
    std::vector<T> copy;
    const DenseView<const T> given = to_view<T>(b, copy);
    mxArray* result = create<T>(given.rows, given.columns,
                                [&](DenseView<T> x) { solver_.solve(given, x, operation); });
    for (const std::string& warning : solver_.report().warnings) {
      if (std::ranges::find(warned_, warning) != warned_.end()) continue;
      warned_.push_back(warning);
      mexWarnMsgIdAndTxt("corbel:warning", "%s", warning.c_str());
    }
    return result;
  }

  [[nodiscard]] mxArray* size() const {
    return create_row({solver_.report().n, solver_.report().n});
  }
  [[nodiscard]] SparseSolver<T>& solver() { return solver_; }
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  Options options_;
  SparseSolver<T> solver_;
  std::vector<std::int64_t> offsets_;
  std::vector<std::int64_t> indices_;
  std::vector<std::string> warned_;
};

template <class T>
class Resident {
 public:
  Resident(const mxArray* a, const ProductOptions& options)
      : is_transposed_(mxIsSparse(a)), matrix_(take(a, options)) {}

  mxArray* apply(const mxArray* x, Operation operation) {
    std::vector<T> copy;
    const DenseView<const T> given = to_view<T>(x, copy);
    const bool transpose = (operation == Operation::transpose) != is_transposed_;
    const std::int64_t rows = transpose ? matrix_.columns() : matrix_.rows();
    return create<T>(rows, given.columns, [&](DenseView<T> y) {
      matrix_.multiply({.x = {given.data, given.rows, given.columns},
                        .y = {y.data, y.rows, y.columns},
                        .operation = transpose ? Operation::transpose : Operation::none});
    });
  }

  [[nodiscard]] mxArray* size() const {
    if (is_transposed_) return create_row({matrix_.columns(), matrix_.rows()});
    return create_row({matrix_.rows(), matrix_.columns()});
  }

 private:
  static ResidentMatrix<T> take(const mxArray* a, const ProductOptions& options) {
    std::vector<T> copy;
    if (!mxIsSparse(a)) {
      const DenseView<const T> dense = to_view<T>(a, copy);
      return ResidentMatrix<T>(StridedView<const T>{dense.data, dense.rows, dense.columns},
                               options);
    }
    const Columns<T> sparse = to_columns<T>(a, copy);
    return ResidentMatrix<T>(
        CsrView<T>{sparse.columns, sparse.rows, sparse.offsets, sparse.indices, sparse.values},
        options);
  }

  bool is_transposed_;  ///< the columns of a sparse matrix are the rows of its transpose
  ResidentMatrix<T> matrix_;
};

using Object = std::variant<Factor<double>, Factor<Complex>, Resident<double>, Resident<Complex>>;

std::map<std::uint64_t, Object> objects;

mxArray* keep(Object object) {
  // From the clock, so that a number from before a `clear` names no later object.
  static auto next = static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
  mexAtExit([] { objects.clear(); });
  mxArray* number = mxCreateNumericMatrix(1, 1, mxUINT64_CLASS, mxREAL);
  *static_cast<std::uint64_t*>(mxGetData(number)) = next;
  objects.emplace(next++, std::move(object));
  return number;
}

std::uint64_t to_number(const mxArray* number) {
  if (!mxIsUint64(number) || mxGetNumberOfElements(number) != 1) {
    throw InputError("this is not the number of a factor or matrix");
  }
  return *static_cast<const std::uint64_t*>(mxGetData(number));
}

Object& find(const mxArray* number) {
  const auto found = objects.find(to_number(number));
  if (found != objects.end()) return found->second;
  throw InputError(
      "this factor or matrix was freed by a clear, or comes from a file; make it again");
}

template <class Work>
auto with_factor(Object& object, Work&& work) {
  if (auto* factor = std::get_if<Factor<double>>(&object)) return work(*factor);
  if (auto* factor = std::get_if<Factor<Complex>>(&object)) return work(*factor);
  throw InputError("this is a resident matrix, not a factor");
}

Object factorize(const mxArray* a, const Options& options) {
  Object object = mxIsComplex(a) ? Object(Factor<Complex>(options)) : Factor<double>(options);
  with_factor(object, [&](auto& factor) { factor.factor(a); });
  return object;
}

void refactor(Object& object, const mxArray* a) {
  if (auto* real = std::get_if<Factor<double>>(&object); real != nullptr && mxIsComplex(a)) {
    object = Factor<Complex>(real->options());
  }
  with_factor(object, [&](auto& factor) { factor.factor(a); });
}

mxArray* property(Object& object, const std::string& name) {
  if (name == "size") return std::visit([](auto& self) { return self.size(); }, object);
  if (name == "is_real") {
    return mxCreateLogicalScalar(std::holds_alternative<Factor<double>>(object) ||
                                 std::holds_alternative<Resident<double>>(object));
  }
  return with_factor(object, [&](auto& factor) {
    auto& solver = factor.solver();
    if (name == "report") return to_struct(solver.report());
    if (name == "condition") return mxCreateDoubleScalar(solver.condition_estimate());
    if (name == "inertia") {
      const Inertia inertia = solver.inertia();
      return create_row({inertia.positive, inertia.negative, inertia.zero});
    }
    if (name != "log_determinant") throw InputError("there is no property named " + name);
    const auto determinant = solver.log_determinant();
    return create<Complex>(1, 2, [&](DenseView<Complex> pair) {
      pair.data[0] = determinant.log_magnitude;
      pair.data[1] = determinant.sign;
    });
  });
}

mxArray* run(std::span<const mxArray* const> in) {
  const std::string command = in.empty() ? "" : to_text(in[0], "the command");
  const auto is = [&](const char* name, std::size_t arguments) {
    return command == name && in.size() == arguments + 1;
  };
  if (is("factor", 2)) return keep(factorize(in[1], to_options(in[2])));
  if (is("resident", 2)) {
    const ProductOptions options = to_product_options(in[2]);
    if (mxIsComplex(in[1])) return keep(Resident<Complex>(in[1], options));
    return keep(Resident<double>(in[1], options));
  }
  if (is("apply", 3)) {
    const Operation operation =
        mxIsLogicalScalarTrue(in[3]) ? Operation::transpose : Operation::none;
    return std::visit([&](auto& self) { return self.apply(in[2], operation); }, find(in[1]));
  }
  if (is("get", 2)) return property(find(in[1]), to_text(in[2], "the property"));
  if (is("count", 0)) return mxCreateDoubleScalar(static_cast<double>(objects.size()));
  if (is("refactor", 2)) {
    refactor(find(in[1]), in[2]);
  } else if (is("free", 1)) {
    objects.erase(to_number(in[1]));
  } else {
    throw InputError("corbel_mex is internal; call corbel_solve, corbel_factor or corbel_matrix");
  }
  return nullptr;
}

}  // namespace
}  // namespace corbel::matlab

// NOLINTNEXTLINE(readability-identifier-naming)
void mexFunction(int /*outputs*/, mxArray* out[], int inputs, const mxArray* in[]) {
  // Static, because raising an error may leave this function without running destructors.
  static std::string identifier;
  static std::string message;
  try {
    if (mxArray* result = corbel::matlab::run({in, static_cast<std::size_t>(inputs)}))
      out[0] = result;
    return;
  } catch (const corbel::Error& error) {
    identifier = std::string("corbel:") + to_string(error.status());
    message = error.what();
  } catch (const std::bad_alloc&) {
    identifier = "corbel:out_of_memory";
    message = "the host ran out of memory";
  }
  mexErrMsgIdAndTxt(identifier.c_str(), "%s", message.c_str());
}
