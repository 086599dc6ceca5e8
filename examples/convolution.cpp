// A 1 x 1 convolution with bias and ReLU, as one matrix product over a batch of NCHW images.
#include <corbel/products.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

using corbel::Element;

std::vector<std::uint16_t> in_bf16(const std::vector<float>& numbers) {
  std::vector<std::uint16_t> bits(numbers.size());
  corbel::convert_elements(numbers.data(), Element::f32, bits.data(), Element::bf16,
                           std::ssize(bits));
  return bits;
}

int main() {
  constexpr std::int64_t images = 2;
  constexpr std::int64_t channels = 3;
  constexpr std::int64_t filters = 2;
  constexpr std::int64_t pixels = 2;
  const auto weights = in_bf16({1, 1, 1, 1, 0, -1});
  const auto input = in_bf16({1, 2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1});
  const std::vector<float> bias{0.5F, 1};
  std::vector<float> output(images * filters * pixels);

  // An operand is {data, type, rows, columns, row stride, column stride, batch stride}. With arrays
  // in device memory, the same call runs on the GPU.
  corbel::Multiplier multiplier;
  multiplier.matmul({
      .a = {weights.data(), Element::bf16, filters, channels, channels, 1, 0},
      .b = {input.data(), Element::bf16, channels, pixels, pixels, 1, channels * pixels},
      .d = {output.data(), Element::f32, filters, pixels, pixels, 1, filters * pixels},
      .bias = {bias.data(), Element::f32},
      .activation = corbel::Activation::relu,
      .batch = images,
      .verify = true,
  });
  for (const float value : output) std::printf("%g ", value);
  std::printf("\n");
}
