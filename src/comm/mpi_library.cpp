#include "comm/mpi_library.hpp"

#include <corbel/error.hpp>

#include <array>
#include <atomic>
#include <cstdlib>
#include <initializer_list>

#include "core/system_library.hpp"

namespace corbel::comm {
namespace {

std::atomic<bool> has_given_up = false;

int first_number(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable)) return std::atoi(text);
  }
  return -1;
}

MpiLibrary load() {
  constexpr const char* file = "libcorbel_mpi.so";
  const std::string remedy =
      "; build it with your MPI's compiler (mpicc -O2 -shared -fPIC corbel_mpi.c -o "
      "libcorbel_mpi.so; the source is installed in share/corbel/mpi) and set CORBEL_MPI_LIBRARY "
      "to its path";
  const char* chosen = std::getenv("CORBEL_MPI_LIBRARY");
  const system::SharedLibrary library(
      chosen != nullptr ? std::vector<std::string>{chosen}
                        : std::vector<std::string>{system::beside_corbel(file), file});
  if (!library) {
    throw CommunicationError("libcorbel_mpi did not load (" + library.failure() + ")" + remedy);
  }
  const auto functions = library.find<decltype(corbel_mpi_functions)>("corbel_mpi_functions");
  if (functions == nullptr || functions()->revision != corbel_mpi_revision) {
    throw CommunicationError(library.path() + " is not this version's libcorbel_mpi" + remedy);
  }
  std::array<char, 100> name{};
  if (const char* failure = functions()->identify(name.data(), name.size())) {
    throw CommunicationError(library.path() + " cannot be used: " + failure + remedy);
  }
  return {*functions(), name.data()};
}

}  // namespace

std::optional<Launch> find_launch() {
  const Launch launch{first_number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}),
                      first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})};
  if (launch.rank < 0) return std::nullopt;
  return launch;
}

const MpiLibrary& mpi_library() {
  static const MpiLibrary library = load();
  return library;
}

int start_mpi_world() {
  int world = 0;
  int has_initialized = 0;
  if (const char* failure = mpi_library().call.start(&world, &has_initialized)) {
    throw CommunicationError(mpi_library().name + ": " + failure);
  }
  if (has_initialized != 0) {
    std::atexit([] {
      if (!has_given_up) mpi_library().call.finalize();
    });
  }
  return world;
}

void give_up_on_mpi() noexcept { has_given_up = true; }

}  // namespace corbel::comm
