//! Units against each other: ranks, the best arm, and differences.
