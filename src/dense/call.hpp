// What every public routine does with its arguments: checks them, makes sure that the ranks agree,
// and brings host memory to the device and back.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic {

enum class Access { read, write, update };

class Call {
 public:
  /// Runs `body` as the routine `name`, so that all ranks throw if one does. It first takes its
  /// operands and checks them, then calls `begin`, and then works. The work is awaited.
  static void run(dense::Grid& grid, std::string_view name, const std::function<void(Call&)>& body);

  [[nodiscard]] Mesh& mesh() { return mesh_; }

  /// Checks a view, and that its type is that of the first. `grid` is the view's own, if that is
  /// not the call's.
  [[nodiscard]] Matrix matrix(const char* name, dense::ConstView view, Access access,
                              const Mesh* grid = nullptr);
  /// The caller's memory where the queues can work on it: itself, or else a copy.
  [[nodiscard]] Block operand(const char* name, Block block, Access access);
  /// A number that every rank must have been given alike.
  void same(const char* name, std::int64_t value);
  /// The same, for a choice among the enumerators up to `last`.
  template <class Enumeration>
  void choice(const char* name, Enumeration value, Enumeration last) {
    choice_among(name, static_cast<int>(value), static_cast<int>(last));
  }
  /// The same, for `lower` or `upper`.
  void triangle(Triangle triangle);
  /// The same, for a factor of the operands' type.
  void factor(const char* name, Number value);

  /// Throws InputError, with the routine's name.
  [[noreturn]] void refuse(const std::string& reason) const;
  void require_square(const char* name, const Matrix& a) const;
  /// For example, ("the rows of B", b.rows.size, "the order of A", a.rows.size).
  void require_equal(const char* name, Offset value, const char* other_name, Offset other) const;
  void require_type(const char* name, dense::ScalarType type) const;

  /// Collective: compares the ranks' arguments.
  void begin();
  /// Collective. Throws InputError if those diagonals hold NaN or infinity, and else returns
  /// `largest_entry`.
  double require_finite(const char* name, const Matrix& a, Diagonals where = {});

  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  struct Staged {
    Block device;
    Block host;
  };

  Call(Mesh& mesh, std::string_view name) : mesh_(mesh), name_(name), workspace_(mesh) {}
  void choice_among(const char* name, int value, int last);
  void check_layout(const char* name, const dense::ConstView& view, const Mesh& grid) const;

  Mesh& mesh_;
  std::string_view name_;
  Workspace workspace_;
  std::vector<std::pair<std::string, std::int64_t>> numbers_;
  std::vector<Staged> results_;
  Type type_ = Type::index;  ///< until the first operand
};

}  // namespace corbel::cyclic
