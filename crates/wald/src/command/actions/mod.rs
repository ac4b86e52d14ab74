//! `risk` and `minimax` among finitely many actions.
