classdef corbel_factor < corbel_operator
% CORBEL_FACTOR  The factors of a square matrix, for any number of checked solves.
%   F = corbel_factor(A, NAME, VALUE, ...) takes the options of CORBEL_SOLVE. Then
%     F \ b, F' \ b, F.' \ b, b / F   solve as with A
%     refactor(F, A2)                 factors A2, and keeps the analysis if the pattern is the same
%     inertia(F)                      [positive, negative, zero] eigenvalues
%     [l, s] = log_determinant(F)     det(A) = s * exp(l)
%     condition_estimate(F)           in the 1-norm
%     report(F)                       what was found and done
%   Copies of F share its factors, which are freed with the last of them.
%
%   See also CORBEL_SOLVE, CORBEL_MATRIX.

  methods
    function self = corbel_factor(A, varargin)
      narginchk(1, Inf);
      self = create(self, 'factor', sparse(corbel_operator.numbers(A)), varargin);
    end

    function x = mldivide(self, b)
      if ~isa(self, 'corbel_factor')
        error('corbel:invalid_input', 'a factor can only be the divisor');
      end
      x = apply(self, b);
    end

    function x = mrdivide(b, self)
      x = (self.' \ b.').';
    end

    function refactor(self, A)
      A = sparse(corbel_operator.numbers(A));
      if self.transposed
        A = A.';
      end
      if self.conjugated
        A = conj(A);
      end
      corbel_mex('refactor', self.number, A);
    end

    function counts = inertia(self)
      counts = corbel_mex('get', self.number, 'inertia');
    end

    function [logarithm, phase] = log_determinant(self)
      pair = corbel_mex('get', self.number, 'log_determinant');
      logarithm = real(pair(1));
      phase = pair(2);
      if self.conjugated
        phase = conj(phase);
      end
    end

    function estimate = condition_estimate(self)
      if self.transposed
        error('corbel:invalid_input', 'the condition is estimated for the factor, not its transpose');
      end
      estimate = corbel_mex('get', self.number, 'condition');
    end

    function info = report(self)
      info = corbel_mex('get', self.number, 'report');
    end
  end
end
