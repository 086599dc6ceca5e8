% Steps the heat equation on a square with one factorization. Run addpath build/matlab first.
n = 50;
second_difference = spdiags(ones(n, 1) * [-1 2 -1], -1:1, n, n);
K = kron(speye(n), second_difference) + kron(second_difference, speye(n));
source = ones(n^2, 1);

F = corbel_factor(speye(n^2) + 100 * K);
u = zeros(n^2, 1);
for step = 1:40
  u = F \ (u + 100 * source);
end

[steady, info] = corbel_solve(K, source);
fprintf('The steady state has a backward error of %.1e\n', info.backward_error);
assert(norm(u - steady) < 1e-6 * norm(steady));
