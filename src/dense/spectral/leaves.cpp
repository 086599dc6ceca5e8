#include "dense/spectral/leaves.hpp"

#include <array>
#include <cmath>

extern "C" {
void dsteqr_(const char* job, const int* n, double* d, double* e, double* z, const int* z_stride,
             double* work, int* info, std::size_t);
void dlasdq_(const char* triangle, const int* extra_columns, const int* n, const int* vt_columns,
             const int* u_rows, const int* c_columns, double* d, double* e, double* vt,
             const int* vt_stride, double* u, const int* u_stride, double* c, const int* c_stride,
             double* work, int* info, std::size_t);
}

namespace corbel::cyclic::spectral {
namespace {

constexpr Index most_reach = Node::leaf_size + 1;

/// What the leaves give, a record for each row of the band. Ranks share them by a sum, and do not
/// each solve all: different CPUs might choose different vectors.
struct LeafRow {
  double value;
  std::array<double, most_reach> left;  ///< in the leaf's columns
  std::array<double, most_reach> right;
};
constexpr int doubles_per_row = sizeof(LeafRow) / sizeof(double);

void list_leaves(Node node, std::vector<Node>& leaves) {
  if (node.is_leaf()) return leaves.push_back(node);
  list_leaves(node.upper(), leaves);
  list_leaves(node.lower(), leaves);
}

/// LAPACK sees a row of LeafRow as a column, and so gives or takes the transposes.
void transpose(LeafRow* rows, std::array<double, most_reach> LeafRow::*side, Index order) {
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < i; ++j) std::swap((rows[i].*side)[j], (rows[j].*side)[i]);
  }
}

/// `rows` are zero on entry.
void solve_leaf(const Band& band, Node leaf, LeafRow* rows) {
  const Index n = leaf.size();
  const Index reach = leaf.reach(band.order()) - leaf.begin;
  std::array<double, most_reach> d{};
  std::array<double, most_reach> e{};
  std::array<double, 4 * most_reach> work{};
  std::copy_n(&band.diagonal[leaf.begin], n, d.begin());
  std::copy_n(&band.beside[leaf.begin], n, e.begin());

  int info = 0;
  if (band.bidiagonal) {
    // The left vector of the row after the leaf is that row's unit vector.
    for (Index i = 0; i < reach; ++i) rows[i].left[i] = rows[i].right[i] = 1;
    const int extra = reach - n;
    const int no_columns = 0;
    dlasdq_("U", &extra, &n, &reach, &n, &no_columns, d.data(), e.data(), rows->right.data(),
            &doubles_per_row, rows->left.data(), &doubles_per_row, work.data(), &doubles_per_row,
            work.data(), &info, 1);
    transpose(rows, &LeafRow::left, n);
  } else {
    if (leaf.begin > 0) d[0] -= std::abs(band.beside[leaf.begin - 1]);
    d[n - 1] -= std::abs(e[n - 1]);
    dsteqr_("I", &n, d.data(), e.data(), rows->right.data(), &doubles_per_row, work.data(), &info,
            1);
    transpose(rows, &LeafRow::right, n);
  }
  if (info != 0) {
    throw AccuracyError(
        "QR iteration did not converge on a part of the reduced matrix; please report it");
  }
  for (Index i = 0; i < n; ++i) rows[i].value = d[i];
}

template <class Real>
void upload_leaf(Queue& queue, const LeafRow* rows, std::array<double, most_reach> LeafRow::*side,
                 const Matrix& to) {
  std::array<Real, most_reach * most_reach> values;
  const Index height = to.local.rows;
  for (Index i = 0; i < height; ++i) {
    const auto& row = rows[to.rows.global(i)].*side;
    for (Index j = 0; j < to.columns.size; ++j) values[i + j * height] = static_cast<Real>(row[j]);
  }
  queue.upload(Block::of(values.data(), height, to.columns.size), to.local);
}

void start_vectors(Queue& queue, const std::vector<Node>& leaves, const std::vector<LeafRow>& rows,
                   std::array<double, most_reach> LeafRow::*side, const Matrix& vectors) {
  if (vectors.local.empty()) return;
  queue.clear(vectors.local);
  const auto upload =
      vectors.type() == Type::real_single ? upload_leaf<float> : upload_leaf<double>;
  for (const Node leaf : leaves) {
    const Index order = leaf.reach(vectors.rows.size) - leaf.begin;
    upload(queue, &rows[leaf.begin], side, vectors.part(leaf.begin, leaf.begin, order, order));
  }
}

}  // namespace

Spectrum solve_leaves(Mesh& mesh, const Band& band, Node root, const BandVectors& vectors) {
  std::vector<Node> leaves;
  list_leaves(root, leaves);
  const comm::Group& world = mesh.all().group();
  std::vector<LeafRow> rows(band.order());
  for (std::size_t i = world.rank(); i < leaves.size(); i += world.size()) {
    solve_leaf(band, leaves[i], &rows[leaves[i].begin]);
  }
  world.sum(reinterpret_cast<double*>(rows.data()), rows.size() * doubles_per_row);

  start_vectors(mesh.queue(), leaves, rows, &LeafRow::left, vectors.left);
  start_vectors(mesh.queue(), leaves, rows, &LeafRow::right, vectors.right);

  Spectrum spectrum;
  for (const Node leaf : leaves) {
    const Index reach = leaf.reach(band.order());
    for (Index j = leaf.begin; j < reach; ++j) {
      const Index column = j - leaf.begin;
      spectrum.values.push_back(rows[j].value);
      spectrum.ends.push_back({rows[leaf.begin].right[column], rows[reach - 1].right[column]});
    }
  }
  return spectrum;
}

}  // namespace corbel::cyclic::spectral
