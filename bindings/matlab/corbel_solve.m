function [x, info] = corbel_solve(A, b, varargin)
% CORBEL_SOLVE  Solves A x = b for a square matrix A, and checks the answer.
%   x = corbel_solve(A, b) returns an x whose backward error is at most 1e-14, or raises an error
%   that names the cause. A and b may be real or complex, and b may have many columns.
%
%   [x, info] = corbel_solve(A, b, NAME, VALUE, ...) also returns a report. The options are
%     'kind'          'auto', 'spd', 'symmetric', 'hermitian' or 'general'
%     'device'        'auto', 'cpu' or 'gpu'
%     'precision'     'full', or 'mixed' for single-precision factors and the same accuracy
%     'tolerance'     the largest backward error that counts as success
%     'check'         false returns x as the factors give it, for shift-invert and preconditioning
%     'threads'       host threads
%     'memory_limit'  bytes on the device that factors
%
%   See also CORBEL_FACTOR, CORBEL_MATRIX.
  narginchk(2, Inf);
  F = corbel_factor(A, varargin{:});
  x = F \ b;
  if nargout > 1
    info = report(F);
  end
end
