"""JIT decorators, thread pools and the convergence warning."""
