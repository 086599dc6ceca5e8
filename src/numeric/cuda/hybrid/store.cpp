#include "numeric/cuda/hybrid/store.hpp"

#include <corbel/error.hpp>

#include <cstdint>

#include <fmt/core.h>

#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"

namespace corbel::cuda {

HybridStore::HybridStore(Context& context, const Structure& structure, int scalar_bytes,
                         Offset device_bytes, Index crowd)
    : context_(context),
      structure_(structure),
      scalar_bytes_(scalar_bytes),
      plan_(schedule::plan_hybrid(structure, scalar_bytes, device_bytes)),
      slices_(plan_.slices.size()),
      host_images_(plan_.slices.size()) {
  if (const Offset lack = plan_.device_bytes() - device_bytes; lack > 0) {
    throw MemoryError(fmt::format(
        "even with the factors in host memory, the factorization needs {} ({} bytes) more GPU "
        "memory than it may have; allow that, or solve on the CPU",
        system::format_bytes(static_cast<double>(lack)), lack));
  }
  const auto in_units = [](Offset bytes) {
    return system::format_bytes(static_cast<double>(bytes));
  };
  log_line(LogLevel::decision,
           "hybrid memory: {} slices; {} of factors on the GPU and {} on the host, with {} of "
           "update blocks",
           plan_.slices.size(), in_units(plan_.resident_bytes), in_units(plan_.host_image_bytes),
           in_units(plan_.host_workspace_bytes));
  const Array<Index> depth = schedule::depths(structure.parent);
  parallel_for(context.threads(), static_cast<Index>(slices_.size()), 1, [&](Index s) {
    slices_[s] =
        std::make_unique<StoredSlice>(StoredSlice{plan_.slices[s],
                                                  {structure, depth, plan_, s, scalar_bytes, crowd},
                                                  {structure, plan_.slices[s], scalar_bytes}});
  });
  Offset sign_words = 0;
  std::size_t turn = 0;
  for (std::size_t s = 0; s < slices_.size(); ++s) {
    slices_[s]->first_sign_word = sign_words;
    sign_words += 2 * Offset{slices_[s]->program.block_columns};
    turns_.push_back(is_resident(s) ? turn : turn++);
  }
  if (plan_.slot_bytes > 0) {
    slots_.resize((plan_.working_bytes() - plan_.vector_bytes) / plan_.slot_bytes);
  }
}

HybridStore::~HybridStore() { drain(); }

void HybridStore::factor(const void* values, const Factor& factor) {
  try {
    allocate();
    factor_slices(values, factor);
  } catch (...) {
    drain();  // or a copy could still be reading the values
    throw;
  }
}

void HybridStore::factor_slices(const void* values, const Factor& factor) {
  const cudaStream_t kernels = context_.stream();
  for (Slot& slot : slots_) slot.holds = {none, 0};
  context_.fill(tally(), 0, schedule::region_alignment);
  order(kernels, uploads_.get());
  if (!slices_.empty()) upload_program(0, values);
  for (std::size_t s = 0; s < slices_.size(); ++s) {
    Interruption::poll();
    const SliceProgram& program = slices_[s]->program;
    const std::size_t slot = turns_[s] % 2;
    order(uploads_.get(), kernels);
    if (!is_resident(s)) slots_[slot].is_free.hold(kernels);
    context_.fill(program.tickets.in(program_memory(s)), 0, program.size - program.tickets.start);
    factor(*slices_[s], program_memory(s), is_resident(s) ? resident_image(s) : slot_memory(slot));
    program_is_free_[s % 2].record(kernels);
    if (!is_resident(s)) {
      program_is_free_[s % 2].hold(downloads_.get());
      downloads_.copy(host_image(s).data(), slot_memory(slot), side_bytes(s));
      slots_[slot].is_free.record(downloads_.get());
    }
    if (s + 1 < slices_.size()) upload_program(s + 1, values);
  }
  order(downloads_.get(), kernels);
}

void HybridStore::upload_program(std::size_t s, const void* values) {
  const SliceProgram& program = slices_[s]->program;
  std::byte* memory = program_memory(s);
  program_is_free_[s % 2].hold(uploads_.get());
  uploads_.copy(memory, program.packet.data(), program.packet.size());
  uploads_.copy(memory + program.packet.size(),
                structure_.entries.data() + program.first_unpacked_entry,
                (program.end_entry - program.first_unpacked_entry) * Offset{sizeof(FrontEntry)});
  uploads_.copy(program.values.in(memory),
                static_cast<const std::byte*>(values) + program.first_entry * scalar_bytes_,
                (program.end_entry - program.first_entry) * scalar_bytes_);
}

/// A sweep starts with the slices that the last one ended with, so those are still in their slots.
void HybridStore::sweep(Direction direction, int side, const Sweep& sweep) {
  const cudaStream_t kernels = context_.stream();
  working_.reserve(plan_.working_bytes());
  order(kernels, uploads_.get());
  for (std::size_t step = 0; step < slices_.size(); ++step) {
    const std::size_t s = direction == Direction::forward ? step : slices_.size() - 1 - step;
    if (is_resident(s)) {
      sweep(*slices_[s], resident_image(s));
      continue;
    }
    Slot& slot = slots_[turns_[s] % slots_.size()];
    std::byte* image = slot_memory(turns_[s] % slots_.size());
    if (const std::pair wanted(static_cast<Index>(s), side); slot.holds != wanted) {
      const schedule::SliceSizes& sizes = slices_[s]->sizes;
      const std::byte* kept = host_image(s).data();
      slot.holds = {none, 0};
      slot.is_free.hold(uploads_.get());
      uploads_.copy(image + side * sizes.side, kept + side * sizes.side, sizes.side);
      uploads_.copy(image + side_bytes(s), kept + side_bytes(s), sizes.tables);
      order(uploads_.get(), kernels);
      slot.holds = wanted;
    }
    sweep(*slices_[s], image);
    slot.is_free.record(kernels);
  }
}

void HybridStore::release_working_memory() {
  drain();
  for (Slot& slot : slots_) slot.holds = {none, 0};
  working_.clear();
  host_workspace_.reset();
}

void HybridStore::allocate() {
  if (lasting_.data() == nullptr) {
    system::require_memory(static_cast<double>(plan_.host_bytes()),
                           "the part of the factors that does not fit the GPU");
    lasting_.reserve(plan_.record_bytes + plan_.resident_bytes);
  }
  for (std::size_t s = 0; s < slices_.size(); ++s) {
    Packet& tables = slices_[s]->sweeps.packet;
    if (!is_resident(s) || tables.size() == 0) continue;
    context_.upload(resident_image(s) + side_bytes(s), tables.data(), tables.size());
    tables = {};
  }
  working_.reserve(plan_.working_bytes());
  if (plan_.host_workspace_bytes == 0) return;
  if (!host_workspace_) host_workspace_.emplace(plan_.host_workspace_bytes, context_.threads());
  const Offset distance = reinterpret_cast<std::intptr_t>(host_workspace_->on_device()) -
                          reinterpret_cast<std::intptr_t>(workspace());
  for (const auto& slice : slices_) slice->program.set_host_distance(distance / scalar_bytes_);
}

/// It is made when it is first needed, so that pinning goes on while the slice is factored.
PinnedBlock& HybridStore::host_image(std::size_t s) {
  if (!host_images_[s]) {
    const Offset bytes = side_bytes(s) + slices_[s]->sizes.tables;
    host_images_[s] = std::make_unique<PinnedBlock>(bytes, context_.threads());
    const Packet tables = std::exchange(slices_[s]->sweeps.packet, {});
    std::copy_n(tables.data(), tables.size(), host_images_[s]->data() + side_bytes(s));
  }
  return *host_images_[s];
}

void HybridStore::order(cudaStream_t first, cudaStream_t then) {
  passing_.record(first);
  passing_.hold(then);
}

void HybridStore::drain() noexcept {
  const DeviceScope scope(context_.device());
  uploads_.drain();
  downloads_.drain();
  // Kernels may still be using the host's workspace.
  if (host_workspace_ && cudaStreamSynchronize(context_.stream()) != cudaSuccess) {
    cudaGetLastError();
  }
}

const std::byte* HybridStore::sides_on_host(std::size_t s, Array<std::byte>& copy) const {
  if (!is_resident(s)) return host_images_[s]->data();
  copy.resize(side_bytes(s));
  context_.download(copy.data(), resident_image(s), copy.size());
  return copy.data();
}

unsigned* HybridStore::signs() const {
  return reinterpret_cast<unsigned*>(pivots() + Offset{structure_.n} * scalar_bytes_);
}

std::byte* HybridStore::workspace() const {
  return working_.data() + plan_.working_bytes() - plan_.workspace_bytes;
}

std::byte* HybridStore::vectors() const {
  return working_.data() + plan_.working_bytes() - plan_.vector_bytes;
}

const std::byte* HybridStore::border_block() const {
  const schedule::WaitingBlock& block = plan_.waiting.back();
  if (block.is_on_host)
    return host_workspace_ ? host_workspace_->on_device() + block.place : nullptr;
  return working_.data() != nullptr ? workspace() + block.place : nullptr;
}

std::byte* HybridStore::resident_image(std::size_t s) const {
  return lasting_.data() + plan_.record_bytes + plan_.resident_places[s];
}

Offset HybridStore::side_bytes(std::size_t s) const {
  return schedule::sides_of(structure_) * slices_[s]->sizes.side;
}

std::byte* HybridStore::slot_memory(std::size_t slot) const {
  return working_.data() + slot * plan_.slot_bytes;
}

std::byte* HybridStore::program_memory(std::size_t s) const {
  return slot_memory(2) + s % 2 * plan_.program_bytes;
}

}  // namespace corbel::cuda
