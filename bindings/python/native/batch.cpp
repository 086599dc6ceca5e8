// BatchSolver, for corbel.Batch.
#include <corbel/batch_solver.hpp>

#include "any_scalar.hpp"
#include "choices.hpp"
#include "module.hpp"

namespace corbel::python {
namespace {

using Batch = AnyScalar<BatchSolver>;
using In = const Buffer&;
using Each = const std::vector<Buffer>&;
using Name = const std::string&;
using Member = std::int64_t;

template <class From, class To>
std::vector<To> convert_each(const std::vector<From>& list, To (*convert)(const From&)) {
  std::vector<To> result;
  result.reserve(list.size());
  for (const From& item : list) result.push_back(convert(item));
  return result;
}

void bind_uniform(nb::class_<Batch>& batch) {
  batch.def("analyse", method<Batch, const SparseBuffers&, Member>(
                           []<class T>(BatchSolver<T>& self, const SparseBuffers& a, Member count) {
                             const GilRelease release;
                             self.analyse(to_view<T>(a), count);
                           }));
  batch.def("factor", method<Batch, In, bool>([]<class T>(BatchSolver<T>& self, In a, bool again) {
              const GilRelease release;
              again ? self.refactor(to_span<T>(a)) : self.factor(to_span<T>(a));
            }));
  batch.def("solve",
            method<Batch, In, In, Name>([]<class T>(BatchSolver<T>& self, In b, In x, Name op) {
              const GilRelease release;
              self.solve(to_columns<const T>(b), to_columns<T>(x), to_operation(op));
            }));
}

void bind_lists(nb::class_<Batch>& batch) {
  using Matrices = const std::vector<SparseBuffers>&;
  batch.def("analyse_each", method<Batch, Matrices>([]<class T>(BatchSolver<T>& self, Matrices a) {
              const GilRelease release;
              self.analyse(convert_each(a, to_view<T>));
            }));
  batch.def("factor_each",
            method<Batch, Each, bool>([]<class T>(BatchSolver<T>& self, Each a, bool again) {
              const GilRelease release;
              const auto values = convert_each(a, to_span<T>);
              again ? self.refactor(values) : self.factor(values);
            }));
  batch.def("solve_each", method<Batch, Each, Each, Name>(
                              []<class T>(BatchSolver<T>& self, Each b, Each x, Name op) {
                                const GilRelease release;
                                self.solve(convert_each(b, to_columns<const T>),
                                           convert_each(x, to_columns<T>), to_operation(op));
                              }));
}

void bind_members(nb::class_<Batch>& batch) {
  using Mask = const std::vector<std::uint8_t>&;
  batch.def("set_active",
            method<Batch, Mask>([](auto& self, Mask mask) { self.set_active(mask); }));
  batch.def("outcome", method<Batch, Member>([](auto& self, Member member) {
              const Outcome outcome = self.outcome(member);
              return nb::make_tuple(to_string(outcome.status), outcome.message);
            }));
  batch.def("report", method<Batch>([](auto& self) { return to_dict(self.report()); }));
  batch.def("member_report", method<Batch, Member>([](auto& self, Member member) {
              return to_dict(self.report(member));
            }));
  batch.def("inertia", method<Batch, Member>([](auto& self, Member member) {
              return to_tuple(without_gil([&] { return self.inertia(member); }));
            }));
}

}  // namespace

void bind_batch(nb::module_& module) {
  nb::class_<Batch> batch(module, "Batch");
  batch.def("__init__", [](Batch* self, Name type, const nb::dict& options, std::uintptr_t stream) {
    with_scalar(type, [&]<class T>(T /*type*/) {
      new (self) Batch(BatchSolver<T>(to_options(options, stream)));
    });
  });
  bind_uniform(batch);
  bind_lists(batch);
  bind_members(batch);
}

}  // namespace corbel::python
