// Multiplier and ResidentMatrix, for corbel.matmul and corbel.ResidentMatrix.
#include <corbel/products.hpp>

#include <nanobind/stl/optional.h>

#include "any_scalar.hpp"
#include "choices.hpp"
#include "module.hpp"

namespace corbel::python {
namespace {

using Resident = AnyScalar<ResidentMatrix>;
using In = const Buffer&;
using Optional = const std::optional<Buffer>&;
using Name = const std::string&;

ProductOptions to_product_options(Name device, std::uintptr_t stream) {
  return {.device = to_device(device), .stream = to_stream(stream)};
}

Element to_element(In buffer) {
  return choose<Element>("an array's type", buffer.type,
                         {{"float64", Element::f64},
                          {"float32", Element::f32},
                          {"float16", Element::f16},
                          {"bfloat16", Element::bf16},
                          {"float8_e4m3fn", Element::e4m3},
                          {"float8_e5m2", Element::e5m2}});
}

/// Of a matrix, or a stack of them.
MatmulOutput to_operand(In buffer) {
  const std::size_t rows = buffer.shape.size() == 3 ? 1 : 0;
  return {.data = buffer.data(),
          .type = to_element(buffer),
          .rows = buffer.shape.at(rows),
          .columns = buffer.shape.at(rows + 1),
          .row_stride = buffer.strides.at(rows),
          .column_stride = buffer.strides.at(rows + 1),
          .batch_stride = rows == 1 ? buffer.strides[0] : 0};
}

template <class T>
StridedView<T> to_strided(In buffer) {
  return {numbers<T>(buffer, 2), buffer.shape[0], buffer.shape[1], buffer.strides.at(0),
          buffer.strides.at(1)};
}

template <class T>
VectorProduct<T> to_product(In x, In y, Name operation) {
  return {to_strided<const T>(x), to_strided<T>(y), to_operation(operation)};
}

/// The setters keep only addresses, so the caller holds on to its arrays.
void bind_matmul(nb::module_& module) {
  nb::class_<Matmul>(module, "Matmul")
      .def("__init__",
           [](Matmul* self, In a, In b, In d) {
             new (self) Matmul{.a = to_operand(a),
                               .b = to_operand(b),
                               .d = to_operand(d),
                               .batch = d.shape.size() == 3 ? d.shape[0] : 1};
           })
      .def("add",
           [](Matmul& self, double beta, In c) {
             self.beta = beta;
             self.c = to_operand(c);
           })
      .def("add_bias",
           [](Matmul& self, In bias, bool per_column) {
             self.bias = {bias.data(), to_element(bias), per_column};
           })
      .def(
          "scale",
          [](Matmul& self, Optional a, Optional b, Optional d) {
            if (a) self.scale_a = numbers<float>(*a, 1);
            if (b) self.scale_b = numbers<float>(*b, 1);
            if (d) self.scale_d = numbers<float>(*d, 1);
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("activate",
           [](Matmul& self, Name name) {
             self.activation = choose<Activation>(
                 "activation", name, {{"relu", Activation::relu}, {"gelu", Activation::gelu}});
           })
      .def_rw("alpha", &Matmul::alpha)
      .def_rw("tf32", &Matmul::tf32)
      .def_rw("verify", &Matmul::verify);
}

void bind_multiplier(nb::module_& module) {
  nb::class_<Multiplier>(module, "Multiplier")
      .def("__init__",
           [](Multiplier* self, Name device, std::uintptr_t stream) {
             new (self) Multiplier(to_product_options(device, stream));
           })
      .def("matmul",
           [](Multiplier& self, const Matmul& product) {
             const GilRelease release;
             self.matmul(product);
           })
      .def("gemv", [](Multiplier& self, In a, In x, In y) {
        const GilRelease release;
        with_scalar(a.type, [&]<class T>(T /*type*/) {
          self.gemv<T>(to_strided<const T>(a), to_product<T>(x, y, "N"));
        });
      });
}

void bind_resident(nb::module_& module) {
  nb::class_<Resident>(module, "Resident")
      .def_static("dense",
                  [](In a, Name device, std::uintptr_t stream) {
                    const GilRelease release;
                    return with_scalar(a.type, [&]<class T>(T /*type*/) -> Resident {
                      return ResidentMatrix<T>(to_strided<const T>(a),
                                               to_product_options(device, stream));
                    });
                  })
      .def_static("sparse",
                  [](std::int64_t rows, std::int64_t columns, In offsets, In indices, In values,
                     Name device, std::uintptr_t stream) {
                    const GilRelease release;
                    return with_scalar(values.type, [&]<class T>(T /*type*/) -> Resident {
                      const CsrView<T> a{rows, columns, to_indices(offsets), to_indices(indices),
                                         to_span<T>(values)};
                      return ResidentMatrix<T>(a, to_product_options(device, stream));
                    });
                  })
      .def("device", method<Resident>([](auto& self) { return to_string(self.device()); }))
      .def("multiply", method<Resident, In, In, Name>(
                           []<class T>(ResidentMatrix<T>& self, In x, In y, Name operation) {
                             const GilRelease release;
                             self.multiply(to_product<T>(x, y, operation));
                           }));
}

}  // namespace

void bind_products(nb::module_& module) {
  bind_matmul(module);
  bind_multiplier(module);
  bind_resident(module);
}

}  // namespace corbel::python
