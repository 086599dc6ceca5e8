#include "batch/arguments.hpp"

#include <fmt/core.h>

#include "core/given_pattern.hpp"
#include "solver/operands.hpp"

namespace corbel {
namespace {

void check_length(const Roster& roster, std::size_t length, const char* list) {
  if (std::cmp_equal(length, roster.size())) return;
  throw InputError(
      fmt::format("the batch has {} members, but the list of {} has {}; give one for "
                  "each, active or not",
                  roster.size(), list, length));
}

void check_count(AnyColumns values, Offset entries) {
  if (values.rows != entries) {
    throw InputError(
        fmt::format("the pattern has {} entries, but {} values were given", entries, values.rows));
  }
  if (entries > 0 && values.data == nullptr) throw InputError("the array of values is null");
}

/// A single column needs no stride, so the caller may have left any there.
void check_sides(AnyColumns& b, AnyColumns& x, Offset rows, ScalarType type) {
  visit_scalar(type, [&]<class T>(T) {
    check_operands(typed<T>(b), typed<T>(x), static_cast<Index>(rows));
  });
  if (b.columns == 1) b.stride = x.stride = rows;
}

}  // namespace

void check_typical_values(const Roster& roster, std::span<const AnyColumns> values) {
  for (Index k = 0; k < std::ssize(values); ++k) {
    if (values[k].rows == 0) continue;
    roster.concerning_pattern(
        k, [&] { check_count(values[k], entry_count(roster.patterns[k].view())); });
  }
}

Operands packed_values(const Roster& roster, AnyColumns values) {
  if (values.rows != roster.values) {
    throw InputError(fmt::format(
        "the {} members have {} entries in all, but {} values were given; give those of one member "
        "after another, active or not",
        roster.size(), roster.values, values.rows));
  }
  check_count(values, roster.values);
  return {Operands::Packing::values, values};
}

Operands listed_values(const Roster& roster, std::span<const AnyColumns> values) {
  check_length(roster, values.size(), "values");
  for (const Member& member : roster.members) {
    const Seat& seat = member.seat;
    if (!member.is_active) continue;
    Roster::concerning(seat.member, [&] { check_count(values[seat.member], seat.values); });
  }
  return {.each = values.data()};
}

Sides packed_sides(const Roster& roster, AnyColumns b, AnyColumns x, ScalarType type) {
  const bool is_stacked = b.rows == roster.rows;
  if (!is_stacked && (roster.size() == 0 || !roster.has_one_size ||
                      b.rows != roster.members[0].seat.rows || b.columns % roster.size() != 0)) {
    throw InputError(fmt::format(
        "b is {} x {}, which does not suit {} members with {} rows in all; give it that many rows, "
        "or, if the members have one size, as many columns for each",
        b.rows, b.columns, roster.size(), roster.rows));
  }
  check_sides(b, x, b.rows, type);
  if (!is_stacked) b.columns = x.columns = b.columns / roster.size();
  const auto packing = is_stacked ? Operands::Packing::stacked : Operands::Packing::side_by_side;
  return {{packing, b}, {packing, x}};
}

Sides listed_sides(const Roster& roster, std::span<AnyColumns> b, std::span<AnyColumns> x,
                   ScalarType type) {
  check_length(roster, b.size(), "right-hand sides");
  check_length(roster, x.size(), "solutions");
  for (const Member& member : roster.members) {
    const Index m = member.seat.member;
    if (!member.is_active) continue;
    Roster::concerning(m, [&] { check_sides(b[m], x[m], member.seat.rows, type); });
  }
  return {{.each = b.data()}, {.each = x.data()}};
}

}  // namespace corbel
