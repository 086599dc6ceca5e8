classdef corbel_operator
% What corbel_factor and corbel_matrix share: an object in the MEX function, which is freed with
% its last copy, and whether this copy stands for its transpose or conjugate.

  properties (Access = protected)
    number
    keeper
    transposed = false;
    conjugated = false;
  end

  methods
    function self = transpose(self)
      self.transposed = ~self.transposed;
    end

    function self = conj(self)
      self.conjugated = ~self.conjugated;
    end

    function self = ctranspose(self)
      self = conj(transpose(self));
    end

    function varargout = size(self, varargin)
      sizes = corbel_mex('get', self.number, 'size');
      if self.transposed
        sizes = fliplr(sizes);
      end
      [varargout{1:max(nargout, 1)}] = size(sparse(sizes(1), sizes(2)), varargin{:});
    end

    function disp(self)
      fprintf('  %d x %d %s\n', size(self, 1), size(self, 2), class(self));
    end
  end

  methods (Access = protected)
    function self = create(self, command, A, options)
      if ~isempty(options) && exist('convertStringsToChars') % MATLAB's "strings"
        [options{:}] = convertStringsToChars(options{:});
      end
      self.number = corbel_mex(command, A, options);
      self.keeper = corbel_operator.keep(self.number);
    end

    function y = apply(self, x)
      x = full(corbel_operator.numbers(x));
      if self.conjugated
        x = conj(x);
      end
      if ~isreal(x) && corbel_mex('get', self.number, 'is_real')
        parts = corbel_mex('apply', self.number, [real(x), imag(x)], self.transposed);
        y = complex(parts(:, 1:size(x, 2)), parts(:, size(x, 2) + 1:end));
      else
        y = corbel_mex('apply', self.number, x, self.transposed);
      end
      if self.conjugated
        y = conj(y);
      end
    end
  end

  methods (Static, Hidden)
    function A = numbers(A)
      if ~(isnumeric(A) || islogical(A)) || ~ismatrix(A)
        error('corbel:invalid_input', 'a numeric matrix is needed, and this is a %s', class(A));
      end
      A = double(A);
    end

    function keeper = keep(number)
      keeper = onCleanup(@() corbel_mex('free', number));
    end
  end
end
