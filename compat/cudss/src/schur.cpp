#include "schur.hpp"

#include "device.hpp"
#include "phases.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

constexpr const char* role = "the matrix for the Schur complement";

std::int64_t schur_size(const System& system) {
  if (!system.schur_size) invalid("SCHUR_MODE was not set at the analysis");
  return *system.schur_size;
}

Csr schur_pattern(System& system) {
  if (schur_size(system) == 0) return {{0}, {}, {}};
  return system.engine->schur_pattern(system.visible_members()[0]);
}

/// Runs `fill` for each member that has factors, and marks with NaN what cannot be had.
template <class Fill>
void fill_members(System& system, const std::vector<Block>& blocks, Fill&& fill) {
  Trouble trouble(system);
  bool any_is_factored = false;
  for (const std::int64_t m : system.visible_members()) {
    const Stage stage = system.members[m].stage;
    if (stage == Stage::analysed) continue;
    any_is_factored = true;
    if (schur_size(system) == 0) continue;
    if (stage == Stage::unusable || !trouble.attempt(m, [&] { fill(m); })) {
      fill_with_nan(system, blocks[m]);
    }
  }
  if (!any_is_factored) invalid("there is no Schur complement before the factorization");
  trouble.conclude();
}

void fill_dense(System& system, cudssMatrix_t matrix) {
  const std::vector<Block> blocks =
      blocks_of(matrix, role, system, Coverage::all_rows, schur_size(system));
  fill_members(system, blocks,
               [&](std::int64_t m) { system.engine->schur_complement(m, blocks[m]); });
}

/// The pattern in the caller's view and base, and the entries of the whole that it keeps.
struct Selection {
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> entries;
};

Selection select_entries(const Csr& whole, const Encoding& encoding) {
  const auto view = encoding.type == CUDSS_MTYPE_GENERAL ? CUDSS_MVIEW_FULL : encoding.view;
  const int base = encoding.base;
  Selection kept{{base}, {}, {}};
  for (std::int64_t i = 0; i + 1 < std::ssize(whole.offsets); ++i) {
    for (std::int64_t p = whole.offsets[i]; p < whole.offsets[i + 1]; ++p) {
      const std::int64_t j = whole.indices[p];
      if ((view == CUDSS_MVIEW_LOWER && j > i) || (view == CUDSS_MVIEW_UPPER && j < i)) continue;
      kept.indices.push_back(j + base);
      kept.entries.push_back(p);
    }
    kept.offsets.push_back(std::ssize(kept.indices) + base);
  }
  return kept;
}

void check_sparse(const cudssMatrix& s, const System& system, std::int64_t entries) {
  if (s.is(CUDSS_MFORMAT_BATCH)) unsupported(role, " cannot be a batch");
  if (s.encoding.value_type != system.encoding.value_type) {
    invalid(role, " must have the value type of the matrix");
  }
  if (s.sizes[0].extent < entries) {
    invalid(role, " has room for ", s.sizes[0].extent, " entries, but needs ", entries);
  }
  if (s.arrays.offsets == nullptr ||
      (entries > 0 && (s.arrays.indices == nullptr || s.arrays.values == nullptr))) {
    invalid(role, " has a null array");
  }
  if (system.encoding.type == CUDSS_MTYPE_GENERAL && s.encoding.type != CUDSS_MTYPE_GENERAL &&
      s.encoding.view != CUDSS_MVIEW_FULL) {
    invalid("one triangle cannot stand for the Schur complement of a general matrix");
  }
}

void fill_sparse(System& system, const cudssMatrix& s) {
  const Selection kept = select_entries(schur_pattern(system), s.encoding);
  const std::int64_t count = std::ssize(kept.entries);
  check_sparse(s, system, count);
  const auto deliver = [&](const void* array, const Bytes& bytes) {
    copy_bytes(const_cast<void*>(array), bytes.data(), bytes.size(), system.stream);
  };
  deliver(s.arrays.offsets, pack_indices(kept.offsets, s.encoding.offset_type));
  deliver(s.arrays.indices, pack_indices(kept.indices, s.encoding.index_type));

  const cudaDataType_t type = s.encoding.value_type;
  const std::int64_t stride = system.chosen_member < 0 ? s.sizes[0].extent : 0;
  std::vector<Block> blocks;
  for (std::int64_t m = 0; m < system.size(); ++m) {
    blocks.push_back({element(s.arrays.values, m * stride, type), count});
  }
  fill_members(system, blocks, [&](std::int64_t m) {
    const Bytes whole = system.engine->sparse_schur_complement(m).values;
    const auto size = static_cast<std::int64_t>(size_of(type));
    Bytes values;
    for (const std::int64_t p : kept.entries) {
      values.insert(values.end(), whole.begin() + p * size, whole.begin() + (p + 1) * size);
    }
    deliver(blocks[m].data, values);
  });
}

}  // namespace

std::vector<std::int64_t> schur_shape(System& system) {
  return {schur_size(system), schur_size(system), schur_pattern(system).offsets.back()};
}

void fill_schur_matrix(System& system, cudssMatrix_t matrix) {
  const std::int64_t size = schur_size(system);
  const Sizes& sizes = live(matrix, role).sizes[0];
  if (sizes.rows != size || sizes.columns != size) {
    invalid(role, " is ", sizes.rows, " x ", sizes.columns, ", but must be ", size, " x ", size);
  }
  matrix->is(CUDSS_MFORMAT_CSR) ? fill_sparse(system, *matrix) : fill_dense(system, matrix);
}

}  // namespace corbel::cudss
