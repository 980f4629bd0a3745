"""The task generator: families, their twins, and the suites made of them."""
