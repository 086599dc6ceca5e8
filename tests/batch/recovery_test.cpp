// A call that is cut short, wherever that happens, loses no member and leaves no old values in use.
#include "batch/members.hpp"

namespace corbel::test {
namespace {

class BatchRecovery : public testing::Test {
 protected:
  BatchRecovery() {
    options_.threads = 1;
    options_.interrupt = [this] { return questions_left_-- == 0; };
  }

  /// Returns whether the call got as far as the question that stops it.
  bool is_stopped_at(int question, const std::function<void()>& call) {
    questions_left_ = question;
    bool is_stopped = false;
    try {
      call();
    } catch (const InterruptedError&) {
      is_stopped = true;
    }
    questions_left_ = none;
    return is_stopped;
  }

  /// Each member must get the answer for these values, or be refused.
  static void expect_solved_or_refused(const Members<double>& members,
                                       BatchSolver<double>& solver) {
    const std::vector<double> b = members.b();
    std::vector<double> x(b.size());
    try {
      solver.solve({b.data(), std::ssize(b)}, {x.data(), std::ssize(x)});
    } catch (const InputError&) {
      return;
    } catch (const BatchError&) {
    }
    std::set<Index> failed;
    for (Index m = 0; m < members.size(); ++m) {
      if (solver.outcome(m).status != Status::ok) failed.insert(m);
    }
    members.expect_solved(b, x, Operation::none, failed);
  }

  Options options_ = tested();
  const Members<double> definite_ = laplacians({4, 5, 6});
  const Members<double> one_indefinite_ = laplacians({1, -0.3, 3});

 private:
  int questions_left_ = none;
};

TEST_F(BatchRecovery, AnInterruptedFactorizationLeavesNoOldValuesInUse) {
  for (const bool is_async : {false, true}) {
    for (int question = 0;; ++question) {
      BatchSolver<double> solver = definite_.uniform(options_);
      solver.factor(definite_.values());
      solver.refactor_async(definite_.values());
      const std::vector<double> values = one_indefinite_.values();
      const bool is_stopped = is_stopped_at(
          question, [&] { is_async ? solver.refactor_async(values) : solver.refactor(values); });
      expect_solved_or_refused(one_indefinite_, solver);
      solver.refactor(values);
      one_indefinite_.expect_solves(solver);
      if (!is_stopped) break;
    }
  }
}

TEST_F(BatchRecovery, MembersKeepTheirValuesIfTheirLeavingIsInterrupted) {
  BatchSolver<double> solver = definite_.uniform(options_);
  solver.factor(definite_.values());
  solver.refactor_async(one_indefinite_.values());
  EXPECT_TRUE(is_stopped_at(0, [&] { (void)solver.solve(one_indefinite_.b()); }));
  one_indefinite_.expect_solves(solver);

  EXPECT_TRUE(is_stopped_at(0, [&] { (void)solver.solver(2); }));
  one_indefinite_.expect_solves(solver);
  EXPECT_EQ(solver.inertia(2), (Inertia{42, 0, 0}));
}

TEST_F(BatchRecovery, MemoryIsStillEstimatedAfterANewAnalysisWasInterrupted) {
  const Members<double> members = variants(random_general<double>(30, 6), 3);
  BatchSolver<double> solver(options_);
  solver.analyse({view_of(members.matrices[0]).pattern}, 3);
  for (int question = 0; is_stopped_at(question, [&] { solver.factor(members.values()); });
       ++question) {
    EXPECT_GT(solver.memory_estimate().host_peak, 0);
  }
  members.expect_solves(solver);
}

}  // namespace
}  // namespace corbel::test
