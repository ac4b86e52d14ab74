//! `risk` and `minimax` under `--dim`.
