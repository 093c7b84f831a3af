"""Do algebra and calculus, and evaluate the results."""

# exercise versions: >=1.5
# exercise partners: numpy

import sympy
from exercise import locked

x = sympy.symbols("x")
assert sympy.solve(sympy.sympify("x**2 - 4"), x) == [-2, 2]
assert sympy.factor(x * x - 1) == (x - 1) * (x + 1)
assert sympy.simplify(sympy.sin(x) ** 2 + sympy.cos(x) ** 2) == 1
assert sympy.integrate(sympy.diff(sympy.sin(x), x), x) == sympy.sin(x)
assert sympy.Matrix([[1, 2], [3, 4]]).det() == -2
assert str(sympy.pi.evalf(20)).startswith("3.14159265358979")
assert sympy.latex(sympy.sqrt(x)) == r"\sqrt{x}"

if locked("numpy"):
    import numpy

    assert sympy.lambdify(x, sympy.sqrt(x), "numpy")(numpy.array([4.0, 9.0])).tolist() == [2, 3]
