// Corbel: linear solvers that check their own answers. This header includes the whole C++ API.
#pragma once

#include <corbel/batch_solver.hpp>
#include <corbel/choices.hpp>
#include <corbel/communicator.hpp>
#include <corbel/dense.hpp>
#include <corbel/dense_solve.hpp>
#include <corbel/distributed_solver.hpp>
#include <corbel/error.hpp>
#include <corbel/factorization.hpp>
#include <corbel/io.hpp>
#include <corbel/log.hpp>
#include <corbel/matrix.hpp>
#include <corbel/options.hpp>
#include <corbel/products.hpp>
#include <corbel/report.hpp>
#include <corbel/sparse_solver.hpp>
#include <corbel/spectral.hpp>
