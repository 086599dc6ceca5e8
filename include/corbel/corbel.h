/* The C API. */
#ifndef CORBEL_CORBEL_H
#define CORBEL_CORBEL_H

#include <corbel/c/batch.h>
#include <corbel/c/common.h>
#include <corbel/c/communicator.h>
#include <corbel/c/dense.h>
#include <corbel/c/distributed.h>
#include <corbel/c/options.h>
#include <corbel/c/products.h>
#include <corbel/c/results.h>
#include <corbel/c/sparse.h>

#endif
