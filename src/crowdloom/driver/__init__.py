"""What every iterative model runs on: sums over blocks, rounds, convergence and progress."""
