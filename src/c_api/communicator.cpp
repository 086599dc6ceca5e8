#include "c_api/communicator.hpp"

#include "c_api/handles.hpp"

using corbel::Communicator;
using namespace corbel::c_api;

corbel_status corbel_communicator_create(corbel_communicator** result) {
  return create(__func__, result, [] { return Communicator(); });
}

corbel_status corbel_communicator_from_launcher(corbel_device device,
                                                corbel_communicator** result) {
  return create(__func__, result, [&] { return Communicator::from_launcher({to_device(device)}); });
}

corbel_status corbel_communicator_from_mpi(int handle, corbel_device device,
                                           corbel_communicator** result) {
  return create(__func__, result,
                [&] { return Communicator::from_mpi_handle(handle, {to_device(device)}); });
}

corbel_status corbel_communicator_from_nccl(ncclComm* nccl, corbel_communicator** result) {
  return create(__func__, result, [&] { return Communicator::from_nccl(nccl); });
}

corbel_status corbel_communicator_from_allgather(int rank, int size, corbel_allgather allgather,
                                                 void* context, corbel_device device,
                                                 corbel_communicator** result) {
  const auto gather = [=](const void* mine, void* all, std::size_t bytes) {
    if (const int code = allgather(context, mine, all, static_cast<std::int64_t>(bytes))) {
      throw corbel::CommunicationError("it returned " + std::to_string(code));
    }
    return [] { return true; };
  };
  return create(__func__, result, [&] {
    if (allgather == nullptr) refuse_null("allgather");
    return Communicator::from_allgather(rank, size, gather, {to_device(device)});
  });
}

void corbel_communicator_destroy(corbel_communicator* communicator) { delete communicator; }

int corbel_communicator_rank(const corbel_communicator* communicator) {
  return communicator != nullptr ? communicator->ranks.rank() : -1;
}

int corbel_communicator_size(const corbel_communicator* communicator) {
  return communicator != nullptr ? communicator->ranks.size() : -1;
}

const char* corbel_communicator_transport(const corbel_communicator* communicator) {
  return communicator != nullptr ? communicator->ranks.transport().c_str() : "";
}

const char* corbel_communicator_device_route(const corbel_communicator* communicator) {
  return communicator != nullptr ? communicator->ranks.device_route().c_str() : "";
}
