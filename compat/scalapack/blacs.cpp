#include "blacs.hpp"

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>

namespace corbel::scalapack {
namespace {

using Token = std::array<int, 2>;
constexpr int token_limit = 1 << 30;

/// BLACS reuses the numbers of contexts, and does not tell when one ends. So the ranks of a grid
/// share a random token, and the grid still serves if all ranks of the context hold that token.
struct Kept {
  std::optional<dense::Grid> grid;
  std::optional<Context> context;
  Token token{};
};

Kept& kept_for(int handle) {
  static std::mutex mutex;
  static auto* all = new std::map<int, Kept>;  // never destroyed: MPI and CUDA may be gone by then
  const std::lock_guard lock(mutex);
  return (*all)[handle];
}

bool all_hold(const Context& context, const Token& token) {
  const std::array mine{token[0], token[1], token_limit - token[0], token_limit - token[1]};
  std::array largest = mine;
  context.take_largest(largest.data(), largest.size());
  return largest[0] + largest[2] == token_limit && largest[1] + largest[3] == token_limit &&
         token != Token{};
}

Token draw_token(const Context& context) {
  Token token{};
  if (context.row == 0 && context.column == 0) {
    std::random_device source;
    for (int& half : token) half = std::uniform_int_distribution(1, token_limit)(source);
  }
  context.take_largest(token.data(), token.size());
  return token;
}

Device chosen_device() {
  const char* text = std::getenv("CORBEL_SCALAPACK_DEVICE");
  const std::string name = text != nullptr ? text : "";
  if (name.empty() || name == "auto") return Device::automatic;
  if (name == "cpu") return Device::cpu;
  if (name == "gpu") return Device::gpu;
  throw InputError("CORBEL_SCALAPACK_DEVICE is \"" + name + "\"; it must be auto, cpu or gpu");
}

dense::Grid make_grid(const Context& context) {
  constexpr int its_communicator = 10;
  int handle = 0;
  blacs_get_(&context.handle, &its_communicator, &handle);
  const Device device = chosen_device();
  const Communicator ranks =
      Communicator::from_mpi_handle(handle, {.device = device, .deal_gpus = true});
  ranks.together([&] {
    if (ranks.size() != context.rows * context.columns ||
        ranks.rank() != context.row * context.columns + context.column) {
      throw CommunicationError(
          "this BLACS does not give its grid's MPI communicator as Netlib's does");
    }
  });
  return {ranks, context.rows, context.columns, {.device = device}};
}

}  // namespace

Context::Context(int number) : handle(number) {
  blacs_gridinfo_(&handle, &rows, &columns, &row, &column);
}

void Context::take_largest(int* numbers, int count) const {
  constexpr int one = 1;
  constexpr int all = -1;
  igamx2d_(&handle, "A", " ", &count, &one, numbers, &count, nullptr, nullptr, &all, &all, &all);
}

dense::Grid& grid_of(const Context& context) {
  Kept& kept = kept_for(context.handle);
  if (!all_hold(context, kept.context == context ? kept.token : Token{})) {
    kept = {};
    kept.grid = make_grid(context);
    kept.token = draw_token(context);
    kept.context = context;
  }
  return *kept.grid;
}

}  // namespace corbel::scalapack
