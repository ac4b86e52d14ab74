//! The two-level prior, for rows that lie in groups.
