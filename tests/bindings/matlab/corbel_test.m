% The MEX function and its .m files, against Octave's own dense operations.

%!shared A, C, K, b, c
%! rand('state', 1); randn('state', 1);
%! n = 40;
%! A = sprandn(n, n, 0.1) + 4 * speye(n);
%! C = A + 1i * sprandn(n, n, 0.1);
%! K = [speye(n), A(1:15, :)'; A(1:15, :), sparse(15, 15)];
%! b = randn(n, 3);
%! c = b + 1i * randn(n, 3);

%!test % Every pairing of real and complex, sparse and full.
%! for M = {A, C, full(A), full(C)}
%!   for r = {b, c, b(:, 1), sparse(b)}
%!     assert(corbel_solve(M{1}, r{1}), full(M{1}) \ full(r{1}), 1e-11);
%!   end
%! end

%!assert(corbel_solve(single([2 0; 1 4]), int8([2; 9])), [1; 2], 1e-15)
%!assert(corbel_solve(eye(2), [true; false]), [1; 0])
%!assert(size(corbel_solve(sparse(0, 0), zeros(0, 2))), [0 2])
%!assert(size(corbel_solve(A, zeros(40, 0))), [40 0])

%!test % Options reach the solver, and the report comes back.
%! [x, info] = corbel_solve(A' * A, b, 'kind', 'spd', 'device', 'cpu', 'precision', 'mixed', ...
%!                          'threads', 1, 'tolerance', 1e-13);
%! assert(x, full(A' * A) \ b, 1e-9);
%! assert({info.n, info.kind, info.device}, {40, 'spd', 'cpu'});
%! assert(info.backward_error <= 1e-13);
%! [~, info] = corbel_solve(A, b, 'check', false);
%! assert(isnan(info.backward_error));

%!test % A factor divides as its matrix does.
%! for M = {A, C}
%!   F = corbel_factor(M{1});
%!   D = full(M{1});
%!   assert(size(F), [40 40]);
%!   assert(F \ c, D \ c, 1e-11);
%!   assert(F' \ c, D' \ c, 1e-11);
%!   assert(F.' \ c, D.' \ c, 1e-11);
%!   assert(conj(F) \ b, conj(D) \ b, 1e-11);
%!   assert(c' / F, c' / D, 1e-11);
%!   [logarithm, phase] = log_determinant(F');
%!   assert(phase * exp(logarithm), det(D'), -1e-11);
%!   assert(condition_estimate(F), cond(D, 1), -0.7);
%! end

%!test % New values, a new pattern, complex values, real ones again, and a new size.
%! F = corbel_factor(A);
%! for M = {2 * A, A + A', C, A, K}
%!   refactor(F, M{1});
%!   r = ones(rows(M{1}), 1);
%!   assert(F \ r, full(M{1}) \ r, 1e-10);
%! end
%! assert(inertia(F), [40 15 0]);

%!test % Resident matrices multiply as their matrices do.
%! for M = {A(1:25, :), C(1:25, :), full(A(1:25, :)), full(C(1:25, :))}
%!   R = corbel_matrix(M{1});
%!   D = full(M{1});
%!   assert([size(R), size(R', 1)], [25 40 40]);
%!   assert(R * b, D * b, 1e-12);
%!   assert(R * c(:, 1), D * c(:, 1), 1e-12);
%!   assert(R' * c(1:25, :), D' * c(1:25, :), 1e-12);
%!   assert(R.' * c(1:25, :), D.' * c(1:25, :), 1e-12);
%!   assert(b(1:25, :)' * R, b(1:25, :)' * D, 1e-12);
%! end

%!error id=corbel:singular corbel_solve(sparse([1 1; 1 1]), [1; 2])
%!error id=corbel:not_positive_definite corbel_solve(K, ones(55, 1), 'kind', 'spd')
%!error id=corbel:out_of_memory corbel_solve(A, b, 'memory_limit', 1)
%!error <must be square> corbel_solve(A(1:5, :), b)
%!error id=corbel:invalid_input corbel_solve(A, b(1:5, :))
%!error id=corbel:invalid_input corbel_solve(A * NaN, b)
%!error id=corbel:invalid_input corbel_solve({A}, b)
%!error id=corbel:invalid_input corbel_solve(A, 'text')
%!error id=corbel:invalid_input corbel_solve(A, ones(40, 2, 2))
%!error id=corbel:invalid_input corbel_matrix(A) * ones(5, 1)
%!error <no option named speed> corbel_solve(A, b, 'speed', 1)
%!error <names and values> corbel_solve(A, b, 'kind')
%!error <one of 'auto', 'cpu', 'gpu'> corbel_solve(A, b, 'device', 'tpu')
%!error <negative or too large> corbel_solve(A, b, 'threads', NaN)
%!error <not enough> corbel_factor()
%!error <not enough> corbel_matrix()
%!error <internal> corbel_mex()
%!warning id=corbel:warning corbel_solve(sparse([1 1; 1 1]), [2; 2]);

%!test % An object is freed with its last copy, and a failure leaves none behind.
%! before = corbel_mex('count');
%! F = corbel_factor(A);
%! G = F';
%! clear F
%! assert(G \ b, full(A') \ b, 1e-11);
%! assert(corbel_mex('count'), before + 1);
%! clear G
%! fail('corbel_solve(A, ones(5, 1))');
%! assert(corbel_mex('count'), before);

%!test % Clearing the function frees all, and an old factor is not taken for a new one.
%! F = corbel_factor(A);
%! clear corbel_mex
%! assert(corbel_mex('count'), 0);
%! G = corbel_factor(2 * A);
%! fail('F \ b', 'freed by a clear');
%! clear F
%! assert(G \ b, full(2 * A) \ b, 1e-11);
