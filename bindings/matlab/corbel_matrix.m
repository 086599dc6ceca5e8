classdef corbel_matrix < corbel_operator
% CORBEL_MATRIX  A sparse or full matrix that stays on one device, for repeated products.
%   M = corbel_matrix(A, 'device', 'gpu') copies A, of any shape, real or complex. Then M * x,
%   M' * x, M.' * x and x * M are the products with A. The options are 'device', by default the
%   CPU, and 'threads'. The copy is freed with the last variable that holds M.
%
%   See also CORBEL_SOLVE, CORBEL_FACTOR.

  methods
    function self = corbel_matrix(A, varargin)
      narginchk(1, Inf);
      A = corbel_operator.numbers(A);
      if ~issparse(A)
        A = full(A); % Octave has diagonal and permutation matrices too.
      end
      self = create(self, 'resident', A, varargin);
    end

    function y = mtimes(left, right)
      if isa(left, 'corbel_matrix')
        y = apply(left, right);
      else
        y = apply(right.', left.').';
      end
    end
  end
end
